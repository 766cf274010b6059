#include "scheduler/execute/level_costs.h"

#include "runtime/comm/gather.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/costs.h"
#include "scheduler/execute/segment.h"
#include "scheduler/execute/sweep.h"
#include "scheduler/graph/particle_task.h"

#include <stdlib.h>

/* A node's time is shared out as the last estimates were, and a little of it evenly. A patch that
 * has no estimate makes it NaN, and then all is shared evenly. */
static double estimate_of(const slv_grid *level, slv_box patch, slv_box cells, bool evenly)
{
    const slv_dealt_patches known = level->hierarchy->costs[level->depth];
    const slv_box whole = slv_cells_of(level, patch);
    const slv_dealt_patch *earlier =
        evenly ? NULL : slv_find_dealt(known, patch.lo[0], patch.lo[1], patch.lo[2]);
    return (double)slv_box_volume(slv_box_intersect(whole, cells)) / (double)slv_box_volume(whole) *
           (evenly    ? 1
            : earlier ? earlier->cost
                      : NAN);
}

/* Returns the node's estimate, and adds `rate` times each patch's part of it to `own`. */
static double share_out(const slv_node *node, slv_dealt_patches own, bool evenly, double rate)
{
    const slv_grid *level = slv_task_of(node)->grid;
    const slv_sweep_node *it = SLV_NODE_AS(slv_sweep_node, node);
    double sum = 0;
    for (int n = 0; n < (it ? it->sweep.piece_count : 1); n++) {
        const slv_box cells = it ? slv_cells_under(level, it->sweep.pieces[n].box)
                                 : ((const slv_call_node *)node)->call.within;
        const slv_box patches = slv_patches_under(level, cells);
        SLV_FOR_BOX (patches, i, j, k) {
            slv_dealt_patch *patch = slv_find_dealt(own, i, j, k);
            const double part = patch ? estimate_of(level, slv_box_at(i, j, k), cells, evenly) : 0;
            sum += part;
            if (patch && rate > 0)
                patch->cost += rate * part;
        }
    }
    return sum;
}

static bool is_on(const slv_node *node, const slv_grid *level)
{
    return slv_task_of(node) && slv_task_of(node)->grid == level && !slv_task_of(node)->particles;
}

/* The nodes on the level pool their times. */
static void add_time(slv_nodes nodes, const slv_grid *level, slv_dealt_patches own)
{
    double seconds = 0;
    double by_estimates = 0;
    double by_cells = 0;
    SLV_FOR_EACH (node, nodes) {
        if (!is_on(*node, level))
            continue;
        seconds += (*node)->seconds;
        by_estimates += share_out(*node, own, false, 0);
        by_cells += share_out(*node, own, true, 0);
    }
    const double even = by_estimates > 0 ? SLV_EVEN_PART : 1;
    SLV_FOR_EACH (node, nodes) {
        if (by_cells > 0 && is_on(*node, level))
            share_out(*node, own, true, even * seconds / by_cells);
        if (even < 1 && is_on(*node, level))
            share_out(*node, own, false, (1 - even) * seconds / by_estimates);
    }
}

/* The GPU runs the nodes of a segment side by side, so their own times say little. */
static void add_times(const slv_plan *plan, const slv_grid *level, slv_dealt_patches own)
{
    SLV_FOR_EACH (node, plan->nodes)
        add_time((slv_nodes){node, 1}, level, own);
    SLV_FOR_EACH (segment, plan->segments)
        add_time((*segment)->nodes, level, own);
}

static void add_to_patch(void *own, slv_box at, double cost)
{
    slv_dealt_patch *patch =
        slv_find_dealt(*(slv_dealt_patches *)own, at.lo[0], at.lo[1], at.lo[2]);
    if (patch)
        patch->cost += cost;
}

/* For the caller to free. */
static slv_dealt_patches own_costs(const slv_program *program, const slv_grid *level,
                                   slv_var *given)
{
    size_t count = 1;
    SLV_FOR_EACH (block, level->layout->own)
        count += (size_t)slv_box_volume(block->patches);
    slv_dealt_patches own = {slv_calloc(level->rt, count, sizeof *own.items), 0};
    slv_var *var = given && given->finer ? slv_var_on(given, level->depth) : NULL;
    if (!own.items || (var && !slv_var_bring_to_host(var)))
        return own;
    const double steps = program->steps_of_level[level->depth];
    SLV_FOR_EACH (block, level->layout->own) {
        const slv_array array = var ? slv_block_of(var, block) : (slv_array){0};
        const slv_view view = slv_array_view(&array, SLV_HOST);
        SLV_FOR_BOX (block->patches, i, j, k)
            own.items[own.count++] = (slv_dealt_patch){
                {i, j, k},
                block->rank,
                var ? steps * slv_cost_of_patch(var, &view, slv_box_at(i, j, k)) : 0};
    }
    slv_sort_dealt(own);
    for (int n = 0; !given && n < program->plans.count; n++)
        add_times(program->plans.items[n], level, own);
    for (slv_particles *set = program->rt->particles; set && !given; set = set->next)
        slv_spread_over_particles(set, level, slv_seconds_on_particles(program, level, set),
                                  add_to_patch, &own);
    return own;
}

double slv_level_cost(const slv_program *program, const slv_grid *level, slv_var *given)
{
    const slv_dealt_patches own = own_costs(program, level, given);
    double total = 0;
    SLV_FOR_EACH (patch, own)
        total += patch->cost;
    free(own.items);
    return total;
}

/* The patches are in the order of their ranks. */
static double highest_cost(slv_dealt_patches patches)
{
    double highest = 0;
    double cost = 0;
    SLV_FOR_EACH (patch, patches) {
        cost = patch->cost + (patch > patches.items && patch[-1].rank == patch->rank ? cost : 0);
        highest = fmax(highest, cost);
    }
    return highest;
}

typedef struct proposal {
    const slv_grid *level;
    slv_arena arena;
    double highest_cost;
} proposal;

static void deal_anew(void *context)
{
    proposal *it = context;
    const slv_grid *level = it->level;
    const slv_deal deal = slv_deal_of(&it->arena, level->layout->patches,
                                      level->hierarchy->costs[level->depth], level->rt->ranks);
    it->highest_cost = slv_dearest_share(&it->arena, &deal);
}

double slv_reprice_level(const slv_program *program, const slv_grid *level, slv_var *given)
{
    slv_dealt_patches own = own_costs(program, level, given);
    slv_dealt_patch *all = slv_gather_lists(level->rt, own.items, &own.count, sizeof *own.items);
    free(own.items);
    if (!all)
        return 1;
    slv_dealt_patches *kept = &level->hierarchy->costs[level->depth];
    free(kept->items);
    *kept = (slv_dealt_patches){all, own.count};
    const double present = highest_cost(*kept);
    slv_sort_dealt(*kept);
    proposal it = {level, .highest_cost = present};
    slv_work_in(level->rt, &it.arena, deal_anew, &it, "to deal out level %d", level->depth);
    slv_arena_free(&it.arena);
    return present > 0 ? it.highest_cost / present : 1;
}

#include "scheduler/run/costs.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/set.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/comm/gather.h"
#include "runtime/runtime.h"
#include "scheduler/execute/calls.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/segment.h"
#include "scheduler/execute/sweep.h"
#include "scheduler/graph/particle_task.h"

#include <stdlib.h>

/* So much of a node's time is spread evenly, so that an estimate can recover when the load moves.
 */
#define EVEN_PART 0.1

/* What a cost is shared out by. */
typedef enum basis {
    BY_CELLS,
    BY_EARLIER_COSTS,
    BY_CALLS
} basis;

static bool goes_by_patch(const slv_patch_costs *to)
{
    return to->all || to->own.items;
}

/* NULL for a patch of a finer level that is not this rank's. */
static double *cost_at(const slv_patch_costs *to, const int at[3])
{
    if (to->all)
        return &to->all[slv_patch_number(to->grid, at[0], at[1], at[2])];
    slv_dealt_patch *patch = slv_find_dealt(to->own, at[0], at[1], at[2]);
    return patch ? &patch->cost : NULL;
}

/* NaN if it is not known. */
static double weight_at(const slv_patch_costs *to, const int at[3], basis by)
{
    const slv_grid *grid = to->grid;
    if (!to->all) {
        const slv_dealt_patch *earlier =
            slv_find_dealt(grid->hierarchy->costs[grid->depth], at[0], at[1], at[2]);
        return earlier ? earlier->cost : NAN;
    }
    const int64_t number = slv_patch_number(grid, at[0], at[1], at[2]);
    if (by == BY_CALLS)
        return (double)(1 + grid->patch_times[number]);
    return to->earlier ? (double)(1 + to->earlier[number]) : NAN;
}

/* Returns the weight of some cells of a grid, and adds `rate` times each patch's part of it. */
static double weigh_cells(const slv_patch_costs *to, const slv_grid *grid, slv_box cells, basis by,
                          double rate)
{
    cells = slv_root_cells_over(grid, cells);
    const slv_box patches = slv_patches_under(to->grid, cells);
    double sum = 0;
    SLV_FOR_BOX (patches, i, j, k) {
        const slv_box patch = slv_box_at(i, j, k);
        double *cost = cost_at(to, patch.lo);
        if (!cost)
            continue;
        const slv_box whole = slv_cells_of(to->grid, patch);
        double weight = (double)slv_box_volume(slv_box_intersect(whole, cells));
        if (by != BY_CELLS)
            weight *= weight_at(to, patch.lo, by) / (double)slv_box_volume(whole);
        sum += weight;
        *cost += rate > 0 ? rate * weight : 0;
    }
    return sum;
}

/* The same for bodies. One that spans several blocks has no box around its cells. */
static double weigh_bodies(const slv_patch_costs *to, slv_nodes bodies, basis by, double rate)
{
    double sum = 0;
    SLV_FOR_EACH (node, bodies) {
        const slv_body *body = (const slv_body *)*node;
        const slv_grid *grid = body->task->grid;
        const slv_sweep_node *sweep = SLV_NODE_AS(slv_sweep_node, *node);
        const slv_group_node *group = SLV_NODE_AS(slv_group_node, *node);
        if (!slv_box_empty(body->cells))
            sum += weigh_cells(to, grid, body->cells, by, rate);
        else if (group)
            SLV_FOR_EACH (part, group->parts)
                sum += weigh_cells(to, grid, part->cells, by, rate);
        else
            for (int n = 0; sweep && n < sweep->sweep.piece_count; n++)
                sum += weigh_cells(to, grid, slv_cells_under(grid, sweep->sweep.pieces[n].box), by,
                                   rate);
    }
    return sum;
}

static void spread(const slv_patch_costs *to, slv_nodes bodies, basis by, double seconds)
{
    const double weight = weigh_bodies(to, bodies, by, 0);
    if (weight > 0)
        weigh_bodies(to, bodies, by, seconds / weight);
    else if (by != BY_CELLS)
        spread(to, bodies, BY_CELLS, seconds);
}

static void spread_time(const slv_patch_costs *to, slv_nodes bodies, double seconds)
{
    const slv_task *task = slv_task_of(bodies.items[0]);
    if (task->grid->patch_times && bodies.items[0]->space == SLV_HOST && !task->desc.kernel &&
        !task->desc.any_box) {
        spread(to, bodies, BY_CALLS, seconds);
        return;
    }
    spread(to, bodies, BY_CELLS, EVEN_PART * seconds);
    spread(to, bodies, BY_EARLIER_COSTS, (1 - EVEN_PART) * seconds);
}

/* Whether it runs a task over these particles, or for NULL one over points. */
static bool counts(const slv_patch_costs *to, const slv_node *node, const slv_particles *set)
{
    const slv_task *task = slv_task_of(node);
    return task && slv_root_of(task->grid) == to->grid &&
           (task->particles ? task->particles->set : NULL) == set;
}

/* The GPU's patch functions are timed by the wave, so neighbours pool their times. */
static bool pools(const slv_node *node)
{
    return node->space == SLV_GPU && node->kind == &slv_call_node_kind;
}

static double add_nodes(const slv_patch_costs *to, slv_nodes nodes, const slv_particles *set)
{
    double total = 0;
    for (int first = 0, end = 1; first < nodes.count; first = end++) {
        if (!counts(to, nodes.items[first], set))
            continue;
        double seconds = nodes.items[first]->seconds;
        while (end < nodes.count && pools(nodes.items[first]) && pools(nodes.items[end]) &&
               counts(to, nodes.items[end], set))
            seconds += nodes.items[end++]->seconds;
        if (goes_by_patch(to) && !set)
            spread_time(to, (slv_nodes){&nodes.items[first], end - first}, seconds);
        total += seconds;
    }
    return total;
}

static double add_plans(const slv_patch_costs *to, const slv_program *program,
                        const slv_particles *set)
{
    double total = 0;
    SLV_FOR_EACH (plan, program->plans) {
        total += add_nodes(to, (*plan)->nodes, set);
        SLV_FOR_EACH (segment, (*plan)->segments)
            total += add_nodes(to, (*segment)->nodes, set);
    }
    return total;
}

/* Equally among this rank's particles on the level. */
static void spread_over_particles(const slv_patch_costs *to, slv_particles *set, double seconds)
{
    const slv_grid *level = to->grid;
    if (!(seconds > 0) || !slv_particles_bring(set, SLV_HOST))
        return;
    const slv_geometry geometry = slv_geometry_of(level, 0);
    const slv_locator locator = slv_locator_of(&geometry, level->all_cells);
    const slv_homes homes = {
        set->grid->hierarchy ? (int *)slv_value_at(slv_homes_of(set), SLV_HOST, 0) : NULL,
        .level = level->depth};
    int64_t count = 0;
    for (int64_t particle = 0; particle < set->all.end; particle++)
        count += slv_block_of_particle(&homes, particle) >= 0;
    for (int64_t particle = 0; particle < set->all.end; particle++) {
        const double *at =
            (const double *)slv_value_at(set->vars[SLV_POSITION_VAR], SLV_HOST, particle);
        const slv_box cell =
            slv_box_at(slv_locate(&locator, 0, at[0]), slv_locate(&locator, 1, at[1]),
                       slv_locate(&locator, 2, at[2]));
        double *cost = slv_block_of_particle(&homes, particle) >= 0
                           ? cost_at(to, slv_patches_under(level, cell).lo)
                           : NULL;
        if (cost)
            *cost += seconds / (double)count;
    }
}

/* A negative or non-finite value is a recorded failure. */
static double sum_over_patch(slv_var *var, const slv_view *view, slv_box patch)
{
    const slv_box points = slv_points_in_patches(var, patch);
    double sum = 0;
    SLV_FOR_BOX (points, i, j, k) {
        const double cost = slv_load(var->type, view->data, slv_offset(view, i, j, k));
        if (!(cost >= 0 && cost <= 1e100)) {
            slv_fail(var->grid->rt, SLV_BAD_INPUT,
                     "cannot balance the load: the cost \"%s\" is %g at (%d, %d, %d); it must be "
                     "from 0 to 1e100",
                     var->name, cost, i, j, k);
            return 0;
        }
        sum += cost;
    }
    return sum;
}

static double add_given(const slv_patch_costs *to, slv_var *var, int steps)
{
    if (!slv_var_bring_to_host(var))
        return 0;
    double total = 0;
    SLV_FOR_EACH (block, var->grid->layout->own) {
        const slv_array array = slv_block_of(var, block);
        const slv_view view = slv_array_view(&array, SLV_HOST);
        SLV_FOR_BOX (block->patches, i, j, k) {
            const slv_box cells = slv_cells_of(var->grid, slv_box_at(i, j, k));
            const double cost = steps * sum_over_patch(var, &view, slv_box_at(i, j, k));
            if (goes_by_patch(to))
                weigh_cells(to, var->grid, cells, BY_CELLS,
                            cost / weigh_cells(to, var->grid, cells, BY_CELLS, 0));
            total += cost;
        }
    }
    return total;
}

double slv_add_costs(slv_patch_costs to, const slv_program *program, slv_var *given)
{
    const int depth = to.grid->depth;
    if (given)
        return depth == 0 || given->finer ? add_given(&to, slv_var_on(given, depth),
                                                      slv_max(program->steps_of_level[depth], 1))
                                          : 0;
    double total = add_plans(&to, program, NULL);
    for (slv_particles *set = program->rt->particles; set; set = set->next) {
        const double seconds = add_plans(&to, program, set);
        if (goes_by_patch(&to))
            spread_over_particles(&to, set, seconds);
        total += seconds;
    }
    return total;
}

static void forget_times(slv_nodes nodes)
{
    SLV_FOR_EACH (node, nodes)
        (*node)->seconds = 0;
}

void slv_forget_costs(const slv_program *program, const slv_grid *root)
{
    if (root->patch_times)
        memset((void *)root->patch_times, 0,
               (size_t)root->info.patch_count * sizeof *root->patch_times);
    SLV_FOR_EACH (plan, program->plans) {
        forget_times((*plan)->nodes);
        SLV_FOR_EACH (segment, (*plan)->segments)
            forget_times((*segment)->nodes);
    }
}

/* For the caller to free. */
static slv_dealt_patches own_costs(const slv_program *program, const slv_grid *level,
                                   slv_var *given)
{
    size_t count = 1;
    SLV_FOR_EACH (block, level->layout->own)
        count += (size_t)slv_box_volume(block->patches);
    slv_dealt_patches own = {slv_calloc(level->rt, count, sizeof *own.items), 0};
    if (!own.items)
        return own;
    SLV_FOR_EACH (block, level->layout->own)
        SLV_FOR_BOX (block->patches, i, j, k)
            own.items[own.count++] = (slv_dealt_patch){{i, j, k}, .rank = block->rank};
    slv_sort_dealt(own);
    slv_add_costs((slv_patch_costs){level, .own = own}, program, given);
    return own;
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

#include "scheduler/execute/costs.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/set.h"
#include "runtime/runtime.h"
#include "scheduler/execute/segment.h"
#include "scheduler/graph/particle_task.h"

/* What a cost is shared out by. */
typedef enum basis {
    BY_CELLS,
    BY_EARLIER_COSTS,
    BY_CALLS
} basis;

static double weight_of(const slv_grid *root, slv_box patch, slv_box cells, basis by,
                        const int64_t *earlier)
{
    const slv_box whole = slv_cells_of(root, patch);
    const double part = (double)slv_box_volume(slv_box_intersect(whole, cells));
    if (by == BY_CELLS || (by == BY_EARLIER_COSTS && !earlier))
        return part;
    const int64_t number = slv_patch_number(root, patch.lo[0], patch.lo[1], patch.lo[2]);
    return part / (double)slv_box_volume(whole) *
           (double)(1 + (by == BY_CALLS ? root->patch_times[number] : earlier[number]));
}

static void spread(const slv_grid *grid, slv_box cells, double cost, basis by,
                   const int64_t *earlier, double *costs)
{
    const slv_grid *root = slv_root_of(grid);
    cells = slv_root_cells_over(grid, cells);
    const slv_box patches = slv_patches_under(root, cells);
    double weight = 0;
    SLV_FOR_BOX (patches, i, j, k)
        weight += weight_of(root, slv_box_at(i, j, k), cells, by, earlier);
    SLV_FOR_BOX (patches, i, j, k)
        costs[slv_patch_number(root, i, j, k)] +=
            cost * (weight_of(root, slv_box_at(i, j, k), cells, by, earlier) / weight);
}

static void spread_tile(const slv_body *body, const int64_t *earlier, double *costs)
{
    const slv_task *task = body->task;
    const double seconds = body->node.seconds;
    const bool on_gpu = body->node.space == SLV_GPU;
    const bool by_patch =
        task->grid->patch_times && !on_gpu && !task->desc.kernel && !task->desc.any_box;
    /* The calls of a wave are timed together, so each stands for its whole block. */
    slv_box cells = body->cells;
    SLV_FOR_EACH (block, task->grid->layout->own)
        if (on_gpu && !task->desc.kernel && slv_box_overlaps(block->cells, cells))
            cells = block->cells;
    const double even = by_patch ? 0 : SLV_EVEN_PART;
    if (even > 0)
        spread(task->grid, cells, even * seconds, BY_CELLS, NULL, costs);
    spread(task->grid, cells, (1 - even) * seconds, by_patch ? BY_CALLS : BY_EARLIER_COSTS, earlier,
           costs);
}

double slv_cost_of_patch(slv_var *var, const slv_view *view, slv_box patch)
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

double slv_given_costs(slv_var *var, double *costs)
{
    double total = 0;
    SLV_FOR_EACH (block, var->grid->layout->own) {
        if (!slv_var_bring_to_host(var))
            break;
        const slv_view view = slv_array_view(&var->field.arrays[block->array], SLV_HOST);
        SLV_FOR_BOX (block->patches, i, j, k) {
            const double cost = slv_cost_of_patch(var, &view, slv_box_at(i, j, k));
            total += cost;
            if (costs)
                spread(var->grid, slv_cells_of(var->grid, slv_box_at(i, j, k)), cost, BY_CELLS,
                       NULL, costs);
        }
    }
    return total;
}

typedef struct patch_costs {
    const slv_grid *root;
    double *costs;
} patch_costs;

static void add_to_patch(void *context, slv_box patch, double cost)
{
    const patch_costs *it = context;
    it->costs[slv_patch_number(it->root, patch.lo[0], patch.lo[1], patch.lo[2])] += cost;
}

void slv_spread_over_particles(slv_particles *set, const slv_grid *level, double cost,
                               slv_cost_taker *take, void *context)
{
    if (!(cost > 0) || !slv_particles_bring(set, SLV_HOST))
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
        if (slv_block_of_particle(&homes, particle) >= 0)
            take(context, slv_patches_under(level, cell), cost / (double)count);
    }
}

/* Of the tasks on one set of particles, or on the grids themselves if `set` is NULL. */
static double add_nodes(slv_nodes nodes, const slv_grid *root, const slv_particles *set,
                        const int64_t *earlier, double *costs)
{
    double total = 0;
    SLV_FOR_EACH (each, nodes) {
        const slv_task *task = slv_task_of(*each);
        if (!task || slv_root_of(task->grid) != root ||
            (task->particles ? task->particles->set : NULL) != set)
            continue;
        total += (*each)->seconds;
        if (costs && !set)
            spread_tile((slv_body *)*each, earlier, costs);
    }
    return total;
}

static double add_tiles(const slv_program *program, const slv_grid *root, const slv_particles *set,
                        const int64_t *earlier, double *costs)
{
    double total = 0;
    SLV_FOR_EACH (plan, program->plans) {
        total += add_nodes((*plan)->nodes, root, set, earlier, costs);
        SLV_FOR_EACH (segment, (*plan)->segments)
            total += add_nodes((*segment)->nodes, root, set, earlier, costs);
    }
    return total;
}

double slv_seconds_on_particles(const slv_program *program, const slv_grid *root,
                                const slv_particles *set)
{
    return add_tiles(program, root, set, NULL, NULL);
}

double slv_measured_costs(const slv_program *program, const slv_grid *root, const int64_t *earlier,
                          double *costs)
{
    double total = add_tiles(program, root, NULL, earlier, costs);
    for (slv_particles *set = program->rt->particles; set; set = set->next) {
        const double seconds = slv_seconds_on_particles(program, root, set);
        if (costs)
            slv_spread_over_particles(set, root, seconds, add_to_patch,
                                      &(patch_costs){root, costs});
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

#include "scheduler/graph/wall_reads.h"

#include "datawarehouse/refinement/hierarchy.h"
#include "datawarehouse/use.h"
#include "datawarehouse/wall.h"
#include "scheduler/graph/particle_task.h"

typedef struct adder {
    const slv_graph *graph;
    slv_task *task;
    unsigned at_edges; /* a bit for each added use that may be read beyond an earlier wall */
} adder;

static bool writes(const slv_graph *graph, const slv_var *var)
{
    for (const slv_task *task = graph->first; task; task = task->next) {
        if (task->inner && writes(task->inner, var))
            return true;
        for (int n = 0; n < task->use_count; n++)
            if (task->desc.uses[n].var == var && slv_use_changes(&task->desc.uses[n]))
                return true;
    }
    return false;
}

/* The version that the task reads itself, or else that of the ghosts if there is such a one. */
static slv_access access_for(const adder *it, const slv_var *input, slv_access of_ghosts)
{
    slv_access own = SLV_UNUSED;
    bool computes = false;
    for (const slv_use *use = it->task->desc.uses;
         use < it->task->desc.uses + slv_count_own_uses(it->task); use++) {
        if (use->var == input && slv_use_reads(use) && own != of_ghosts)
            own = use->access;
        computes = computes || (use->var == input && slv_access_of(use) == SLV_COMPUTES);
    }
    if (own != SLV_UNUSED)
        return own;
    if (computes || !writes(it->graph, input))
        return SLV_READS_OLD;
    return input->temporary ? SLV_READS_NEW : of_ghosts;
}

int slv_wall_read_for(const slv_task *task, const slv_var *input, slv_access access)
{
    int found = -1;
    for (int n = slv_count_own_uses(task); n < task->use_count; n++)
        if (slv_users_var(task->desc.uses[n].var) == input &&
            (found < 0 || task->desc.uses[n].access == access))
            found = n;
    return found;
}

/* A read holds the mirror images of its ghosts, so the input is needed that much further out. */
static void add_input(adder *it, const slv_use *read, const slv_use *input, bool at_edges)
{
    slv_task *task = it->task;
    const slv_access access = access_for(it, input->var, read->access);
    int n = slv_wall_read_for(task, input->var, access);
    if (n < 0 || task->desc.uses[n].access != access) {
        if (task->use_count == SLV_MAX_USES) {
            slv_fail(it->graph->rt, SLV_BAD_INPUT,
                     "task \"%s\" has more than %d uses, with the variables that the walls of "
                     "\"%s\" read",
                     task->desc.name, SLV_MAX_USES, read->var->name);
            return;
        }
        n = task->use_count++;
        task->wall_reads++;
        task->desc.uses[n] = (slv_use){access, input->var, .corners = true};
    }
    slv_use *use = &task->desc.uses[n];
    const unsigned staggers = slv_staggers_written(task);
    for (int axis = 0; axis < 3; axis++) {
        bool leans = false;
        for (unsigned stagger = 0; staggers >> stagger; stagger++)
            leans |= (staggers >> stagger & 1) && slv_staggered(stagger ^ read->var->stagger, axis);
        use->ghosts[axis] =
            slv_max(use->ghosts[axis], slv_max(read->ghosts[axis], leans) + input->ghosts[axis]);
    }
    it->at_edges |= (unsigned)at_edges << n;
    slv_ask_for_ghosts(use, task->grid, task->stagger);
}

static bool reaches(const slv_reach *reach, int axis)
{
    return reach->below[axis] > 0 || reach->above[axis] > 0;
}

/* Whether it reads ghosts that lie beyond the walls of both this axis and an earlier one. */
static bool reaches_edges(const slv_grid *grid, const slv_stencil *stencil, int axis)
{
    for (int earlier = 0; earlier < axis; earlier++)
        if (slv_has_walls(grid, earlier) && reaches(&stencil->far, earlier) &&
            (reaches(&stencil->near, earlier) || reaches(&stencil->near, axis)))
            return true;
    return false;
}

static const char *find_mistake(const slv_task *task, const slv_var *var)
{
    if (var->grid != task->grid)
        return "from another grid";
    return task->particles && task->particles->bears ? "for particles that it bears" : NULL;
}

static void add_for_wall(adder *it, const slv_use *read, slv_side side, unsigned stagger)
{
    const slv_task *task = it->task;
    const slv_var *var = read->var;
    /* A refined level's stencils ignore the region. */
    const slv_stencil stencil = slv_stencil_of(
        read, task->grid, stagger, task->grid->hierarchy ? (slv_region){0} : task->desc.region);
    const slv_box bounds = slv_stencil_bounds(task->grid, &stencil, slv_all_points(task->grid, 0));
    if (slv_beyond_wall(var, bounds, side) <= 0)
        return;
    if (find_mistake(task, var)) {
        slv_fail(it->graph->rt, SLV_BAD_INPUT,
                 "task \"%s\" reads \"%s\" beyond the wall %s %s, which it cannot if the wall's "
                 "kernel reads variables",
                 task->desc.name, var->name, slv_side_name(side), find_mistake(task, var));
        return;
    }
    const slv_use *inputs = var->walls[side]->uses;
    for (int n = 0; n < SLV_MAX_WALL_USES; n++)
        if (inputs[n].var)
            add_input(it, read, &inputs[n], reaches_edges(var->grid, &stencil, (int)side / 2));
}

/* Walls are applied along x first, so what they need is found along z first. */
static void add_for_axis(adder *it, int axis)
{
    const slv_task *task = it->task;
    const uint64_t wanted = ~(~UINT64_C(0) << slv_count_own_uses(task)) | it->at_edges;
    const slv_task_desc before = task->desc;
    const unsigned staggers = slv_staggers_written(task);
    for (int n = 0; n < SLV_MAX_USES; n++) {
        const slv_use *use = &before.uses[n];
        if (!(wanted >> n & 1) || !use->var || !slv_use_reads(use))
            continue;
        for (int side = 2 * axis; side < 2 * axis + 2; side++)
            for (unsigned stagger = 0; staggers >> stagger; stagger++)
                if ((staggers >> stagger & 1) && slv_wall_reads(use->var->walls[side]))
                    add_for_wall(it, use, (slv_side)side, stagger);
    }
}

static bool meets_reading_walls(const slv_task *task)
{
    for (int n = 0; n < task->use_count && !slv_task_moves(task); n++)
        if (task->desc.uses[n].var && slv_reading_walls(task->desc.uses[n].var))
            return true;
    return false;
}

void slv_add_wall_reads(slv_graph *graph)
{
    for (slv_task *task = graph->first; task; task = task->next) {
        for (; task->wall_reads > 0; task->wall_reads--)
            task->desc.uses[--task->use_count] = (slv_use){0};
        adder it = {graph, .task = task};
        for (int axis = 2; axis >= 0 && meets_reading_walls(task); axis--)
            add_for_axis(&it, axis);
    }
}

/* Checks kernels at some of their points, or at all, and words what it finds. */
#include "scheduler/execute/check.h"

#include "datawarehouse/use.h"
#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/scatter.h"
#include "scheduler/graph/particle_task.h"

#include <selvedge/detail/swarm.h>

slv_status slv_check_fail(const slv_grid *grid, const char *task, const int point[3],
                          const char *format, ...)
{
    slv_box cell;
    for (int axis = 0; axis < 3; axis++) {
        cell.lo[axis] = slv_clamp(point[axis], 0, grid->info.cells[axis] - 1);
        cell.hi[axis] = cell.lo[axis] + 1;
    }
    const slv_box patch = slv_patches_under(grid, cell);
    char prefix[SLV_MESSAGE_SIZE / 4];
    char level[32] = "";
    if (grid->hierarchy)
        snprintf(level, sizeof level, " of level %d", grid->depth);
    snprintf(prefix, sizeof prefix, "%stask \"%s\", at (%d, %d, %d) in patch (%d, %d, %d)%s, ",
             grid->rt->options.check ? "--check: " : "", task, point[0], point[1], point[2],
             patch.lo[0], patch.lo[1], patch.lo[2], level);
    va_list values;
    va_start(values, format);
    slv_vfail(grid->rt, SLV_TASK_FAILED, prefix, format, values);
    va_end(values);
    return SLV_TASK_FAILED;
}

static const slv_grid *grid_of(const slv_sampler *sampler)
{
    return sampler->task ? sampler->task->grid : sampler->wall_of->grid;
}

/* A wall's mirror image and a particle's own values have no neighbours. */
static slv_allowance allowance_of(const slv_task *task, int arg)
{
    slv_allowance may = {
        .readable = {{INT32_MIN, INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX, INT32_MAX}}};
    const slv_use *use = task ? &task->desc.uses[arg] : NULL;
    if (!use || !use->var || !slv_use_reads(use))
        return may;
    const slv_var *var = use->var;
    const slv_stencil stencil = slv_stencil_of_read(task, use);
    const slv_box all = slv_var_box(var);
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const int axis = side / 2;
        const int high = side % 2;
        const int absent = axis < var->grid->info.dimensions ? 0 : SLV_MAX_GHOSTS;
        may.far[high][axis] =
            (unsigned char)(absent + (high ? stencil.far.above : stencil.far.below)[axis]);
        may.near[high][axis] =
            (unsigned char)(absent + (high ? stencil.near.above : stencil.near.below)[axis]);
        may.finer[axis] = (signed char)stencil.finer[axis];
        if (var->walls[side] && var->walls[side]->kind == SLV_NEVER_READ)
            (high ? may.readable.hi : may.readable.lo)[axis] = (high ? all.hi : all.lo)[axis];
    }
    return may;
}

/* A wall reads within the grid, and at an edge as far out as its mirror images lie. */
static slv_allowance allowance_of_wall(const slv_sampler *sampler, const slv_use *read,
                                       slv_box ghosts)
{
    const slv_var *var = sampler->wall_of;
    const slv_box all = slv_box_around(slv_var_box(var), slv_box_shift(ghosts, sampler->to_mirror));
    slv_allowance may = allowance_of(NULL, 0);
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const int axis = side / 2;
        const int high = side % 2;
        const int to_mirror = sampler->to_mirror[axis];
        const int to_wall = (high ? -to_mirror : to_mirror) / 2;
        may.far[high][axis] = may.near[high][axis] =
            (unsigned char)(axis < var->grid->info.dimensions ? slv_max(read->ghosts[axis], to_wall)
                                                              : SLV_MAX_GHOSTS);
        if (slv_has_walls(var->grid, axis))
            (high ? may.readable.hi : may.readable.lo)[axis] =
                (high ? all.hi : all.lo)[axis] - to_mirror;
    }
    return may;
}

/* NULL unless the argument is a wall's read of a variable, beyond the mirror image. */
static const slv_use *read_of_wall(const slv_sampler *sampler, int arg)
{
    return sampler->wall && arg >= 2 && sampler->wall->uses[arg - 2].var
               ? &sampler->wall->uses[arg - 2]
               : NULL;
}

static void list_allowances(const slv_sampler *sampler, const slv_sweep *sweep,
                            slv_allowance *allowances)
{
    slv_box ghosts = {0};
    for (int n = 0; sampler->wall && n < sweep->piece_count; n++)
        ghosts = slv_box_around(ghosts, sweep->pieces[n].box);
    for (int arg = 0; arg < sampler->kernel->arg_count; arg++) {
        const slv_use *read = read_of_wall(sampler, arg);
        allowances[arg] =
            read ? allowance_of_wall(sampler, read, ghosts) : allowance_of(sampler->task, arg);
    }
}

static const char *why_unreadable(const slv_task *task, slv_mistake_kind kind)
{
    if (kind == SLV_MISTAKE_COMPONENT)
        return "but there is no such component";
    if (kind == SLV_MISTAKE_BEYOND_WALL)
        return task ? "beyond a wall that is SLV_NEVER_READ" : "outside the grid";
    if (kind == SLV_MISTAKE_CORNER)
        return "an edge or corner, which needs slv_with_corners";
    bool led_by_input = task && task->stagger;
    for (int n = 0; led_by_input && n < task->use_count; n++)
        led_by_input = !slv_use_writes(&task->desc.uses[n]);
    return led_by_input ? "beyond the ghosts that it declares. It writes no variable, so it runs "
                          "on the points of its first input; to run on cells, read a cell "
                          "variable first"
                        : "beyond the ghosts that it declares";
}

static void report(const slv_sampler *sampler, const slv_mistake *mistake)
{
    const slv_kernel *kernel = sampler->kernel;
    const slv_task *task = sampler->task;
    const slv_use *use =
        task ? slv_declared_use(task, mistake->arg) : read_of_wall(sampler, mistake->arg);
    const slv_var *var = use ? use->var : sampler->wall_of;
    const slv_arg *arg = &kernel->args[mistake->arg];
    char what[SLV_MESSAGE_SIZE / 4] = "";
    const bool whole = mistake->kind == SLV_MISTAKE_INDEX ||
                       mistake->kind == SLV_MISTAKE_READS_OUTPUT ||
                       (mistake->component == 0 && arg->components == 1 && !arg->varies);
    if (!whole)
        slv_append_text(what, sizeof what, "component %d of ", mistake->component);
    slv_append_text(what, sizeof what, "\"%s\"", use && !var ? use->scalar->name : var->name);

    const slv_grid *grid = grid_of(sampler);
    const char *name = task ? task->desc.name : kernel->name;
    const int *at = mistake->point;
    if (mistake->kind == SLV_MISTAKE_NAN)
        slv_check_fail(grid, name, at, "makes %s NaN", what);
    else if (mistake->kind == SLV_MISTAKE_UNWRITTEN || mistake->kind == SLV_MISTAKE_READS_OUTPUT)
        slv_check_fail(grid, name, at,
                       "%s %s %s. An SLV_OUT has no earlier value; for that, use SLV_INOUT and "
                       "slv_modifies",
                       mistake->kind == SLV_MISTAKE_UNWRITTEN ? "leaves" : "uses", what,
                       mistake->kind == SLV_MISTAKE_UNWRITTEN ? "unwritten"
                                                              : "before it assigns it");
    else if (mistake->kind == SLV_MISTAKE_INDEX && arg->components == 0)
        slv_check_fail(grid, name, at, "indexes %s, an SLV_IN_ANY; SLV_AT_N reads its components",
                       what);
    else if (mistake->kind == SLV_MISTAKE_INDEX)
        slv_check_fail(grid, name, at,
                       "indexes %s outside %s[0] to %s[%d], which are its components; SLV_AT "
                       "reads neighbours",
                       what, arg->name, arg->name,
                       (arg->varies && var ? var->components : arg->components) - 1);
    else
        slv_check_fail(grid, name, at, "reads %s at offset (%d, %d, %d), %s", what,
                       mistake->offset[0], mistake->offset[1], mistake->offset[2],
                       why_unreadable(task, mistake->kind));
}

void slv_check_spot(const slv_kernel *kernel, const slv_sweep *sweep,
                    const slv_allowance *allowances, const slv_spot *spot, slv_mistake *mistake)
{
    const slv_piece *piece = spot->piece;
    slv_inspection inspection = {&sweep->geometry, allowances, piece->views, piece->placing,
                                 .particle = spot->particle};
    memcpy(inspection.point, spot->point, sizeof inspection.point);
    if (piece->swarm) {
        const slv_locator locator = slv_locator_of(&sweep->geometry, piece->box);
        if (!slv_inspect_particle(&inspection, &locator, piece->swarm))
            return;
    }
    kernel->check(&inspection, mistake);
}

static void rehearse_scatters(const slv_kernel *kernel, const slv_sweep *sweep,
                              const slv_mistake *mistake)
{
    for (int arg = 0; arg < kernel->arg_count; arg++)
        if (kernel->args[arg].kind == SLV_ARG_SCATTER)
            slv_rehearse_targets(sweep->pieces->views[arg].scatter, mistake);
}

static void check_every_point(const slv_sampler *sampler, const slv_sweep *sweep,
                              slv_mistake *mistake)
{
    const slv_kernel *kernel = sampler->kernel;
    slv_allowance allowances[SLV_MAX_USES];
    list_allowances(sampler, sweep, allowances);
    rehearse_scatters(kernel, sweep, mistake);
    for (const slv_piece *piece = sweep->pieces; piece < sweep->pieces + sweep->piece_count;
         piece++) {
        const int64_t count = slv_spots_in(piece);
        for (int64_t n = 0; n < count && !mistake->kind; n++) {
            const slv_spot spot = slv_spot_at(piece, n);
            slv_check_spot(kernel, sweep, allowances, &spot, mistake);
        }
    }
    rehearse_scatters(kernel, sweep, NULL);
}

/* A NaN is left to the reductions, since a step may be rejected for it. */
static void check_spots(slv_sampler *sampler, const slv_sweep *sweep, slv_mistake *mistake)
{
    const slv_kernel *kernel = sampler->kernel;
    slv_spot spots[SLV_MOST_SPOTS];
    slv_allowance allowances[SLV_MAX_USES];
    const int count = slv_choose_spots(sampler, sweep, SLV_HOST, spots);
    if (count > 0)
        list_allowances(sampler, sweep, allowances);
    for (int n = 0; n < count && !mistake->kind; n++) {
        slv_check_spot(kernel, sweep, allowances, &spots[n], mistake);
        if (mistake->kind == SLV_MISTAKE_NAN)
            *mistake = (slv_mistake){0};
    }
}

/* A kernel over particles has its first pass when there are some. */
static bool has_work(const slv_sweep *sweep)
{
    const slv_swarm *swarm = sweep->pieces->swarm;
    return !swarm || swarm->all->end > swarm->all->first;
}

bool slv_check_sweep(slv_sampler *sampler, const slv_sweep *sweep, bool ends_pass)
{
    slv_mistake mistake = {0};
    if (grid_of(sampler)->rt->options.check)
        check_every_point(sampler, sweep, &mistake);
    else if (!slv_is_sampled(sampler->kernel))
        sampler->calls_to_check.left = INT64_MAX;
    else if (sampler->first_spots ||
             slv_countdown_restart(&sampler->calls_to_check,
                                   slv_calls_between_checks(sweep, SLV_HOST)))
        check_spots(sampler, sweep, &mistake);
    if (mistake.kind)
        report(sampler, &mistake);
    else if (ends_pass && has_work(sweep))
        sampler->first_spots = 0;
    return !mistake.kind;
}

typedef struct survey {
    int sweeps;
    double checks_per_iteration; /* if each sweep were checked on its own */
    uint64_t seed;
    bool awaits_first_pass;
    bool has_first_pass;
} survey;

static void add_group_to_survey(survey *all, const slv_group_node *node)
{
    int members = 0;
    SLV_FOR_EACH (member, node->group->members)
        members += slv_is_sampled(member->task->desc.kernel);
    double points = 0;
    SLV_FOR_EACH (part, node->parts)
        points += (double)slv_box_volume(part->cells);
    all->sweeps += members;
    all->checks_per_iteration += members / slv_calls_between_checks_of(points, SLV_GPU);
    all->seed += node->tiles_to_check.seed;
    all->has_first_pass = all->has_first_pass || (node->first_spots && members);
}

static void add_to_survey(survey *all, slv_nodes nodes)
{
    SLV_FOR_EACH (each, nodes) {
        const slv_loop_node *loop = SLV_NODE_AS(slv_loop_node, *each);
        const slv_sweep_node *node = SLV_NODE_AS(slv_sweep_node, *each);
        const slv_group_node *group = SLV_NODE_AS(slv_group_node, *each);
        if (loop)
            add_to_survey(all, loop->body->nodes);
        if (group)
            add_group_to_survey(all, group);
        if (!node || !slv_is_sampled(node->kernel))
            continue;
        all->sweeps++;
        all->checks_per_iteration += 1 / slv_calls_between_checks(&node->sweep, SLV_GPU);
        all->seed += node->sampler.calls_to_check.seed;
        if (node->sampler.first_spots)
            *(has_work(&node->sweep) ? &all->has_first_pass : &all->awaits_first_pass) = true;
    }
}

/* A recording cannot leave out a check, so a segment's sweeps are all checked in one iteration. */
bool slv_segment_is_due(slv_segment *segment, int iterations)
{
    slv_countdown *countdown = &segment->iterations_to_check;
    if ((countdown->left -= iterations) > 0)
        return false;
    survey all = {0};
    add_to_survey(&all, segment->nodes);
    if (all.has_first_pass || all.awaits_first_pass)
        return all.has_first_pass;
    countdown->seed += all.seed;
    return slv_countdown_restart(countdown,
                                 all.sweeps ? all.sweeps / all.checks_per_iteration : HUGE_VAL);
}

void slv_check_on_device(slv_sampler *sampler, const slv_sweep *sweep, int queue)
{
    if (!slv_is_sampled(sampler->kernel))
        return;
    const slv_runtime *rt = grid_of(sampler)->rt;
    slv_spot spots[SLV_MOST_SPOTS];
    slv_allowance allowances[SLV_MAX_USES];
    list_allowances(sampler, sweep, allowances);
    const int count = slv_choose_spots(sampler, sweep, SLV_GPU, spots);
    rt->device->calls->spot_check(
        rt->device, queue, sampler->kernel,
        &(slv_spot_check){sweep, allowances, spots, count, rt->finding.data, sampler});
    if (has_work(sweep))
        sampler->first_spots = 0;
}

void slv_report_finding(slv_runtime *rt)
{
    slv_finding *finding = rt->finding.data;
    const slv_sampler *sampler = __atomic_load_n(&finding->subject, __ATOMIC_ACQUIRE);
    if (!sampler)
        return;
    report(sampler, &finding->mistake);
    /* No check that is under way may write a finding of this failure later. */
    rt->device->calls->wait(rt->device);
    *finding = (slv_finding){0};
}

#include "scheduler/run/rescue.h"

#include "datawarehouse/refinement/old_levels.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The steps between two copies take this many times as long as a copy, and at least this long. */
#define STEPS_PER_COPY 100.0
#define FEWEST_SECONDS 0.1

typedef struct slv_kept_var {
    slv_array arrays[2];   /* by share; without memory if it had no value */
    slv_old_levels levels; /* an adapted grid's go with its first variable */
    const slv_wall_desc *walls[SLV_EVERY_WALL];
} slv_kept_var;

static void bring_levels_to_host(const slv_grid *grid)
{
    for (const slv_var *var = grid->vars; var; var = var->next)
        for (int level = 1; level < slv_levels_with_value(var); level++)
            slv_var_bring_to_host(slv_var_on(var, level));
}

/* The copy spans a whole share, so it outlives a new split between the devices. */
static void make_room(slv_array *array, const slv_var *var, slv_box share)
{
    const slv_box box = slv_points_in_patches(var, share);
    if (array->memory[SLV_HOST].data && slv_box_contains(array->box, box))
        return;
    free(array->memory[SLV_HOST].data);
    *array = slv_array_packed(var->type, var->components, box);
    array->memory[SLV_HOST].data = slv_calloc(var->grid->rt, 1, array->bytes);
}

static void drop_values(slv_kept_var *kept)
{
    for (int n = 0; n < SLV_LENGTH(kept->arrays); n++) {
        free(kept->arrays[n].memory[SLV_HOST].data);
        kept->arrays[n].memory[SLV_HOST].data = NULL;
    }
}

static bool allocate(slv_rescue *rescue, const slv_problem *problem)
{
    slv_runtime *rt = problem->rt;
    if (!rescue->vars)
        rescue->vars = slv_calloc(rt, (size_t)problem->vars.count, sizeof *rescue->vars);
    if (!rescue->scalars)
        rescue->scalars = slv_calloc(rt, (size_t)rt->subjects, sizeof *rescue->scalars);
    size_t graphs = 0;
    for (const slv_graph *graph = problem->graphs; graph; graph = graph->next)
        graphs++;
    if (!rescue->counts)
        rescue->counts = slv_calloc(rt, 2 * graphs, sizeof *rescue->counts);
    for (int n = 0; n < problem->vars.count && !slv_failure(rt); n++) {
        slv_var *var = problem->vars.items[n].var;
        if (slv_opens_levels(problem->vars, n))
            bring_levels_to_host(var->grid);
        if (!var->has_value || !slv_var_bring_to_host(var))
            continue;
        make_room(&rescue->vars[n].arrays[0], var, var->grid->layout->share);
        make_room(&rescue->vars[n].arrays[1], var, var->grid->layout->second_share);
    }
    return slv_agree(rt) == SLV_OK;
}

static void copy_variable(slv_var *var, slv_array *shares, bool back)
{
    const slv_blocks blocks = var->grid->layout->own;
    for (int n = 0; shares->memory[SLV_HOST].data && n < blocks.count; n++) {
        slv_array *kept =
            &shares[!slv_box_contains(var->grid->layout->share, blocks.items[n].patches)];
        slv_array *array = &var->field.arrays[blocks.items[n].array];
        if (back && !slv_array_reserve(var->grid->rt, array, SLV_HOST))
            return;
        slv_array_copy(back ? array : kept, back ? kept : array,
                       slv_own_points(var, &blocks.items[n]));
        array->valid = back ? slv_space_bit(SLV_HOST) : array->valid;
    }
}

/* A callback may have set them since. */
static void copy_walls(slv_var *var, const slv_wall_desc **kept, bool back)
{
    for (slv_side side = 0; side < SLV_EVERY_WALL; side++) {
        if (!back)
            kept[side] = var->walls[side];
        else if (kept[side] != var->walls[side])
            slv_var_set_wall(var, side, kept[side] ? kept[side] : &(slv_wall_desc){0});
    }
}

static void copy_count(int64_t *live, int64_t *kept, bool back)
{
    *(back ? live : kept) = *(back ? kept : live);
}

static void copy_state(const slv_rescue *rescue, const slv_problem *problem, bool back)
{
    for (int n = 0; n < problem->vars.count; n++) {
        slv_var *var = problem->vars.items[n].var;
        if (!back && !var->has_value) /* flags lose theirs */
            drop_values(&rescue->vars[n]);
        copy_variable(var, rescue->vars[n].arrays, back);
        copy_walls(var, rescue->vars[n].walls, back);
        var->has_value = rescue->vars[n].arrays->memory[SLV_HOST].data != NULL;
    }
    for (slv_scalar *scalar = problem->scalars; scalar; scalar = scalar->next) {
        slv_scalar *kept = &rescue->scalars[scalar->id];
        *(back ? scalar : kept) = *(back ? kept : scalar);
    }
    int64_t *count = rescue->counts;
    for (slv_graph *graph = problem->graphs; graph; graph = graph->next) {
        copy_count(&graph->passes, count++, back);
        copy_count(&graph->rejections, count++, back);
    }
}

static void copy_levels(slv_kept_var *kept, slv_saved_vars vars)
{
    for (int n = 0; n < vars.count; n++) {
        slv_old_levels_free(&kept[n].levels);
        if (slv_opens_levels(vars, n))
            kept[n].levels = slv_old_levels_copy(vars.items[n].var->grid->hierarchy);
    }
}

void slv_rescue_keep(slv_rescue *rescue, const slv_archive *archive, const slv_run_result *so_far)
{
    const double start = slv_seconds();
    if (!rescue->due || so_far->steps < rescue->due || !allocate(rescue, &archive->problem))
        return;
    copy_state(rescue, &archive->problem, false);
    copy_levels(rescue->vars, archive->problem.vars);
    if (slv_agree(archive->rt))
        return;

    const int64_t made = so_far->steps - (rescue->steps ? rescue->steps : so_far->first_step);
    const double step_seconds = (so_far->seconds - rescue->seconds) / (double)made;
    double steps = fmax(STEPS_PER_COPY * (slv_seconds() - start), FEWEST_SECONDS) / step_seconds;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &steps, 1, MPI_DOUBLE, MPI_MAX, archive->rt->comm));
    rescue->steps = so_far->steps;
    rescue->seconds = so_far->seconds;
    rescue->due = so_far->steps + 1 + (int64_t)fmin(steps, 1e12);
}

void slv_rescue_run(const slv_rescue *rescue, slv_archive *archive)
{
    slv_runtime *rt = archive->rt;
    char cause[SLV_MESSAGE_SIZE / 2];
    snprintf(cause, sizeof cause, "%.*s", (int)sizeof cause - 1, slv_failure_message(rt));
    slv_failure_clear(rt);
    if (rescue->steps && archive->start.step + rescue->steps > archive->last_checkpoint) {
        copy_state(rescue, &archive->problem, true);
        for (int n = 0; n < archive->problem.vars.count; n++)
            slv_old_levels_swap(&rescue->vars[n].levels);
        slv_archive_checkpoint(archive, rescue->steps);
    }
    const int64_t saved = archive->last_checkpoint;
    char trouble[SLV_MESSAGE_SIZE / 4] = "";
    if (slv_agree(rt))
        snprintf(trouble, sizeof trouble, "; its last good state could not be saved: %.400s",
                 slv_failure_message(rt));
    slv_failure_clear(rt);

    rt->failure.restartable = saved >= 0;
    if (saved >= 0)
        slv_fail(rt, SLV_DEVICE_FAILED,
                 "%s%s; go on from step %" PRId64 " with --restart %s, on other hardware%s", cause,
                 trouble, saved, archive->folder.path, rt->device ? " or with --device cpu" : "");
    else
        slv_fail(rt, SLV_DEVICE_FAILED, "%s%s", cause, trouble);
    slv_agree(rt);
}

void slv_rescue_free(slv_rescue *rescue, const slv_archive *archive)
{
    for (int n = 0; rescue->vars && n < archive->problem.vars.count; n++) {
        drop_values(&rescue->vars[n]);
        slv_old_levels_free(&rescue->vars[n].levels);
    }
    free(rescue->vars);
    free(rescue->scalars);
    free(rescue->counts);
}

#include "solvers/multigrid.h"

#include <math.h>

#include "solvers/smoother.h"

enum {
    TINY_LEVEL = 9 * 9 * 9 /* unknowns */
};

/* The levels follow from the cells and the spacings alone, so every layout has the same. */
typedef struct level {
    int number; /* 0 on the solution's grid, and then counting its coarsenings */
    slv_grid *grid;
    int64_t steps[3]; /* the width of a volume, in cells of the finest grid */
    slv_axes axes;
    slv_level_stencil stencil;
    slv_var *scaled; /* the right-hand side over the diagonal */
    slv_var *z[2];   /* each sweep reads one and writes the other */
    slv_var *border; /* the correction of the level before, once there is one */
} level;

typedef struct coarsening {
    int halves[3];
    double lowest; /* eigenvalue, over the diagonal, of the errors that a coarser level misses */
} coarsening;

/* A point smoother leaves the error rough along weakly coupled axes, so those wait until the others
 * have caught up. `lowest` is 0 if one unknown is left. */
static coarsening choose_coarsening(const slv_system *system, const level *it)
{
    const slv_axis axes[3] = {it->axes.x, it->axes.y, it->axes.z};
    double strengths[3];
    for (int axis = 0; axis < 3; axis++) {
        const double width = system->extents[axis].spacing * (double)it->steps[axis];
        strengths[axis] = axes[axis].last > axes[axis].first ? 1 / (width * width) : 0;
    }
    const double strongest = fmax(strengths[0], fmax(strengths[1], strengths[2]));
    coarsening chosen = {.lowest = strongest > 0 ? 0.5 : 0};
    for (int axis = 0; axis < 3 && strongest > 0; axis++) {
        chosen.halves[axis] = strengths[axis] >= strongest / 2;
        if (chosen.halves[axis])
            chosen.lowest =
                fmin(chosen.lowest, strengths[axis] / (strengths[0] + strengths[1] + strengths[2]));
    }
    return chosen;
}

static slv_var *float_var(const slv_cycle *c, slv_grid *grid, slv_name name)
{
    const slv_var_desc desc = {
        .name = name.text, .centering = c->system->centering, .type = SLV_FLOAT};
    return grid == c->system->grid ? slv_operand_var(c->system, name.text)
                                   : slv_system_var(c->system, grid, desc);
}

static slv_var *other_than(const level *it, const slv_var *z)
{
    return it->z[z == it->z[0]];
}

static void add_with_stencil(const slv_cycle *c, const level *it, slv_task_desc task,
                             slv_kernels of)
{
    slv_add_with_stencil(c->system, c->pass, &it->stencil, task, of);
}

/* Whether this level's sweeps begin and end the whole cycle. */
static bool is_outermost(const slv_cycle *c, const level *it)
{
    return it->number == 0 && c->system->levels == 1;
}

static slv_var *add_sweep(const slv_cycle *c, const level *it, slv_name name, slv_var *z,
                          slv_sweep_weights weights)
{
    slv_var *next = other_than(it, z);
    const slv_use read = slv_reads_new(z, 1);
    add_with_stencil(
        c, it,
        (slv_task_desc){.name = name.text,
                        .uses = {it->border ? slv_with_border(read, it->border) : read,
                                 slv_reads_new(it->scaled, 0), SLV_CONSTANT_OF(weights),
                                 slv_modifies(next)}},
        (slv_kernels){&slv_sweep_uniform, &slv_sweep_coarse, .varying = &slv_sweep_varying});
    return next;
}

static slv_sweep_weights jacobi(float weight)
{
    return (slv_sweep_weights){.before = 1, .weight = weight};
}

/* From a zero guess the first sweep only scales, so it is folded into the second. */
static slv_var *smooth_down(const slv_cycle *c, const level *it, slv_smoother by)
{
    slv_var *z = it->scaled;
    for (int n = 1; n < by.sweeps; n++) {
        slv_sweep_weights weights = jacobi(by.weights[n]);
        if (n == 1)
            weights.before = by.weights[0];
        z = add_sweep(c, it, slv_name_of("down %d.%d", it->number, n), z, weights);
    }
    return z;
}

/* Returns the correction, or NULL if that has gone into the direction already. */
static slv_var *smooth_up(const slv_cycle *c, const level *it, slv_smoother by, slv_var *z)
{
    const bool directs = is_outermost(c, it);
    for (int n = by.sweeps - 1; n >= directs; n--)
        z = add_sweep(c, it, slv_name_of("up %d.%d", it->number, n), z, jacobi(by.weights[n]));
    if (!directs)
        return z;
    const slv_sweep_weights last = jacobi(by.weights[0]);
    add_with_stencil(
        c, it,
        (slv_task_desc){.name = "up 0.0",
                        .uses = {slv_reads_new(z, 1), slv_reads_new(it->scaled, 0),
                                 SLV_CONSTANT_OF(last), slv_modifies(c->direction),
                                 slv_reads_scalar(c->alignment), slv_reads_old_scalar(c->alignment),
                                 slv_reads_scalar(c->passes)}},
        (slv_kernels){&slv_directing_sweep_uniform, .varying = &slv_directing_sweep_varying});
    return NULL;
}

/* Sweeps cover the unknowns alone, which spares the GPU a column of nearly idle thread blocks. So
 * their variables are cleared once, before the loop, and then modified. */
static void add_corrections(const slv_cycle *c, level *it)
{
    for (int n = 0; n < 2; n++)
        it->z[n] = float_var(c, it->grid, slv_name_of("correction %d.%d", it->number, n));
    const slv_name name = slv_name_of("clear %d", it->number);
    const slv_task_desc task = {.name = name.text,
                                .kernel = &slv_clear_both,
                                .uses = {slv_computes(it->z[0]), slv_computes(it->z[1])}};
    if (it->number > 0)
        slv_system_add(c->system, c->system->graph, task);
    for (int depth = 0; depth < c->system->levels && it->number == 0; depth++)
        slv_system_add_on(c->system, c->system->graph, depth, task);
}

static level level_below(const slv_cycle *c, const level *fine, const int halves[3])
{
    level made = {.number = fine->number + 1};
    int ratio[3];
    for (int axis = 0; axis < 3; axis++) {
        ratio[axis] = 1 + halves[axis];
        made.steps[axis] = fine->steps[axis] * ratio[axis];
    }
    made.grid = slv_grid_create_coarser(fine->grid, ratio);
    made.axes = slv_metric_at(c->system, 0, made.steps).axes;
    const slv_name name = slv_name_of("coefficients %d", made.number);
    made.stencil = slv_coarse_stencil(
        c->op, made.axes,
        c->system->varying ? slv_coefficients_var(c->system, made.grid, name.text, SLV_FLOAT)
                           : NULL);
    made.scaled = float_var(c, made.grid, slv_name_of("scaled %d", made.number));
    return made;
}

static void add_coefficients(const slv_cycle *c, const level *fine, const level *coarse,
                             const slv_transfer *transfer)
{
    slv_system_add(
        c->system, c->system->graph,
        (slv_task_desc){.name = slv_name_of("coarsen %d", coarse->number).text,
                        .kernel = &slv_coarsen_varying,
                        .uses = {slv_with_corners(slv_reads_new(fine->stencil.var, 1)),
                                 SLV_CONSTANT_OF(*transfer), slv_computes(coarse->stencil.var)}});
}

static void add_restriction(const slv_cycle *c, slv_var *residual, const level *coarse,
                            const slv_transfer *transfer)
{
    /* A cell reaches the finer cells under it anyway. Along x the kernel always reads a second. */
    const int *halves = transfer->halves;
    const bool nodes = c->system->centering == SLV_NODE;
    const slv_use read = slv_with_ghosts(slv_reads_new(residual, 0), nodes || !halves[0],
                                         nodes && halves[1], nodes && halves[2]);
    add_with_stencil(
        c, coarse,
        (slv_task_desc){.name = slv_name_of("restrict %d", coarse->number).text,
                        .uses = {slv_with_corners(read), SLV_CONSTANT_OF(*transfer),
                                 slv_computes(coarse->scaled)},
                        .region = slv_interior(0)},
        (slv_kernels){.coarse = &slv_restrict_coarse, .varying = &slv_restrict_varying});
}

/* The finest level's residual borrows the idle correction. But along an axis of one cell, the
 * restriction of nodes would read further beyond a wall than that variable can be mirrored. */
static slv_var *room_for_residual(const slv_cycle *c, const level *it, const slv_var *z)
{
    const slv_system *system = c->system;
    bool is_thin = false;
    for (int axis = 0; axis < system->dimensions; axis++)
        is_thin = is_thin || system->extents[axis].cells == 1;
    if (!is_thin || system->centering != SLV_NODE)
        return other_than(it, z);
    slv_var *own = slv_system_var(
        system, it->grid,
        (slv_var_desc){.name = "residual 0", .centering = SLV_NODE, .type = SLV_FLOAT});
    const float zero = 0;
    slv_system_add(system, system->graph,
                   (slv_task_desc){.name = "clear residual",
                                   .kernel = &slv_fill,
                                   .uses = {SLV_CONSTANT_OF(zero), slv_computes(own)}});
    return own;
}

/* Returns the variable that gets it. */
static slv_var *add_residual(const slv_cycle *c, const level *it, slv_var *z)
{
    const slv_name name = slv_name_of("residual %d", it->number);
    if (!is_outermost(c, it))
        return add_sweep(c, it, name, z, (slv_sweep_weights){.before = 1, .residual = 1});
    slv_var *residual = room_for_residual(c, it, z);
    add_with_stencil(
        c, it,
        (slv_task_desc){.name = name.text,
                        .uses = {slv_reads_new(z, 1), slv_reads_new(it->scaled, 0),
                                 slv_modifies(residual), slv_reduces(c->alignment)}},
        (slv_kernels){&slv_aligning_residual_uniform, .varying = &slv_aligning_residual_varying});
    return residual;
}

/* Returns the correction, or NULL if that has gone into the direction already.
 *
 * The last sweep needs the alignment of its own result. The cycle is symmetric, so that is known
 * before the way up: it has a part from the first sweeps, and one from the coarse correction. */
static slv_var *add_level(const slv_cycle *c, level *it)
{
    const coarsening how = choose_coarsening(c->system, it);
    if (how.lowest == 0 || slv_failure(c->system->rt))
        return it->scaled; /* which solves for one unknown */

    if (!it->z[0])
        add_corrections(c, it);
    level coarse = level_below(c, it, how.halves);
    const slv_transfer transfer = {
        it->axes, coarse.axes, {how.halves[0], how.halves[1], how.halves[2]}};
    if (c->system->varying)
        add_coefficients(c, it, &coarse, &transfer);

    const slv_smoother by = slv_smoother_for(
        c->system,
        (slv_smoothing){how.lowest, how.halves[0] + how.halves[1] + how.halves[2],
                        is_outermost(c, it), slv_count_unknowns(it->axes) <= TINY_LEVEL});
    slv_var *z = smooth_down(c, it, by);
    add_restriction(c, add_residual(c, it, z), &coarse, &transfer);

    const slv_use correction = slv_reads_new(add_level(c, &coarse), 0);
    if (is_outermost(c, it))
        add_with_stencil(
            c, &coarse,
            (slv_task_desc){.name = "align",
                            .uses = {slv_reads_new(coarse.scaled, 0), correction,
                                     SLV_CONSTANT_OF(by.damping), slv_reduces(c->alignment)}},
            (slv_kernels){.coarse = &slv_align_coarse, .varying = &slv_align_varying});
    slv_system_add_on(
        c->system, c->pass, 0,
        (slv_task_desc){.name = slv_name_of("prolong %d", it->number).text,
                        .kernel = &slv_prolong,
                        .uses = {correction, SLV_CONSTANT_OF(by.damping), slv_modifies(z)},
                        .region = it->stencil.unknowns});
    return smooth_up(c, it, by, z);
}

/* Refinement cannot leave out a weakly coupled axis, so the smoother has to make up for that. */
static slv_smoother smoother_on_level(const slv_system *system, int depth)
{
    double weakest = HUGE_VAL;
    double total = 0;
    bool at_most_halves = true;
    int halved = 0;
    for (int axis = 0; axis < system->dimensions; axis++) {
        const double spacing = slv_extent_on(system, depth, axis).spacing;
        const int ratio = slv_ratio_of(system, depth, axis);
        if (ratio > 1)
            weakest = fmin(weakest, 1 / (spacing * spacing));
        at_most_halves = at_most_halves && ratio <= 2;
        halved += ratio == 2;
        total += 1 / (spacing * spacing);
    }
    const double lowest = fmin(weakest / total, 0.5) * (at_most_halves ? 1 : 1 - sqrt(0.5));
    return slv_smoother_for(system, (slv_smoothing){lowest, .halved = halved});
}

/* Gives the level before this one's residual: in the cells that it covers, and through the faces
 * of those beside it. */
static void restrict_to_level(const slv_cycle *c, const level *it, slv_var *z)
{
    const int depth = it->stencil.depth;
    slv_var *residual = add_residual(c, it, z);
    slv_system_transfer(
        c->system, c->pass,
        (slv_transfer_desc){
            "restrict", SLV_AVERAGE_DOWN, depth, {slv_reads_new(residual, 0)}, .to = c->scaled});
    const slv_faces fluxes =
        slv_faces_named(c->system, slv_name_of("flux of correction %d", depth).text, SLV_FLOAT);
    const slv_flux_task task = {"flux",
                                &slv_correction_flux,
                                c->op->conductances,
                                fluxes,
                                {slv_reads_scalar(c->op->diagonal)}};
    slv_fluxes_add(c->system, c->pass, depth, slv_reads_new(z, 0), &task);
    slv_reflux_add(c->system, c->pass, depth, fluxes, c->scaled, false);
}

/* The cycle from one level of the solution's grid down. Each is smoothed while the cells around it
 * stay as they are. `results` gets each level's correction, as from add_level. */
static void add_refined_level(const slv_cycle *c, level it, slv_var **results)
{
    const bool cycles = c->system->desc.method != SLV_CG;
    level coarse = it;
    coarse.stencil.depth--;
    const int depth = it.stencil.depth;
    results[depth] = c->scaled;
    if (c->system->levels > 1)
        add_with_stencil(c, &it,
                         (slv_task_desc){.name = "scale", .uses = {slv_modifies(c->scaled)}},
                         (slv_kernels){.varying = &slv_divide_by_diagonal});
    if (depth == 0 || !cycles) {
        if (cycles)
            results[0] = add_level(c, &it);
        else if (depth > 0)
            add_refined_level(c, coarse, results);
        return;
    }
    const slv_smoother by = smoother_on_level(c->system, depth);
    slv_var *z = smooth_down(c, &it, by);
    restrict_to_level(c, &it, z);
    add_refined_level(c, coarse, results);
    it.border = results[depth - 1];
    slv_system_transfer(
        c->system, c->pass,
        (slv_transfer_desc){
            "prolong", SLV_ADD_COARSER, depth, {slv_reads_new(it.border, 0)}, .to = z});
    results[depth] = smooth_up(c, &it, by, z);
}

static void add_direction(const slv_cycle *c, int depth, slv_var *z)
{
    const slv_lines lines = slv_lines_on(c->system, depth);
    slv_system_add_on(c->system, c->pass, depth,
                      (slv_task_desc){.name = "align",
                                      .kernel = &slv_align,
                                      .uses = {slv_reads_new(c->residual, 0), slv_reads_new(z, 0),
                                               SLV_CONSTANT_OF(lines), slv_reads_scalar(c->scale),
                                               slv_reduces(c->alignment)},
                                      .region = c->op->unknowns});
    slv_system_add_on(
        c->system, c->pass, depth,
        (slv_task_desc){.name = "direct",
                        .kernel = &slv_direct,
                        .uses = {slv_reads_new(z, 0), slv_modifies(c->direction),
                                 slv_reads_scalar(c->alignment), slv_reads_old_scalar(c->alignment),
                                 slv_reads_scalar(c->passes)},
                        .region = c->op->unknowns});
}

void slv_cycle_add(const slv_cycle *cycle)
{
    const slv_system *system = cycle->system;
    slv_var *results[SLV_MAX_LEVELS] = {0};
    level finest = {.grid = system->grid,
                    .steps = {1, 1, 1},
                    .axes = cycle->op->axes,
                    .stencil = slv_rounded_stencil(cycle->op, system->levels - 1),
                    .scaled = cycle->scaled};
    if (system->levels > 1 && system->desc.method != SLV_CG)
        add_corrections(cycle, &finest);
    add_refined_level(cycle, finest, results);
    for (int depth = 0; depth < system->levels && results[depth]; depth++)
        add_direction(cycle, depth, results[depth]);
}

slv_scalar *slv_energy_add(const slv_cycle *cycle)
{
    const slv_level_stencil stencil = slv_rounded_stencil(cycle->op, 0);
    slv_scalar *energy = slv_system_sum(cycle->system, "energy");
    slv_add_with_stencil(
        cycle->system, cycle->pass, &stencil,
        (slv_task_desc){.name = "energy",
                        .uses = {slv_reads_new(cycle->direction, 1), slv_reduces(energy)}},
        (slv_kernels){&slv_energy_uniform, .varying = &slv_energy_varying});
    return energy;
}

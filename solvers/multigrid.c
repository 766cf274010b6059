#include "solvers/multigrid.h"

#include <math.h>

enum {
    MOST_SWEEPS = 6
};

/* The levels follow from the cells and the spacings alone, so every layout has the same. */
typedef struct level {
    int number; /* 0 on the solution's grid, and then counting its coarsenings */
    int depth;  /* which level of that grid, if it is refined */
    slv_grid *grid;
    int64_t steps[3]; /* the width of a volume, in cells of the finest grid */
    slv_metric metric;
    slv_var *coefficients; /* NULL in a uniform system */
    slv_var *scaled;       /* the right-hand side over the diagonal */
    slv_var *z[2];         /* each sweep reads one and writes the other */
    slv_var *border;       /* the correction of the level before, once there is one */
} level;

typedef struct coarsening {
    int halves[3];
    double lowest; /* eigenvalue, over the diagonal, of the errors that a coarser level misses */
} coarsening;

/* A point smoother leaves the error rough along weakly coupled axes, so those wait until the others
 * have caught up. `lowest` is 0 if one unknown is left. */
static coarsening choose_coarsening(const slv_system *system, const level *it)
{
    const slv_axis axes[3] = {it->metric.axes.x, it->metric.axes.y, it->metric.axes.z};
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

/* Jacobi sweeps whose weights make a Chebyshev polynomial. */
typedef struct smoother {
    int sweeps;
    float weights[MOST_SWEEPS];
    /* Of the coarse correction, which is too large for all but the smoothest errors. */
    float damping;
} smoother;

/* A third sweep costs little on a coarse level, and pays on stretched cells. The roots are written
 * out because libm's cosine differs between machines. The eigenvalues reach 2, but a slightly
 * narrower interval and some damping on the finest level save an iteration in ten. */
static smoother smoother_for(double lowest, bool finest)
{
    const double roots[][MOST_SWEEPS] = {[2] = {sqrt(0.5), -sqrt(0.5)},
                                         [3] = {sqrt(0.75), 0, -sqrt(0.75)},
                                         [6] = {(sqrt(6) + sqrt(2)) / 4, (sqrt(2) - sqrt(6)) / 4,
                                                sqrt(0.5), -sqrt(0.5), (sqrt(6) - sqrt(2)) / 4,
                                                -(sqrt(6) + sqrt(2)) / 4}};
    smoother made = {.sweeps = lowest < 0.19            ? 6
                               : finest && lowest > 0.3 ? 2
                                                        : 3,
                     .damping = finest ? 0.9F : 1};
    const double low = finest ? 1.3 * lowest : fmax(lowest, 0.05);
    const double high = made.sweeps > 3 ? 2 : 1.9;
    for (int n = 0; n < made.sweeps; n++)
        made.weights[n] = (float)(2 / (high + low + (high - low) * roots[made.sweeps][n]));
    return made;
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

static void add_task(const slv_cycle *c, const level *it, slv_task_desc task)
{
    if (it->number == 0)
        slv_system_add_on(c->system, c->pass, it->depth, task);
    else
        slv_system_add(c->system, c->pass, task);
}

/* One job, for each kind of level. */
typedef struct kernels {
    const slv_kernel *uniform, *coarse, *varying;
} kernels;

/* Adds the task with the level's kind of kernel, and the operator after its other uses. It covers
 * the level's unknowns, unless it has a region. */
static void add_with_operator(const slv_cycle *c, const level *it, slv_task_desc task, kernels of)
{
    const slv_coarse_lines lines = slv_coarse_lines_of(c->op, it->metric.axes);
    slv_use *use = task.uses;
    while (use->access != SLV_UNUSED)
        use++;
    if (it->coefficients) {
        task.kernel = of.varying;
        use[0] = slv_reads_old(it->coefficients, 1);
    } else {
        task.kernel = it->number == 0 ? of.uniform : of.coarse;
        use[0] = it->number == 0 ? SLV_CONSTANT_OF(c->op->float_lines) : SLV_CONSTANT_OF(lines);
        use[1] = slv_reads_scalar(c->op->mass_share);
        use[2] = slv_reads_scalar(c->op->flux_share);
    }
    if (task.region.kind == SLV_EVERYWHERE)
        task.region = slv_unknowns_of(it->metric.axes);
    add_task(c, it, task);
}

static slv_var *add_sweep(const slv_cycle *c, const level *it, slv_name name, slv_var *z,
                          slv_sweep_weights weights)
{
    slv_var *next = other_than(it, z);
    const slv_use read = slv_reads_new(z, 1);
    add_with_operator(
        c, it,
        (slv_task_desc){.name = name.text,
                        .uses = {it->border ? slv_with_border(read, it->border) : read,
                                 slv_reads_new(it->scaled, 0), SLV_CONSTANT_OF(weights),
                                 slv_modifies(next)}},
        (kernels){&slv_sweep_uniform, &slv_sweep_coarse, &slv_sweep_varying});
    return next;
}

static slv_sweep_weights jacobi(float weight)
{
    return (slv_sweep_weights){.keep = 1, .source = weight, .relax = weight};
}

/* From a zero guess the first sweep only scales, so it is folded into the second. */
static slv_var *smooth_down(const slv_cycle *c, const level *it, smoother by)
{
    slv_var *z = it->scaled;
    for (int n = 1; n < by.sweeps; n++) {
        slv_sweep_weights weights = jacobi(by.weights[n]);
        if (n == 1) {
            weights.keep = by.weights[0];
            weights.relax *= by.weights[0];
        }
        z = add_sweep(c, it, slv_name_of("down %d.%d", it->number, n), z, weights);
    }
    return z;
}

/* The last two sweeps of the whole cycle. */
static void add_last_sweeps(const slv_cycle *c, const level *it, smoother by, slv_var *z)
{
    const slv_sweep_weights weights = jacobi(by.weights[1]);
    const slv_sweep_weights last = jacobi(by.weights[0]);
    slv_var *next = other_than(it, z);
    add_with_operator(
        c, it,
        (slv_task_desc){.name = "up 0.1",
                        .uses = {slv_reads_new(z, 1), slv_reads_new(it->scaled, 1),
                                 SLV_CONSTANT_OF(weights), slv_modifies(next),
                                 SLV_CONSTANT_OF(last), slv_reduces(c->alignment)}},
        (kernels){&slv_aligning_sweep_uniform, .varying = &slv_aligning_sweep_varying});
    add_with_operator(
        c, it,
        (slv_task_desc){.name = "up 0.0",
                        .uses = {slv_reads_new(next, 1), slv_reads_new(it->scaled, 0),
                                 SLV_CONSTANT_OF(last), slv_modifies(c->direction),
                                 slv_reads_scalar(c->alignment), slv_reads_old_scalar(c->alignment),
                                 slv_reads_scalar(c->passes)}},
        (kernels){&slv_directing_sweep_uniform, .varying = &slv_directing_sweep_varying});
}

static slv_var *smooth_up(const slv_cycle *c, const level *it, smoother by, slv_var *z)
{
    const int last_sweeps = it->number == 0 && c->system->levels == 1 ? 2 : 0;
    for (int n = by.sweeps - 1; n >= last_sweeps; n--)
        z = add_sweep(c, it, slv_name_of("up %d.%d", it->number, n), z, jacobi(by.weights[n]));
    if (!last_sweeps)
        return z;
    add_last_sweeps(c, it, by, z);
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
    made.metric = slv_metric_at(c->system, 0, made.steps);
    if (c->system->varying)
        made.coefficients = slv_coefficients_var(
            c->system, made.grid, slv_name_of("coefficients %d", made.number).text, SLV_FLOAT);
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
                        .uses = {slv_with_corners(slv_reads_new(fine->coefficients, 1)),
                                 SLV_CONSTANT_OF(*transfer), slv_computes(coarse->coefficients)}});
}

static void add_restriction(const slv_cycle *c, slv_var *residual, const level *coarse,
                            const slv_transfer *transfer)
{
    /* A cell reaches the finer cells under it anyway. Along x the kernel always reads a second. */
    const int *halves = transfer->halves;
    const bool nodes = c->system->centering == SLV_NODE;
    const slv_use read = slv_with_ghosts(slv_reads_new(residual, 0), nodes || !halves[0],
                                         nodes && halves[1], nodes && halves[2]);
    add_with_operator(c, coarse,
                      (slv_task_desc){.name = slv_name_of("restrict %d", coarse->number).text,
                                      .uses = {slv_with_corners(read), SLV_CONSTANT_OF(*transfer),
                                               slv_computes(coarse->scaled)},
                                      .region = slv_interior(0)},
                      (kernels){.coarse = &slv_restrict_coarse, .varying = &slv_restrict_varying});
}

static void restrict_residual(const slv_cycle *c, const level *it, slv_var *z, float damping,
                              const level *coarse, slv_transfer transfer)
{
    const slv_sweep_weights weights = {.source = damping, .relax = damping, .residual = 1};
    add_restriction(c, add_sweep(c, it, slv_name_of("residual %d", it->number), z, weights), coarse,
                    &transfer);
}

static bool can_restrict_by_rows(const slv_cycle *c, const level *it, const int halves[3])
{
    const slv_grid_info info = slv_grid_describe(it->grid);
    bool can = it->number == 0 && !it->coefficients && info.dimensions > 1;
    for (int axis = 1; axis < info.dimensions; axis++)
        can =
            can && halves[axis] && c->system->extents[axis].cells > 2; /* for the ghosts' mirrors */
    return can;
}

/* The same with a tenth less time for the whole iteration. */
static void restrict_by_rows(const slv_cycle *c, const level *it, slv_var *z, float damping,
                             const level *coarse, slv_transfer transfer)
{
    const int nodes = c->system->centering == SLV_NODE;
    slv_var *sums = float_var(c, slv_grid_create_coarser(it->grid, (const int[]){1, 2, 2}),
                              slv_name_of("rows"));
    const float zero = 0;
    slv_system_add(c->system, c->system->graph,
                   (slv_task_desc){.name = "clear rows",
                                   .kernel = &slv_fill,
                                   .uses = {SLV_CONSTANT_OF(zero), slv_computes(sums)}});
    const slv_axes axes = {it->metric.axes.x, coarse->metric.axes.y, coarse->metric.axes.z};
    const slv_task_desc task = {
        .name = "residual 0",
        .uses = {slv_with_corners(slv_with_ghosts(slv_reads_new(z, 0), 1, 1 + nodes, 1 + nodes)),
                 slv_with_corners(slv_with_ghosts(slv_reads_new(it->scaled, 0), 0, nodes, nodes)),
                 SLV_CONSTANT_OF(damping), slv_modifies(sums)},
        .region = slv_unknowns_of(axes)};
    add_with_operator(c, it, task, (kernels){.uniform = &slv_restrict_rows});
    transfer.halves[1] = transfer.halves[2] = 0;
    add_restriction(c, sums, coarse, &transfer);
}

/* Returns the correction, or NULL if that has gone into the direction already. */
static slv_var *add_level(const slv_cycle *c, level *it)
{
    const coarsening how = choose_coarsening(c->system, it);
    if (how.lowest == 0 || slv_failure(c->system->rt))
        return it->scaled; /* which solves for one unknown */

    if (!it->z[0])
        add_corrections(c, it);
    level coarse = level_below(c, it, how.halves);
    const slv_transfer transfer = {
        it->metric.axes, coarse.metric.axes, {how.halves[0], how.halves[1], how.halves[2]}};
    if (it->coefficients)
        add_coefficients(c, it, &coarse, &transfer);

    const smoother by = smoother_for(how.lowest, it->number == 0 && c->system->levels == 1);
    slv_var *z = smooth_down(c, it, by);
    if (can_restrict_by_rows(c, it, how.halves))
        restrict_by_rows(c, it, z, by.damping, &coarse, transfer);
    else
        restrict_residual(c, it, z, by.damping, &coarse, transfer);
    slv_var *correction = add_level(c, &coarse);

    add_task(c, it,
             (slv_task_desc){.name = slv_name_of("prolong %d", it->number).text,
                             .kernel = &slv_prolong,
                             .uses = {slv_reads_new(correction, 0), slv_modifies(z)},
                             .region = slv_unknowns_of(it->metric.axes)});
    return smooth_up(c, it, by, z);
}

static level finest_level(const slv_cycle *c)
{
    level made = {.grid = c->system->grid,
                  .steps = {1, 1, 1},
                  .coefficients = c->op->rounded,
                  .scaled = c->scaled};
    made.metric = slv_metric_at(c->system, 0, made.steps);
    return made;
}

/* Refinement cannot leave out a weakly coupled axis, so the smoother has to make up for that. */
static double lowest_on_level(const slv_system *system, int depth)
{
    double weakest = HUGE_VAL;
    double total = 0;
    bool halves = true;
    for (int axis = 0; axis < system->dimensions; axis++) {
        const double spacing = slv_extent_on(system, depth, axis).spacing;
        const int ratio = slv_ratio_of(system, depth, axis);
        if (ratio > 1)
            weakest = fmin(weakest, 1 / (spacing * spacing));
        halves = halves && ratio <= 2;
        total += 1 / (spacing * spacing);
    }
    return fmin(weakest / total, 0.5) * (halves ? 1 : 1 - sqrt(0.5));
}

/* Gives the level before this one's residual: in the cells that it covers, and through the faces
 * of those beside it. */
static void restrict_to_level(const slv_cycle *c, const level *it, slv_var *z, float damping)
{
    const slv_sweep_weights weights = {.source = damping, .relax = damping, .residual = 1};
    slv_var *residual = add_sweep(c, it, slv_name_of("residual 0"), z, weights);
    slv_system_transfer(c->system, c->pass,
                        (slv_transfer_desc){"restrict",
                                            SLV_AVERAGE_DOWN,
                                            it->depth,
                                            {slv_reads_new(residual, 0)},
                                            .to = c->scaled});
    const slv_faces fluxes =
        slv_faces_named(c->system, slv_name_of("flux of correction %d", it->depth).text, SLV_FLOAT);
    const slv_flux_task task = {"flux",
                                &slv_correction_flux,
                                c->op->conductances,
                                fluxes,
                                {slv_reads_scalar(c->op->diagonal), SLV_CONSTANT_OF(damping)}};
    slv_fluxes_add(c->system, c->pass, it->depth, slv_reads_new(z, 0), &task);
    slv_reflux_add(c->system, c->pass, it->depth, fluxes, c->scaled, false);
}

/* The cycle from one level of the solution's grid down. Each is smoothed while the cells around it
 * stay as they are. `results` gets each level's correction, as from add_level. */
static void add_refined_level(const slv_cycle *c, level it, slv_var **results)
{
    const bool cycles = c->system->desc.method != SLV_CG;
    level coarse = it;
    coarse.depth--;
    results[it.depth] = c->scaled;
    if (c->system->levels > 1)
        add_with_operator(c, &it,
                          (slv_task_desc){.name = "scale", .uses = {slv_modifies(c->scaled)}},
                          (kernels){.varying = &slv_divide_by_diagonal});
    if (it.depth == 0 || !cycles) {
        if (cycles)
            results[0] = add_level(c, &it);
        else if (it.depth > 0)
            add_refined_level(c, coarse, results);
        return;
    }
    const smoother by = smoother_for(lowest_on_level(c->system, it.depth), false);
    slv_var *z = smooth_down(c, &it, by);
    restrict_to_level(c, &it, z, by.damping);
    add_refined_level(c, coarse, results);
    it.border = results[coarse.depth];
    slv_system_transfer(
        c->system, c->pass,
        (slv_transfer_desc){
            "prolong", SLV_ADD_COARSER, it.depth, {slv_reads_new(it.border, 0)}, .to = z});
    results[it.depth] = smooth_up(c, &it, by, z);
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
    level finest = finest_level(cycle);
    finest.depth = system->levels - 1;
    if (finest.depth > 0 && system->desc.method != SLV_CG)
        add_corrections(cycle, &finest);
    add_refined_level(cycle, finest, results);
    for (int depth = 0; depth < system->levels && results[depth]; depth++)
        add_direction(cycle, depth, results[depth]);
}

slv_scalar *slv_energy_add(const slv_cycle *cycle)
{
    const level finest = finest_level(cycle);
    slv_scalar *energy = slv_system_sum(cycle->system, "energy");
    add_with_operator(
        cycle, &finest,
        (slv_task_desc){.name = "energy",
                        .uses = {slv_reads_new(cycle->direction, 1), slv_reduces(energy)}},
        (kernels){&slv_energy_uniform, .varying = &slv_energy_varying});
    return energy;
}

/* What every random task computes: a hash of all that it may read, so that any wrong input changes
 * the result. Results are small whole numbers or quarters, whose sums are exact in any order. */
#ifndef TESTS_PROPERTY_FORMULA_H
#define TESTS_PROPERTY_FORMULA_H

#include <selvedge/detail/arguments.h>
#include <selvedge/scatter.h>
#include <string.h>

/* Left out of line, or the many kernels would take minutes to compile. */
#ifdef __CUDACC__
#define OUT_OF_LINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#define OUT_OF_LINE static __attribute__((noinline, unused))
#endif

enum {
    MOST_LEVELS = 4,
    TERMS = 3,  /* a sum, a minimum and a maximum */
    UPDATES = 3 /* that a point scatters */
};

/* What a point reads of one variable, on level 0. */
typedef struct reach {
    slv_box offsets;
    slv_box hub;      /* an offset may leave this along one axis only */
    slv_box readable; /* points, short of any wall that is never read */
    int cells[3];     /* of the variable's grid; 0 on axes that it lacks */
    bool across;      /* that is another grid than the task's */
    bool from_cells[3];
} reach;

/* A body tells its level by the cells along x. */
typedef struct hash_key {
    int salt;
    int cells;                  /* along x, on level 0 */
    int wraps[3];               /* its indices, before it hashes them */
    int levels[MOST_LEVELS][3]; /* their cells */
} hash_key;

typedef struct recipe {
    reach reaches[2];
    slv_box targets; /* the offsets that it scatters to */
    hash_key key;
} recipe;

SLV_FUNCTION slv_reduction reduction_of_term(int term)
{
    return (slv_reduction)(SLV_REDUCE_SUM + term);
}

SLV_FUNCTION uint64_t mix(uint64_t hash, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

SLV_FUNCTION int wrapped(int index, int period)
{
    return period ? (index % period + period) % period : index;
}

/* Of the level that has so many along x. */
SLV_FUNCTION int cells_along(const hash_key *key, int cells, int axis)
{
    int level = 0;
    while (level + 1 < MOST_LEVELS && key->levels[level][0] != cells)
        level++;
    return key->levels[level][axis];
}

OUT_OF_LINE uint64_t first_hash(const hash_key *key, int cells, double scalar, int i, int j, int k)
{
    const int at[3] = {i, j, k};
    uint64_t hash = mix(mix((uint64_t)key->salt, scalar), cells);
    for (int axis = 0; axis < 3; axis++)
        hash = mix(hash, wrapped(at[axis], key->wraps[axis] ? cells_along(key, cells, axis) : 0));
    return hash;
}

/* From 0 to count - 1. */
SLV_FUNCTION int choice_of(uint64_t hash, int which, int count)
{
    return (int)(mix(hash, which) >> 40) % count;
}

OUT_OF_LINE double value_of(uint64_t hash, int which, slv_type type)
{
    const int whole = choice_of(hash, which, 20001) - 10000;
    return type == SLV_INT ? whole : whole / 4.0;
}

SLV_FUNCTION double term_of(uint64_t hash, int term)
{
    return value_of(hash, -1 - term, SLV_DOUBLE);
}

SLV_FUNCTION int axes_outside(const slv_box *box, int i, int j, int k)
{
    return (i < box->lo[0] || i >= box->hi[0]) + (j < box->lo[1] || j >= box->hi[1]) +
           (k < box->lo[2] || k >= box->hi[2]);
}

/* An input's reach on a level with so many cells along x. It moves `at` to the anchor. */
OUT_OF_LINE reach reach_at(const recipe *given, int input, int cells, int at[3])
{
    reach r = given->reaches[input];
    for (int axis = 0; axis < 3 && r.cells[axis]; axis++) {
        const int own = cells_along(&given->key, cells, axis);
        const int finer = r.cells[axis] / own;
        if (!r.across) {
            r.readable.hi[axis] += own - r.cells[axis];
        } else if (finer == 0) {
            at[axis] /= own / r.cells[axis];
        } else {
            at[axis] *= finer;
            r.offsets.hi[axis] += r.from_cells[axis] ? finer - 1 : 0;
            r.hub.hi[axis] += r.from_cells[axis] ? finer - 1 : 0;
        }
    }
    return r;
}

typedef struct update {
    int at[3];
    int component;
    double term; /* small, so that sums of floats stay exact too */
} update;

SLV_FUNCTION update update_of(uint64_t hash, int which, const recipe *given, slv_type type,
                              int components, const int from[3])
{
    const slv_box *box = &given->targets;
    hash = mix(hash, which);
    update made = {{0, 0, 0},
                   choice_of(hash, 3, components),
                   (choice_of(hash, 4, 201) - 100) / (type == SLV_INT ? 1.0 : 4.0)};
    for (int axis = 0; axis < 3; axis++)
        made.at[axis] =
            from[axis] + box->lo[axis] + choice_of(hash, axis, box->hi[axis] - box->lo[axis]);
    return made;
}

OUT_OF_LINE void scatter_from(uint64_t hash, const recipe *given, slv_target target, slv_type type,
                              int components, int i, int j, int k)
{
    const int from[3] = {i, j, k};
    for (int n = 0; n < UPDATES; n++) {
        const update it = update_of(hash, n, given, type, components, from);
        slv_add_n(target, it.at[0], it.at[1], it.at[2], it.component, it.term);
    }
}

/* Particles stay at the centres of cells, so that rounding cannot move one to another cell. */
typedef struct particle_state {
    int cell[3];
    double charge;
    bool alive;
} particle_state;

/* A newborn lands anywhere, and so do some others. The rest take a step, maybe through a wall. */
OUT_OF_LINE particle_state particle_after(uint64_t hash, const slv_geometry *domain,
                                          const int *from)
{
    particle_state made = {{0, 0, 0}, value_of(hash, 0, SLV_DOUBLE), choice_of(hash, 1, 12) > 0};
    for (int axis = 0; axis < 3 && domain->cells[axis]; axis++)
        made.cell[axis] = from && choice_of(hash, 2, 4) > 0
                              ? from[axis] + choice_of(hash, 3 + axis, 3) - 1
                              : choice_of(hash, 3 + axis, domain->cells[axis]);
    return made;
}

SLV_FUNCTION double load(const void *data, slv_type type, int64_t at)
{
    return type == SLV_DOUBLE  ? ((const double *)data)[at]
           : type == SLV_FLOAT ? (double)((const float *)data)[at]
                               : (double)((const int *)data)[at];
}

SLV_FUNCTION void store(void *data, slv_type type, int64_t at, double value)
{
    if (type == SLV_DOUBLE)
        ((double *)data)[at] = value;
    else if (type == SLV_FLOAT)
        ((float *)data)[at] = (float)value;
    else
        ((int *)data)[at] = (int)value;
}

typedef struct operand {
    slv_view view; /* without data if the task has no such operand */
    slv_type type;
    int components;
    const slv_watch *watch; /* of a kernel's input under --check */
} operand;

/* The input's view has point (i, j, k) at its origin. */
OUT_OF_LINE uint64_t mix_around(uint64_t hash, operand input, const reach *r, int i, int j, int k)
{
    for (int dk = r->offsets.lo[2]; dk < r->offsets.hi[2]; dk++) {
        for (int dj = r->offsets.lo[1]; dj < r->offsets.hi[1]; dj++) {
            for (int di = r->offsets.lo[0]; di < r->offsets.hi[0]; di++) {
                if (axes_outside(&r->hub, di, dj, dk) > 1 ||
                    axes_outside(&r->readable, i + di, j + dj, k + dk))
                    continue;
                for (int c = 0; c < input.components; c++) {
                    const int64_t step =
                        slv_step_(slv_steps_in_(&input.view, 1), input.watch, di, dj, dk, c);
                    hash = mix(hash, load(input.view.data, input.type, input.view.origin + step));
                }
            }
        }
    }
    return hash;
}

/* What one call of a patch function does for one of its outputs. */
typedef struct patch_job {
    slv_box box;
    int patch[3];
    int cells; /* along x */
    operand inputs[2];
    operand per_patch;
    operand output;
    bool modifies;
    bool scatters;
    const struct recipe *recipe;
    const double *scalar;
    double *terms[TERMS]; /* NULL for those that it does not reduce */
} patch_job;

SLV_FUNCTION uint64_t run_job_at(const patch_job *job, int i, int j, int k)
{
    uint64_t hash = first_hash(&job->recipe->key, job->cells, *job->scalar, i, j, k);
    for (int n = 0; n < 2; n++) {
        operand input = job->inputs[n];
        int at[3] = {i, j, k};
        const reach r = reach_at(job->recipe, n, job->cells, at);
        input.view.origin = slv_offset(&input.view, at[0], at[1], at[2]);
        if (input.view.data)
            hash = mix_around(hash, input, &r, at[0], at[1], at[2]);
    }
    const slv_view *own = &job->per_patch.view;
    for (int c = 0; own->data && c < job->per_patch.components; c++)
        hash = mix(hash, load(own->data, job->per_patch.type,
                              slv_offset(own, job->patch[0], job->patch[1], job->patch[2]) +
                                  c * own->strides.component));
    const operand *out = &job->output;
    if (job->scatters)
        scatter_from(hash, job->recipe, slv_target_of(out->view), out->type, out->components, i, j,
                     k);
    for (int c = 0; c < out->components && !job->scatters; c++) {
        const int64_t at = slv_offset(&out->view, i, j, k) + c * out->view.strides.component;
        if (job->modifies)
            hash = mix(hash, load(out->view.data, out->type, at));
        store(out->view.data, out->type, at, value_of(hash, c, out->type));
    }
    return hash;
}

OUT_OF_LINE void run_part_of_job(const patch_job *job, int part, int parts, double totals[TERMS])
{
    const slv_box *box = &job->box;
    const int width = box->hi[0] - box->lo[0];
    const int height = box->hi[1] - box->lo[1];
    for (int term = 0; term < TERMS; term++)
        totals[term] = slv_identity(reduction_of_term(term));
    for (int n = part; n < width * height * (box->hi[2] - box->lo[2]); n += parts) {
        const uint64_t hash =
            run_job_at(job, box->lo[0] + n % width, box->lo[1] + n / width % height,
                       box->lo[2] + n / width / height);
        for (int term = 0; term < TERMS; term++)
            totals[term] = slv_merge(reduction_of_term(term), totals[term], term_of(hash, term));
    }
}

SLV_FUNCTION void add_to_terms(const patch_job *job, const double totals[TERMS])
{
    for (int term = 0; term < TERMS; term++)
        if (job->terms[term])
            *job->terms[term] = slv_merge(reduction_of_term(term), *job->terms[term], totals[term]);
}

SLV_FUNCTION void run_whole_job(const patch_job *job)
{
    double totals[TERMS];
    run_part_of_job(job, 0, 1, totals);
    add_to_terms(job, totals);
}

#endif

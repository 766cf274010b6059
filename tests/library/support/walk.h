/* Particles that jump at random on a lattice, so that integers can say where each must be. */
#ifndef TESTS_SUPPORT_WALK_H
#define TESTS_SUPPORT_WALK_H

#include <selvedge/selvedge.h>

#define WALK_LOWER (-1.0)
#define WALK_STEP 0x1p-6
#define WALK_STEPS_PER_CELL 16

typedef struct walk_rule {
    int reach;      /* of a jump along each axis, in steps */
    int death_odds; /* 0 for none */
    int extent[3];  /* in steps; 0 on an axis that the grid lacks */

    /* If `spoils`, particle 7 gets this x. */
    bool spoils;
    double spoilt;
} walk_rule;

/* From 0 up to `odds`. */
SLV_FUNCTION int walk_roll(double number, int age, int turn, int odds)
{
    uint64_t bits = ((uint64_t)number * 4096 + (uint64_t)(age * 4 + turn)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    return (int)((bits ^ bits >> 27) % (uint64_t)odds);
}

SLV_FUNCTION int walk_start(const walk_rule *rule, double number, int axis)
{
    return walk_roll(number, 0, axis, rule->extent[axis] + 1);
}

SLV_FUNCTION int walk_jump(const walk_rule *rule, double number, int age, int axis)
{
    return walk_roll(number, age, axis, 2 * rule->reach + 1) - rule->reach;
}

SLV_FUNCTION bool walk_survives(const walk_rule *rule, double number, int age)
{
    return !rule->death_odds || walk_roll(number, age, 3, rule->death_odds) > 0;
}

typedef struct walk_offset {
    int by[3];
} walk_offset;

SLV_BEGIN_C

/* Their uses are in the order of the comments. */
extern const slv_kernel walk_place;   /* number, constant rule, out position, out tag */
extern const slv_kernel walk_wander;  /* number, rule, inout position, inout age, out alive, sum */
extern const slv_kernel walk_sample;  /* in, constant offset, out, sum */
extern const slv_kernel walk_deposit; /* in, constant offset, scatter */

typedef struct walk {
    slv_runtime *rt;
    slv_grid *grid;
    walk_rule rule;
    slv_particles *walkers;
    slv_var *position;
    slv_var *number;
    slv_var *age;
    slv_var *tag;  /* 2 floats: the number and its negative */
    slv_var *seen; /* a double for tests to use */
    slv_scalar *births;
    slv_scalar *left;
    slv_graph *birth;
    slv_graph *step;
} walk;

/* The grid's bounds and the rule's extent are filled in. */
walk make_walk(slv_runtime *rt, slv_grid_desc grid, walk_rule rule, int count, bool may_escape);

typedef struct walker {
    int at[3]; /* in steps */
    bool died;
    bool escaped;
} walker;

/* What has become of one particle after some steps, worked out without the runtime. */
walker walker_after(const walk *of, int number, int steps);

/* All of a particle variable, which the caller frees. Collective. */
void *read_particles(slv_var *var);

/* Each particle is there once, or is counted as gone, as walker_after says. Collective. */
void assert_walk_is_right(const walk *of, int steps);

SLV_END_C

#endif

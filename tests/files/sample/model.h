/* A problem with every kind of state, and no code for files: variables of each type and centering,
 * a source that only `init` computes, a time step that depends on the one before, a parameter that
 * a callback changes, and an inner loop.
 *
 * version_1/ and version_2/ hold checkpoints of it, so what it declares and computes must not
 * change.
 */
#ifndef TESTS_FILES_SAMPLE_MODEL_H
#define TESTS_FILES_SAMPLE_MODEL_H

#include <selvedge/selvedge.h>

enum {
    HEAT,
    SOURCE,
    FLOW,
    AGE,
    POTENTIAL,
    FLUX,
    MODEL_VARS
};

typedef struct model {
    slv_runtime *rt;
    slv_grid *grid;
    slv_var *vars[MODEL_VARS];
    slv_scalar *gain;
    slv_scalar *peak;
    slv_graph *inner;
    slv_graph *step;
    slv_run_desc run; /* it lacks a limit */
} model;

void model_declare(model *made, slv_runtime *rt, const slv_grid_desc *grid);

/* With several levels, which follow a moving diamond unless `levels` has regions. The
 * potential then lies on the faces of the last axis, and decays once in a step. With one level, it
 * is the model above. */
void model_declare_on_levels(model *made, slv_runtime *rt, const slv_grid_desc *grid,
                             slv_adapt_desc levels);

/* Stands for the bits of all the variables, the time and the inner loop's passes. Collective. */
uint64_t model_digest(const model *of);

#endif

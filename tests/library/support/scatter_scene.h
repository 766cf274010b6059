/* A task that sprays updates over three targets, and the serial sum that it must equal. */
#ifndef TESTS_SUPPORT_SCATTER_SCENE_H
#define TESTS_SUPPORT_SCATTER_SCENE_H

#include "runtime/scatter/tuning.h"
#include "scatter_kernels.h"
#include "support/models.h"

typedef struct scene {
    slv_grid_desc grid;
    slv_centering source;
    slv_centering target;
    int ghosts[3];
    slv_region region;
    bool from_zero;
    bool by_function;
    bool any_box;
    bool moves; /* its patches, after each step */
    double resolution;
    int steps;
    spray how;
} scene;

scene random_scene(uint64_t seed);

/* Runs the scene, as the task "spray", and checks every sum. Returns the step's graph. */
slv_graph *play(slv_runtime *rt, scene it);

slv_runtime *start_with(slv_strategy strategy, const char *flags);

#endif

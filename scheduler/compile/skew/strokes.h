/* Works out how a sequence of steps can be run tile by tile, with no messages between them.
 *
 * Each step becomes a stroke. It runs `lag` points behind the front of a tile, so that what it
 * reads has been written and is not yet overwritten. It also covers a `margin` around the block, so
 * that later strokes find their ghosts. All of this is the same on every rank. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_STROKES_H
#define SLV_SCHEDULER_COMPILE_SKEW_STROKES_H

#include "scheduler/compile/step.h"

/* Beyond any index, yet safe to add to. */
#define SLV_FAR (3 << 29)

typedef struct slv_stroke {
    const slv_step *step;
    const slv_binding *walls; /* if set, the stroke only applies the walls for this read */
    int pass;
    int64_t points; /* that its step covers on the whole grid; 0 for walls */
    int lag[3];
    int margin[3];
} slv_stroke;

/* What the strokes do with one slot. */
typedef struct slv_track {
    slv_slot *slot;
    bool written;
    slv_boxes covered; /* by the steps that use it, on the whole grid */
    int64_t points;    /* in those */

    /* How far behind the front it is touched. */
    int least_lag[3];
    int most_lag[3];

    /* Ghosts that must be there at the start: those of the `needed` points, to this depth. */
    const slv_var *var;
    slv_boxes needed;
    int depth[3];
} slv_track;

typedef struct slv_skewing {
    slv_store *store;
    int passes;
    SLV_LIST(slv_stroke) strokes;
    SLV_LIST(slv_track) tracks;
    int lag[3];   /* the most of any stroke */
    int depth[3]; /* the farthest from the block that any stroke reaches */
} slv_skewing;

/* `passes` has the steps of each pass. They are kernels and copies, on one store. */
slv_skewing slv_skew(slv_compiler *c, const slv_steps *passes, int count);

/* The count of tracks if the slot has none. */
int slv_track_number(const slv_skewing *skewing, const slv_slot *slot);

/* The points that a task or a copy covers, on the whole grid. */
slv_boxes slv_points_of_step(slv_compiler *c, const slv_step *step);

/* The box with its images across periodic walls. */
slv_box slv_with_images(const slv_grid *grid, slv_box box);

#endif

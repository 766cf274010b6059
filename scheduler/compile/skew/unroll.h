/* Compiles a loop's leap: see leap.h. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_UNROLL_H
#define SLV_SCHEDULER_COMPILE_SKEW_UNROLL_H

#include "scheduler/compile/step.h"

/* Slots that trade memory after each pass. */
typedef struct slv_slot_pair {
    slv_slot *old_slot;
    slv_slot *new_slot;
} slv_slot_pair;

typedef SLV_LIST(slv_slot_pair) slv_slot_pairs;

/* Gives the loop that has just been emitted a leap, if that is allowed and pays. */
void slv_emit_leap(slv_compiler *c, slv_steps body, slv_slot_pairs versions);

#endif

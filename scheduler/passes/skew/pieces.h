/* Cuts stages into the boxes that one call can cover on this rank. */
#ifndef SLV_SCHEDULER_PASSES_SKEW_PIECES_H
#define SLV_SCHEDULER_PASSES_SKEW_PIECES_H

#include "scheduler/passes/skew/stages.h"

/* In an order in which they can run. This rank has one block. */
slv_stage_pieces slv_pieces_of(slv_compiler *c, const slv_skewing *skewing);

#endif

/* Sizes the tiles of a fused group, and gives its operands their places in a tile's scratch. */
#ifndef SLV_SCHEDULER_EMIT_SCRATCH_H
#define SLV_SCHEDULER_EMIT_SCRATCH_H

#include "scheduler/execute/group.h"
#include "scheduler/ir/compiler.h"

/* For tiles within so many cells. Returns the bytes that one needs. */
size_t slv_lay_out_scratch(slv_compiler *c, slv_group *group, slv_box cells, slv_space space);

#endif

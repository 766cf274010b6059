/* Lists of the points that an op covers on this rank, block by block. */
#ifndef SLV_SCHEDULER_IR_PARTS_H
#define SLV_SCHEDULER_IR_PARTS_H

#include "scheduler/ir/op.h"

/* All the points of a stagger that this rank owns, orphans included. */
slv_parts slv_own_parts(slv_compiler *c, const slv_grid *grid, unsigned stagger);

/* The same for a per-patch variable. */
slv_parts slv_patches_as_parts(slv_compiler *c, const slv_grid *grid);

/* One list, and then the other. */
slv_parts slv_both_parts(slv_compiler *c, slv_parts one, slv_parts other);

/* What they have in a box of the domain's points. */
slv_parts slv_parts_within(slv_compiler *c, slv_parts parts, slv_box points);

/* Adds a part for each box. */
void slv_add_parts(slv_compiler *c, slv_parts *parts, const slv_block *block, slv_boxes boxes);

/* The same storage under other indices, across periodic walls. */
slv_part slv_shifted_part(slv_compiler *c, slv_part part, const int shift[3]);

/* Gives orphans on a high periodic wall the indices of the low one. There is at least one part. */
slv_parts slv_parts_in_domain(slv_compiler *c, slv_parts parts, unsigned stagger);

#endif

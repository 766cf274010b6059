/* The compiler's passes, in their order. Each changes a tree of ops in place, and calls neither
 * another pass nor the emitter. */
#ifndef SLV_SCHEDULER_PASSES_PASSES_H
#define SLV_SCHEDULER_PASSES_PASSES_H

#include "scheduler/ir/op.h"

/* Gives the root the graph's tasks and loops, sorted by what they declare. */
void slv_order_tasks(slv_compiler *c, slv_op *root);

/* Chooses each task's device, and refuses what cannot run. */
void slv_check_tasks(slv_compiler *c, slv_op *root);

/* Repeats each task on an adapted grid for each of its levels. */
void slv_add_levels(slv_compiler *c, slv_op *root);

/* Replaces kernels by groups that run as one. */
void slv_fuse_kernels(slv_compiler *c, slv_op *root);

/* Binds variables to slots, and adds the copies that keep their meaning. */
void slv_assign_slots(slv_compiler *c, slv_op *root);

/* Adds the transfers between levels, and puts finer levels in loops of substeps. */
void slv_couple_levels(slv_compiler *c, slv_op *root);

/* Lets neighbouring ops, or several passes of a loop, share their tiles. */
void slv_skew_tiles(slv_compiler *c, slv_op *root);

/* Clears the ghosts of a scatter's targets before it, and adds them to their owners after. */
void slv_complete_scatters(slv_compiler *c, slv_op *root);

/* Adds the ops that change the number of particles on a rank. */
void slv_add_migrations(slv_compiler *c, slv_op *root);

/* Turns each collective task into packing, the collective itself, and unpacking. */
void slv_split_collectives(slv_compiler *c, slv_op *root);

/* Combines each reduction once all its terms are in, and before it is read. */
void slv_add_reductions(slv_compiler *c, slv_op *root);

/* Fills ghosts before they are read, in as few exchanges as can be. */
void slv_fill_ghosts(slv_compiler *c, slv_op *root);

/* Gives each copy its box pairs. */
void slv_lower_copies(slv_compiler *c, slv_op *root);

/* For --protect full: groups ops into regions that can be run again. */
void slv_form_regions(slv_compiler *c, slv_op *root);

#endif

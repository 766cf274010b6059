/** @file
 *  A rank's own part of a variable, without a copy, for other libraries to work on between steps.
 */
#ifndef SELVEDGE_BLOCKS_H
#define SELVEDGE_BLOCKS_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** What the program is going to do with the blocks. */
typedef struct slv_blocks_desc {
    bool writes; /**< it may change the values. Those of a variable that had none are 0 */
    bool on_gpu; /**< in the GPU's memory, and not in the host's */
} slv_blocks_desc;

/** A box of a variable's points that this rank stores in one piece. */
typedef struct slv_block_view {
    int level;             /**< of a refined grid; 0 is the grid itself */
    slv_box box;           /**< without ghosts. For particles, `hi[0]` is how many there are */
    slv_view view;         /**< for SLV_ELEMENT and SLV_COMPONENT, or for SLV_PARTICLE */
    slv_geometry geometry; /**< of the level's points, for slv_position */
} slv_block_view;

/** Gives this rank's blocks of a variable, coarsest level first, between runs or in a run's
 *  callback. It fills in at most `capacity`, and returns how many there are, which may be none.
 *  They last until the callback returns, or until the next collective call or slv_var_set_wall. By
 *  then the program's own work on the GPU must have ended. Any rank may call it alone. */
SLV_API int slv_var_blocks(slv_var *var, const slv_blocks_desc *desc, slv_block_view *blocks,
                           int capacity);

/** Completes what the ranks have written into blocks, as after a task that modifies the variable.
 *  Points on walls get their conditions, those under a finer level its mean, and particles go to
 *  their owners. Runs do this by themselves, so it is needed only before the program reads or
 *  measures such values. Collective. */
SLV_API slv_status slv_take_changes(slv_runtime *rt);

/** A claim on the memory of a block. */
typedef struct slv_hold slv_hold;

/** Keeps a block's memory allocated after the block has ceased to be valid, for languages whose
 *  arrays live as long as they please. If a GPU is in use, what is still held at slv_finish stays
 *  allocated until the process ends. NULL is a failure. */
SLV_API slv_hold *slv_var_hold(slv_var *var, const slv_block_view *block);

/** Ends a hold. Any thread may call it at any time, after slv_finish too. */
SLV_API void slv_hold_release(slv_hold *hold);

SLV_END_C

#endif

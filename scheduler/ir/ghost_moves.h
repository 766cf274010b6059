/* Makes the moves that fill a slot's ghosts: from their owners, or from a wall's condition. */
#ifndef SLV_SCHEDULER_IR_GHOST_MOVES_H
#define SLV_SCHEDULER_IR_GHOST_MOVES_H

#include "datawarehouse/wall.h"
#include "scheduler/ir/op.h"

/* All around each block, whatever the stencil's region. */
slv_move slv_ghosts_from_owners(slv_compiler *c, const slv_var *var, slv_slot *slot,
                                slv_stencil stencil);

/* Adds some of a layer's ghosts to one of the moves, or to a new one. `like` has the variable, its
 * slot, the phase and any inputs. */
void slv_add_wall_ghosts(slv_compiler *c, slv_moves *moves, slv_move like, slv_site site,
                         const slv_wall_layer *layer, slv_box ghosts);

#endif

/* Emits copies between buffers, and the wall kernels that stand in for some, in as few nodes as
 * their order allows. */
#ifndef SLV_SCHEDULER_COMPILE_MOVES_H
#define SLV_SCHEDULER_COMPILE_MOVES_H

#include "datawarehouse/wall.h"
#include "scheduler/compile/hazards.h"

typedef struct slv_move {
    const slv_block *block; /* that the box is in or beside; it decides the worker */
    slv_box box;            /* in `to` */
    int to_source[3];
    slv_buffer *to;
    slv_buffer *from; /* NULL for a fill */
    slv_space to_space;
    slv_space from_space;

    slv_copy_kind kind;
    double scale;
    double shift;
    slv_mishap *mishap;

    /* In place of a copy. */
    const slv_wall_desc *wall;
    const slv_var *var;
} slv_move;

typedef SLV_LIST(slv_move) slv_moves;

/* Has a move within one array fill its box as a layer of the variable's wall. */
slv_move slv_as_wall(slv_move move, const slv_var *var, const slv_wall_layer *layer);

/* Skips a move with an empty box. */
void slv_add_move(slv_compiler *c, slv_moves *moves, slv_move move);

/* A move may read what an earlier one wrote, unless it is an addition. Only additions write the
 * same point. */
void slv_emit_moves(slv_compiler *c, slv_moves moves);

/* Makes a node the sweep of a wall kernel. The sweep needs only its pieces. */
void slv_begin_wall_sweep(slv_compiler *c, slv_node *node, const slv_var *var,
                          const slv_wall_desc *wall, slv_sweep sweep);

/* The first view has yet to be moved to the mirror images. */
slv_view *slv_bind_wall_views(slv_compiler *c, slv_node *node, const slv_wall_desc *wall,
                              slv_buffer *to, slv_buffer *from);

/* What a node needs to make one move: as a copy, or by its wall's kernel. */
void slv_bind_copy(slv_compiler *c, slv_node *node, slv_copy *copy, const slv_move *move);
slv_piece slv_bind_wall_piece(slv_compiler *c, slv_node *node, const slv_move *move);

#endif

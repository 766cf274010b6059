/* Cuts strokes into the boxes that one call can cover on this rank. */
#ifndef SLV_SCHEDULER_COMPILE_SKEW_PIECES_H
#define SLV_SCHEDULER_COMPILE_SKEW_PIECES_H

#include "datawarehouse/wall.h"
#include "scheduler/compile/skew/strokes.h"

typedef struct slv_stroke_piece {
    const slv_stroke *stroke;
    slv_box box;     /* in the arrays */
    int to_index[3]; /* from an image across periodic walls to the points that it stands for */
    int to_place[3]; /* from ghosts beyond a wall to their mirror images, whose tiles fill them */
    bool own;        /* only the block's own points count in reductions */
    slv_wall_layer layer;
} slv_stroke_piece;

typedef SLV_LIST(slv_stroke_piece) slv_stroke_pieces;

/* In an order in which they can run. The store has one block. */
slv_stroke_pieces slv_pieces_of(slv_compiler *c, const slv_skewing *skewing);

#endif

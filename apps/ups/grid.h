/* The Grid block. */
#ifndef APPS_UPS_GRID_H
#define APPS_UPS_GRID_H

#include "ups/tree.h"

SLV_BEGIN_C

void ups_read_level(const ups_node *level, ups_problem *problem);

/* The slv_side of a <Face>, or SLV_EVERY_WALL if it is refused. */
int ups_read_side(const ups_node *face);

/* Poisson's walls. It needs to know from the level which axes are periodic. */
void ups_read_walls(const ups_node *grid, ups_problem *problem);

SLV_END_C

#endif

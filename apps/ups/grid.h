/* The Grid block. */
#ifndef APPS_UPS_GRID_H
#define APPS_UPS_GRID_H

#include "ups/tree.h"

SLV_BEGIN_C

void ups_read_level(const ups_node *level, ups_problem *problem);

/* Gives each side its <Face> of a <BoundaryConditions>, or NULL. A second one is refused. */
void ups_find_faces(const ups_node *conditions, const ups_node *faces[SLV_EVERY_WALL]);

/* Poisson's walls. It needs to know from the level which axes are periodic. */
void ups_read_walls(const ups_node *grid, ups_problem *problem);

SLV_END_C

#endif

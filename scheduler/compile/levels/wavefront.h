/* Orders a level's nodes for the cache. In program order each task would stream the whole level
 * through memory, and so would each filling of ghosts. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_WAVEFRONT_H
#define SLV_SCHEDULER_COMPILE_LEVELS_WAVEFRONT_H

#include "datawarehouse/refinement/mosaic.h"
#include "scheduler/compile/compiler.h"

/* The worker that a chunk belongs to, and how far through the level it lies. */
int slv_home_of_chunk(const slv_mosaic *mosaic, int chunk);
float slv_position_of_chunk(const slv_mosaic *mosaic, int chunk);

/* Moves each node of the plan being emitted up to the last chunk that it needs, so that the tasks
 * follow each other through the level. Chores keep their order. */
void slv_order_as_wavefront(slv_compiler *c);

#endif

/* Writes what is special to a group with producers and consumers.
 *
 * A thread block marches along the last axis with one tile. Its producers evaluate the first
 * members on a plane of the tile and its margins, and put the results into a ring of planes in
 * shared memory. Meanwhile its consumers, a set of warps for each branch, work on the planes
 * before. All of its threads are producers for the first planes. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_RING_H
#define SLV_SCHEDULER_EMIT_SOURCE_RING_H

#include "scheduler/emit/source/writer.h"

/* The member whose result the ring holds of an operand, or -1. */
int slv_last_producer_of(const slv_group *group, int operand);

/* An operand's element in the ring. */
const char *slv_ring_element(slv_writer *w, int operand, const int offset[3], int component);

/* These put the loops around a thread's work at one point. */
void slv_frame_producers(slv_writer *w, const char *body);
void slv_frame_consumers(slv_writer *w, const char *body);

/* Declares `starts` for `branch`, which is one of `count` from `first` on. Each of those has
 * `length` in `all`. */
void slv_declare_starts(slv_writer *w, const int *all, int length, int first, int count);

#endif

/* Writes how a member gets its inputs: from arrays, from earlier members, or from other threads. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_READS_H
#define SLV_SCHEDULER_EMIT_SOURCE_READS_H

#include "scheduler/emit/source/writer.h"

/* A thread of several rows loads each value of its own columns once, a plane before it needs it. */
typedef enum slv_column_step {
    SLV_DECLARE_COLUMNS,
    SLV_LOAD_COLUMNS, /* for the first plane */
    SLV_LOAD_AHEAD,
    SLV_SHIFT_COLUMNS
} slv_column_step;

void slv_carry_columns(slv_writer *w, slv_column_step step);

/* Asks for what a thread will load first, so many planes further along the grid's last axis. */
void slv_prefetch_inputs(slv_writer *w, int planes);

/* Producers begin with the arrays that the ring holds as they are. */
void slv_copy_into_ring(slv_writer *w);

/* These take the offset at which the member is evaluated. */

void slv_load_inputs(slv_writer *w, const slv_member *member, const int at[3]);

/* In a march, hands what it reads to the other threads, for all rows. Every thread must run this.
 */
void slv_share_inputs(slv_writer *w, const slv_member *member, const int at[3]);

/* A component of an input at the member's own point. */
const char *slv_input_at_point(slv_writer *w, const slv_member *member, int use, const int at[3],
                               int component);

/* Fills a local array with what a use reads, and applies any walls. Returns the body's argument. */
const char *slv_gather_input(slv_writer *w, const slv_member *member, int use, const int at[3],
                             bool has_walls);

#endif

/* Writes the calls of one member of a group, and the stores of its results. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_MEMBERS_H
#define SLV_SCHEDULER_EMIT_SOURCE_MEMBERS_H

#include "scheduler/emit/source/writer.h"

void slv_write_member(slv_writer *w, int number);

/* Writes the stores that have been put off. */
void slv_write_stores(slv_writer *w);

#endif

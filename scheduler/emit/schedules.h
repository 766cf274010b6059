/* Sorts a transfer's pairs into the tables that copies take. Every variable that makes the
 * transfer shares them. */
#ifndef SLV_SCHEDULER_EMIT_SCHEDULES_H
#define SLV_SCHEDULER_EMIT_SCHEDULES_H

#include "scheduler/emit/chunks.h"

/* For the GPU, once a table has been listed in its memory. */
typedef struct slv_table_listing {
    slv_copy_listing listing;
    size_t offsets[2]; /* of the listing's two arrays, among the program's constants */
} slv_table_listing;

/* The boxes of one copy. */
typedef struct slv_table {
    slv_copy_box *boxes;
    int count;
    int chunk;
    slv_footprint written;
    slv_footprint read;
    slv_table_listing listings[2]; /* by slv_goes_by_parents */
} slv_table;

typedef SLV_LIST(slv_table) slv_tables;

/* The pairs that have the same two arrays, or one array and one message. */
typedef struct slv_bundle {
    const slv_block *to; /* one of their blocks; NULL for a message */
    const slv_block *from;
    int peer; /* in the schedule's list */
    int64_t points;
    SLV_LIST(const slv_box_pair *) pairs;
    slv_tables tables[2]; /* as one, and by chunk */
} slv_bundle;

/* A message holds the points that are written, one pair after another. So the sender resamples. */
typedef struct slv_peer {
    int rank;
    int64_t points;
} slv_peer;

typedef struct slv_schedule {
    SLV_LIST(slv_bundle) bundles;
    SLV_LIST(slv_peer) peers[2]; /* by slv_direction */
} slv_schedule;

slv_schedule *slv_schedule_of(slv_emitter *e, slv_transfer *transfer);

slv_tables slv_tables_of(slv_emitter *e, const slv_move *move, slv_bundle *bundle, slv_space space,
                         bool by_chunk);

/* A box of a pair, as a copy takes it. `finer` is the transfer's. */
void slv_set_copy_box(slv_copy_box *made, const slv_box_pair *pair, const slv_box *box,
                      const int finer[3]);

/* Has a copy on the GPU find its table there. */
void slv_list_table(slv_emitter *e, slv_node *node, slv_copy *copy, slv_table *table);

#endif

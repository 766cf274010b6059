/* The host's side of detail/guard.h. A tile is computed into scratch memory, so its inputs are
 * intact until it has been verified. */
#ifndef SLV_RUNTIME_GUARD_TURNS_H
#define SLV_RUNTIME_GUARD_TURNS_H

#include "runtime/device/device.h"

#include <selvedge/detail/guard.h>
#include <selvedge/task.h>

/* One thread's way through the tiles of a node. */
typedef struct slv_turns {
    const slv_guard *guard;
    char *scratch;

    /* If given, the twin's first turns are another thread's, which leaves a signature per tile. */
    uint64_t *signatures;
    bool is_twin;
    const struct slv_placement *placement;
    int worker;

    int64_t points_done;
    unsigned long long counts[SLV_COUNTS];
} slv_turns;

static inline int slv_twin_of(int worker, int workers)
{
    return (worker + 1) % workers;
}

typedef struct slv_result {
    slv_view scratch;
    slv_view home; /* it has no data if these are terms */
    slv_box box;
    slv_type type;
    int components;
    int64_t values; /* of a component, which faults may strike */
    bool modifies;
} slv_result;

typedef struct slv_tile {
    int64_t points;
    size_t scratch_used;
    int result_count;
    slv_result *results;

    /* Fills the results. False ends the tile. */
    bool (*compute)(void *context, const struct slv_tile *tile);
    void *context;
} slv_tile;

/* Empties the tile, without the cost of clearing it. */
void slv_tile_begin(slv_tile *tile, int64_t points);

/* The scratch memory that a result of this size takes. */
size_t slv_scratch_for(size_t bytes);

/* Adds a result, and returns the view that takes the place of the variable's. */
slv_view slv_tile_output(slv_tile *tile, const slv_turns *turns, slv_view view, slv_box box,
                         slv_type type, int components, bool modifies);

/* The terms come first in that many bytes, all of which are signed. */
double *slv_tile_terms(slv_tile *tile, const slv_turns *turns, int count, size_t bytes);

/* These copy the values that the tile starts from, and its results. `device` may be NULL. */
void slv_load_tile(const slv_tile *tile, slv_device *device);
void slv_store_tile(const slv_tile *tile, slv_device *device);

/* Computes the tile as often as the guard asks. True if its results are to be stored. */
bool slv_take_turns(slv_turns *turns, const slv_tile *tile);

/* Hands in the counts. */
void slv_turns_end(const slv_turns *turns);

#endif

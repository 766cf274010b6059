/* A call of a kernel's loop, or a copy, on one box of a group's tile.
 *
 * A tile with a front lists its calls, and then makes a slice of each at every place of the front.
 * Slices are small, so a call holds all that it needs. Any other tile makes a call as it finds it.
 */
#ifndef SLV_SCHEDULER_EXECUTE_TILE_CALL_H
#define SLV_SCHEDULER_EXECUTE_TILE_CALL_H

#include "runtime/device/copy.h"
#include "scheduler/execute/group_tile.h"

/* An argument that is reduced. */
typedef struct slv_tile_term {
    int arg;
    slv_reduction reduction;
    double *partial; /* NULL if its terms do not count */
} slv_tile_term;

typedef struct slv_tile_call {
    const slv_callee *callee; /* NULL for a copy */
    slv_piece piece;          /* a copy has only the box */
    union {
        struct {
            slv_sweep sweep;
            void (*loop)(const slv_sweep *sweep);
            SLV_LIST(slv_tile_term) terms;
        };
        struct {
            slv_copy copy;
            slv_copy_box copied;
        };
    };

    /* In a list. */
    struct slv_tile_call *next;
    const slv_member *member;
    int delay; /* a point is due when the front is this far past its index */
} slv_tile_call;

/* It grows in a worker's scratch memory. */
typedef struct slv_tile_calls {
    slv_tile_call **end;
    char *room;
    const slv_member *member; /* whose calls are being listed */
    int delay;                /* and that one's */
} slv_tile_calls;

/* What a listed call takes at most. */
size_t slv_tile_call_bytes(int args);

/* Lists it if the tile has a list, or else makes it. False after a recorded failure. */
bool slv_submit_call(const slv_group_tile *tile, slv_tile_call *call);

/* Points a listed call at the scratch once more, after the front has moved on by so many planes,
 * and the kept planes have been shifted back by so many. */
void slv_follow_scratch(const slv_group_tile *tile, slv_tile_call *call, int moved, int shifted);

/* Makes a listed call for the indices from `first` to before `end` along an axis. */
bool slv_make_slice(const slv_group_tile *tile, const slv_tile_call *call, int axis, int first,
                    int end);

#endif

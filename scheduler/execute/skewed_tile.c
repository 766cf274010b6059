#include "scheduler/execute/skewed_tile.h"

#include "datawarehouse/variable.h"
#include "runtime/runtime.h"
#include "scheduler/execute/check.h"

static void clear_results(const slv_skewed_node *tile)
{
    SLV_FOR_EACH (each, tile->results) {
        const slv_tile_result *result = *each;
        if (result->scalar->binned)
            *(slv_binned *)result->partial = (slv_binned){0};
        else
            *result->partial = slv_identity(result->scalar->reduction);
    }
}

/* False after a recorded failure. */
static bool sweep_slice(slv_visit *visit, slv_box slice, int axis)
{
    slv_piece piece = visit->piece;
    slv_sweep sweep = visit->sweep;
    piece.box = slice;
    sweep.pieces = &piece;
    if (slv_check_is_near(&visit->sampler) &&
        !slv_check_sweep(&visit->sampler, &sweep, slice.hi[axis] == visit->piece.box.hi[axis]))
        return false;
    visit->kernel->cpu(&sweep);
    for (int n = 0; visit->results && n < visit->kernel->arg_count; n++) {
        const slv_tile_result *result = visit->results[n];
        if (result && result->scalar->binned)
            slv_binned_merge((slv_binned *)result->partial, *(slv_binned *)piece.views[n].data);
        else if (result)
            *result->partial = slv_merge(result->scalar->reduction, *result->partial,
                                         *(double *)piece.views[n].data);
    }
    return true;
}

static void copy_slice(const slv_visit *visit, slv_box slice, int axis)
{
    slv_copy copy = *visit->copy;
    slv_copy_box box = *copy.boxes;
    const int skipped = slice.lo[axis] - visit->piece.box.lo[axis];
    box.to.first += skipped * slv_stride_along(box.to.row, box.to.plane, axis);
    box.from.first += skipped * slv_stride_along(box.from.row, box.from.plane, axis);
    box.extent[axis] = slv_box_length(slice, axis);
    copy.boxes = &box;
    slv_copy_on_host(&copy);
}

/* The tile is charged as a whole when it ends. This moves the time of its stages to their own
 * accounts, and reads the clock only when the account changes. */
typedef struct stopwatch {
    slv_amounts *whole;
    slv_amounts *running;
    double since;
} stopwatch;

static void switch_to(stopwatch *watch, slv_amounts *next)
{
    if (next == watch->running)
        return;
    const double now = slv_seconds();
    if (watch->running) {
        watch->running->seconds += now - watch->since;
        watch->whole->seconds -= now - watch->since;
    }
    watch->running = next;
    watch->since = now;
}

static void count_work(const slv_skewed_node *tile, int visits, int worker)
{
    for (int n = 0; n < visits; n++) {
        const slv_visit *visit = tile->visits.items[n];
        visit->account->timelines[worker].calls++;
        visit->account->timelines[worker].bytes += visit->bytes_used;
    }
}

static void run(slv_node *node, slv_job job)
{
    const slv_skewed_node *tile = (slv_skewed_node *)node;
    slv_ledger *ledger = job.plan->rt->ledger;
    const int worker = job.worker;
    const int axis = tile->axis;
    int visits = tile->visits.count;
    while (tile->passes && visits > 0 && tile->visits.items[visits - 1]->pass >= *tile->passes)
        visits--;
    stopwatch watch = {.whole = ledger ? &node->label->account->timelines[worker] : NULL};
    clear_results(tile);
    for (int front = tile->first_front; front < tile->end_front; front += tile->thickness) {
        for (int n = 0; n < visits; n++) {
            slv_visit *visit = tile->visits.items[n];
            slv_box slice = visit->piece.box;
            slice.lo[axis] = slv_max(slice.lo[axis], front - visit->delay);
            slice.hi[axis] = slv_min(slice.hi[axis], front - visit->delay + tile->thickness);
            if (slice.lo[axis] >= slice.hi[axis])
                continue;
            if (ledger)
                switch_to(&watch, &visit->account->timelines[worker]);
            if (!visit->kernel)
                copy_slice(visit, slice, axis);
            else if (!sweep_slice(visit, slice, axis))
                return;
        }
    }
    if (ledger) {
        switch_to(&watch, NULL);
        count_work(tile, visits, worker);
    }
}

const slv_node_kind slv_skewed_node_kind = {sizeof(slv_skewed_node), .is_body = true, .run = run};

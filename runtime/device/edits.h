/* What changes a program's entries between the sections of a pass: substeps, the totals over them,
 * and the two ends of an inner loop. The GPU runs the same code as the host. */
#ifndef SLV_RUNTIME_DEVICE_EDITS_H
#define SLV_RUNTIME_DEVICE_EDITS_H

#include "runtime/device/clock.h"

#include <selvedge/detail/sweep.h>

/* The entries that describe a step, from the first. */
enum {
    SLV_STEP_TIME,
    SLV_STEP_DT,
    SLV_STEP_NUMBER, /* within the step of the coarser level */
    SLV_STEP_ENTRIES
};

enum {
    SLV_MOST_EDITS = 32
};

typedef enum slv_edit_kind {
    SLV_EDIT_COPY,
    SLV_EDIT_CLEAR, /* to the identity of the reduction */
    SLV_EDIT_MERGE,
    SLV_EDIT_DIVIDE, /* a step becomes part `number` of another, which is cut into `count` */

    /* The rest need the clock of the loop whose pass this is. */
    SLV_EDIT_MARK,  /* its position becomes `count` */
    SLV_EDIT_ENTER, /* an inner loop, which pauses after `count` passes */
    SLV_EDIT_LEAVE, /* the same; the pass goes on only if that has ended */
    SLV_EDIT_YIELD, /* the same; the pass halts for the host in any case */
    SLV_EDIT_TICK
} slv_edit_kind;

typedef struct slv_edit {
    slv_edit_kind kind;
    int to, from; /* entries; an inner loop's clock is at `to` */
    slv_reduction reduction;
    int64_t number, count;
} slv_edit;

typedef struct slv_edits {
    double *entries;
    int clock_entry;
    int count;
    slv_edit items[SLV_MOST_EDITS];
} slv_edits;

SLV_FUNCTION void slv_leave_inner_loop(slv_clock *clock, const slv_clock *inner, slv_edit it)
{
    if (slv_clock_has_failed(inner)) {
        clock->halted = SLV_HALT_INNER_FAILED;
    } else if (inner->halted == SLV_HALT_PAUSED || it.kind == SLV_EDIT_YIELD) {
        clock->halted = SLV_HALT_INNER_PAUSED;
        clock->paused_entry = it.to;
    }
}

SLV_FUNCTION void slv_apply_edit(slv_clock *clock, double *entries, slv_edit it)
{
    double *to = &entries[it.to];
    const double *from = &entries[it.from];
    switch (it.kind) {
    case SLV_EDIT_COPY:
        *to = *from;
        break;
    case SLV_EDIT_CLEAR:
        *to = slv_identity(it.reduction);
        break;
    case SLV_EDIT_MERGE:
        *to = slv_merge(it.reduction, *to, *from);
        break;
    case SLV_EDIT_DIVIDE:
        to[SLV_STEP_DT] = from[SLV_STEP_DT] / (double)it.count;
        to[SLV_STEP_TIME] = from[SLV_STEP_TIME] + (double)it.number * to[SLV_STEP_DT];
        to[SLV_STEP_NUMBER] = (double)it.number;
        break;
    case SLV_EDIT_MARK:
        clock->position = it.count;
        break;
    case SLV_EDIT_ENTER:
        slv_clock_start((slv_clock *)to, entries, it.count);
        break;
    case SLV_EDIT_LEAVE:
    case SLV_EDIT_YIELD:
        slv_leave_inner_loop(clock, (slv_clock *)to, it);
        break;
    case SLV_EDIT_TICK:
        slv_clock_tick(clock, entries);
        break;
    }
}

/* Like all queued work, they do nothing once the clock has halted. */
SLV_FUNCTION void slv_apply_edits(const slv_edits *all)
{
    slv_clock *clock = (slv_clock *)&all->entries[all->clock_entry];
    for (int n = 0; n < all->count && !clock->halted; n++)
        slv_apply_edit(clock, all->entries, all->items[n]);
}

#endif

/* Enqueues the passes of a resident loop that has several sections: plans, substeps, and inner
 * loops that no recording can hold.
 *
 * Such an inner loop gets as many passes as it is guessed to need, and those after its end are
 * halted. If it needs more, the clock of the loop around it halts, and with it all that is queued,
 * on every rank alike. The host then ends the inner loop, and goes on from there.
 *
 * A position counts the things that are done one after another, from the start of the first pass.
 */
#ifndef SLV_SCHEDULER_EXECUTE_SECTIONS_H
#define SLV_SCHEDULER_EXECUTE_SECTIONS_H

#include "scheduler/execute/program.h"

/* From a position on, to the end of so many passes, or to an inner loop that is left to the host.
 * Returns the position at which it stopped. The arrays have traded memory up to there. */
int64_t slv_enqueue_sections(slv_program *program, const slv_loop *loop, int64_t first,
                             int64_t passes);

/* The first position that the device has not reached, by the loop's halted clock. */
int64_t slv_position_after_halt(const slv_clock *clock);

/* Takes back the trades of memory between two positions. */
void slv_take_back_swaps(slv_program *program, const slv_loop *loop, int64_t first, int64_t end);

/* The most passes to enqueue at once, given that a wrong guess wastes those behind it. */
double slv_passes_to_risk(const slv_loop *loop);

/* Learns from an inner loop's clock, after it has run in so many passes of the outer one. */
void slv_revise_guess(slv_loop *inner, const slv_clock *clock, int64_t outer_passes);

#endif

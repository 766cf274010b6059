#include "scheduler/execute/sections.h"

#include "runtime/comm/links.h"
#include "scheduler/execute/executor.h"
#include "scheduler/execute/offload.h"
#include "scheduler/execute/substeps.h"
#include "scheduler/execute/timing.h"

/* The host stays with an inner loop that takes longer, to hear of failures. */
#define LONGEST_GUESS_SECONDS 1.0

/* A halted pass costs nearly as much as a real one. With these, wrong guesses and margins each
 * waste about 3% of the time. */
enum {
    RIGHT_GUESSES_FOR_A_PASS = 16,
    PASSES_FOR_A_SPARE_ONE = 32,
    PASSES_TO_FORGET = 256
};

typedef struct walk {
    int64_t next, first, end; /* positions */
    bool only_swaps;
} walk;

/* Takes one position, and says whether that is among those to be done. */
static bool is_due(walk *w)
{
    const int64_t position = w->next++;
    return position >= w->first && position < w->end;
}

static bool enqueues(walk *w)
{
    return is_due(w) && !w->only_swaps;
}

static void mark(const walk *w, slv_substep step)
{
    slv_edit_entries(step, (slv_edit){SLV_EDIT_MARK, .count = w->next - 1});
}

/* The device may skip the plan, so what that would overwrite must be valid there too. */
static void take_over_arrays(const slv_plan *plan)
{
    slv_enter_plan(plan);
    SLV_FOR_EACH (residence, plan->residences)
        if (residence->after)
            slv_array_bring(plan->rt, residence->array, SLV_GPU);
    slv_leave_plan(plan);
}

/* A segment has room for the times of one run. */
static void charge(slv_runtime *rt, const slv_segment *segment)
{
    slv_end_launches(rt->ledger);
    slv_wait_for_launches(rt);
    const double busy = slv_failure(rt) ? 0 : slv_charge_segment(rt->ledger, segment);
    if (rt->ledger)
        rt->ledger->critical_path += busy;
    slv_begin_launches(rt->ledger);
}

static void enqueue_plan(const walk *w, slv_substep step, const slv_plan *plan)
{
    slv_runtime *rt = plan->rt;
    take_over_arrays(plan);
    mark(w, step);
    slv_enqueue_edits(rt, step.edits);
    slv_launch_segment(rt, plan->segments.items[0]);
    slv_links_attend(rt);
    if (slv_times_device(rt))
        charge(rt, plan->segments.items[0]);
    slv_add_to_totals(step, plan);
}

/* Below 0 if the loop is left to the host. Each fact here is the same on every rank. */
static int64_t guess_passes(const slv_runtime *rt, const slv_loop *inner)
{
    const double most =
        inner->repeat->max_passes > 0 ? (double)inner->repeat->max_passes : HUGE_VAL;
    const double passes =
        fmin(round(inner->guess) + floor(inner->guess / PASSES_FOR_A_SPARE_ONE), most);
    return inner->has_guess && inner->haltable && !slv_times_device(rt) &&
                   passes * inner->pass_seconds <= LONGEST_GUESS_SECONDS
               ? (int64_t)passes
               : -1;
}

static void enqueue_inner_loop(walk *w, slv_substep step, const slv_loop *outer,
                               const slv_loop *inner)
{
    slv_runtime *rt = step.program->rt;
    const int64_t passes = guess_passes(rt, inner);
    const bool yields = passes < 0 || (inner->repeat->until && !outer->haltable);
    mark(w, step);
    slv_edit_entries(
        step, (slv_edit){SLV_EDIT_ENTER, inner->clock_entry, .count = passes < 0 ? 0 : passes});
    if (passes > 0) {
        take_over_arrays(inner->sections.items->plan);
        slv_enqueue_edits(rt, step.edits);
        slv_launch_batch(rt, (slv_batch){inner, passes, .certain = !inner->repeat->until});
    }
    slv_edit_entries(
        step, (slv_edit){yields ? SLV_EDIT_YIELD : SLV_EDIT_LEAVE, .to = inner->clock_entry});
    w->end = yields ? w->next : w->end;
}

static void walk_sections(walk *w, slv_substep step, const slv_loop *outer, const slv_loop *loop);

static void walk_substeps(walk *w, slv_substep step, const slv_loop *outer, const slv_loop *loop)
{
    for (int n = 0; n < loop->substeps; n++) {
        if (enqueues(w))
            slv_enter_part(step, n, loop->substeps);
        walk_sections(w, slv_part_of_step(step, n, loop->substeps), outer, loop);
        if (is_due(w))
            slv_swap_versions(loop);
    }
    if (enqueues(w))
        slv_return_to(step);
}

/* `outer` is the loop whose clock halts them. */
static void walk_sections(walk *w, slv_substep step, const slv_loop *outer, const slv_loop *loop)
{
    SLV_FOR_EACH (section, loop->sections) {
        if (section->loop && section->loop->substeps)
            walk_substeps(w, step, outer, section->loop);
        else if (!enqueues(w))
            continue;
        else if (section->loop)
            enqueue_inner_loop(w, step, outer, section->loop);
        else
            enqueue_plan(w, step, section->plan);
    }
}

/* Returns whether its end was among the positions to be done. */
static bool walk_pass(walk *w, slv_substep step, const slv_loop *loop)
{
    if (enqueues(w))
        slv_begin_step(step, loop);
    walk_sections(w, step, loop, loop);
    if (enqueues(w)) {
        mark(w, step);
        slv_end_step(step, loop);
        slv_edit_entries(step, (slv_edit){.kind = SLV_EDIT_TICK});
    }
    const bool ends = is_due(w);
    if (ends)
        slv_swap_versions(loop);
    return ends;
}

int64_t slv_enqueue_sections(slv_program *program, const slv_loop *loop, int64_t first,
                             int64_t passes)
{
    slv_edits edits = {program->entries.memory[SLV_GPU].data, .clock_entry = loop->clock_entry};
    walk w = {.first = first, .end = INT64_MAX};
    while (passes > 0 && w.next < w.end)
        passes -= walk_pass(&w, (slv_substep){program, .edits = &edits}, loop);
    slv_enqueue_edits(program->rt, &edits);
    return w.next < w.end ? w.next : w.end;
}

/* A pass that counts is followed by its trade of memory. */
int64_t slv_position_after_halt(const slv_clock *clock)
{
    return clock->position + (slv_pass_is_unfinished(clock) ? 1 : 2);
}

/* No array is in two trades, so making one again takes it back, in any order. */
void slv_take_back_swaps(slv_program *program, const slv_loop *loop, int64_t first, int64_t end)
{
    for (walk w = {.first = first, .end = end, .only_swaps = true}; first < end && w.next < end;)
        walk_pass(&w, (slv_substep){.program = program}, loop);
}

double slv_passes_to_risk(const slv_loop *loop)
{
    SLV_FOR_EACH (inner, loop->nested)
        if ((*inner)->is_section && ((*inner)->repeat->until || !(*inner)->has_guess))
            return 1 + (double)loop->right_guesses / RIGHT_GUESSES_FOR_A_PASS;
    return HUGE_VAL;
}

/* The guess is the most that a recent run needed. It sinks slowly, unless it is far too high. */
void slv_revise_guess(slv_loop *inner, const slv_clock *clock, int64_t outer_passes)
{
    const double most = fmax((double)clock->most_passes, (double)clock->passes);
    const double sunk = inner->guess - (inner->guess + 4) * (double)outer_passes / PASSES_TO_FORGET;
    inner->guess = fmax(most, fmin(sunk, 1.25 * most + 1));
    inner->has_guess = true;
}

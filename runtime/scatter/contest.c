#include "runtime/scatter/contest.h"

#include <math.h>

/* In each round of a trial, every strategy that is left has one pass. After a round, those that are
 * this many times slower than the best drop out. Round 0 is the opening. */
static const double margins[] = {HUGE_VAL, 1.5, 1.25, 1.1, 1};

#define COSTLY_MERGING 0.1

enum {
    OPENING_PASSES = 12,
    ROUNDS = sizeof margins / sizeof *margins,

    /* A new trial waits until the time that the last one lost is this small a part of the run. */
    PATIENCE = 50,
    FEWEST_PASSES_BETWEEN = 32
};

static slv_strategy first_of(unsigned strategies)
{
    return (slv_strategy)__builtin_ctz(strategies);
}

static bool is_one(unsigned strategies)
{
    return (strategies & (strategies - 1)) == 0;
}

static void begin_trial(slv_contest *contest, int round)
{
    const unsigned entrants = contest->entrants;
    *contest = (slv_contest){first_of(entrants), entrants, is_one(entrants) ? 0 : entrants,
                             .round = round};
    for (int each = 0; each < SLV_STRATEGIES; each++)
        contest->least[each] = HUGE_VAL;
}

slv_contest slv_contest_among(unsigned entrants)
{
    slv_contest contest = {.entrants = entrants};
    begin_trial(&contest, 0);
    return contest;
}

static slv_strategy best_of(const slv_contest *contest)
{
    slv_strategy best = first_of(contest->entrants);
    for (slv_strategy each = best; each < SLV_STRATEGIES; each++)
        best = contest->least[each] < contest->least[best] ? each : best;
    return best;
}

static void end_round(slv_contest *contest)
{
    const slv_strategy best = best_of(contest);
    for (slv_strategy each = 0; each < SLV_STRATEGIES; each++)
        if (each != best && contest->least[each] >= margins[contest->round] * contest->least[best])
            contest->left &= ~(1U << each);
    contest->left |= 1U << best;
    contest->next = first_of(contest->left);
    if (++contest->round == ROUNDS || is_one(contest->left))
        contest->left = 0;
}

static bool is_time_for_trial(const slv_contest *contest)
{
    const double lost = contest->seconds - contest->updates * contest->least[contest->next];
    return slv_contest_has_rivals(contest) && contest->passes_since >= FEWEST_PASSES_BETWEEN &&
           contest->seconds_since >= PATIENCE * lost;
}

/* The first strategy opens. Work that dies away, as particles do, is mostly over before the others
 * get their turn, unless merging costs so much that one of them is likely to win. */
static bool ends_opening(slv_contest *contest, slv_pass pass)
{
    const bool is_warm = ++contest->passes_since > 1;
    return contest->passes_since >= OPENING_PASSES ||
           (is_warm && pass.merging > COSTLY_MERGING * pass.seconds);
}

void slv_contest_review(slv_contest *contest, slv_pass pass)
{
    if (!contest->left) {
        contest->seconds_since += pass.seconds;
        contest->passes_since += contest->passes_since < FEWEST_PASSES_BETWEEN;
    }
    if (pass.updates == 0)
        return;
    const slv_strategy present = contest->next;
    const double cost = pass.seconds / (double)pass.updates;
    if (!contest->left || contest->round == 0) {
        if (contest->left ? !ends_opening(contest, pass) : !is_time_for_trial(contest))
            return;
        /* This pass counts too, so that a single disturbed one cannot unseat the holder. */
        begin_trial(contest, 1);
        contest->least[present] = cost;
        return;
    }
    contest->least[present] = fmin(contest->least[present], cost);
    contest->seconds += pass.seconds;
    contest->updates += (double)pass.updates;
    const unsigned later = contest->left & ~((2U << present) - 1);
    if (later)
        contest->next = first_of(later);
    else
        end_round(contest);
}

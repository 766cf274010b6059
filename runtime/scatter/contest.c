#include "runtime/scatter/contest.h"

#include <math.h>

/* In each round of a trial, every strategy that is left has one pass. After a round, those that are
 * this many times slower than the best drop out. Round 0 only warms the memory. */
static const double margins[] = {HUGE_VAL, 1.5, 1.25, 1.1, 1};

enum {
    ROUNDS = sizeof margins / sizeof *margins,

    /* A new trial waits until the time that the last one lost is this small a part of the run. */
    PATIENCE = 50,
    FEWEST_PASSES_BETWEEN = 32
};

const char *slv_strategy_name(slv_strategy strategy)
{
    static const char *const names[] = {"auto", "private", "atomic", "lock", "transaction"};
    return names[strategy];
}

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

void slv_contest_review(slv_contest *contest, double seconds, int64_t updates)
{
    if (!contest->left) {
        contest->seconds_since += seconds;
        contest->passes_since += contest->passes_since < FEWEST_PASSES_BETWEEN;
        if (updates == 0 || !is_time_for_trial(contest))
            return;
        /* This pass counts too, so that a single disturbed one cannot unseat the holder. */
        const slv_strategy holder = contest->next;
        begin_trial(contest, 1);
        contest->least[holder] = seconds / (double)updates;
        return;
    }
    if (updates == 0)
        return;
    double *least = &contest->least[contest->next];
    *least = fmin(*least, seconds / (double)updates);
    contest->seconds += seconds;
    contest->updates += (double)updates;

    /* The round that warms the memory needs only the first strategy. */
    const unsigned later = contest->round ? contest->left & ~((2U << contest->next) - 1) : 0;
    if (later)
        contest->next = first_of(later);
    else if (contest->round)
        end_round(contest);
    else
        contest->round++;
}

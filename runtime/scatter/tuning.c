#include "runtime/scatter/tuning.h"

#include <math.h>

/* In each round of a trial, every strategy that is left has one pass. After a round, those that are
 * this many times slower than the best drop out. Round 0 is the opening. */
static const double margins[] = {HUGE_VAL, 1.5, 1.25, 1.1, 1};

#define COSTLY_MERGING 0.1

/* Seconds of a worker for each update. An atomic addition alone takes longer. */
#define UNBEATABLE 4e-9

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

static void begin_trial(slv_scatter_tuner *tuner, int round)
{
    const unsigned entrants = tuner->entrants;
    *tuner = (slv_scatter_tuner){first_of(entrants), entrants, is_one(entrants) ? 0 : entrants,
                                 .round = round};
    for (int each = 0; each < SLV_STRATEGIES; each++)
        tuner->least[each] = HUGE_VAL;
}

slv_scatter_tuner slv_tuner_among(unsigned entrants)
{
    slv_scatter_tuner tuner = {.entrants = entrants};
    begin_trial(&tuner, 0);
    return tuner;
}

static slv_strategy best_of(const slv_scatter_tuner *tuner)
{
    slv_strategy best = first_of(tuner->entrants);
    for (slv_strategy each = best; each < SLV_STRATEGIES; each++)
        best = tuner->least[each] < tuner->least[best] ? each : best;
    return best;
}

static void end_round(slv_scatter_tuner *tuner)
{
    const slv_strategy best = best_of(tuner);
    for (slv_strategy each = 0; each < SLV_STRATEGIES; each++)
        if (each != best && tuner->least[each] >= margins[tuner->round] * tuner->least[best])
            tuner->left &= ~(1U << each);
    tuner->left |= 1U << best;
    tuner->next = first_of(tuner->left);
    if (++tuner->round == ROUNDS || is_one(tuner->left))
        tuner->left = 0;
}

static bool is_time_for_trial(const slv_scatter_tuner *tuner)
{
    const double lost = tuner->seconds - tuner->updates * tuner->least[tuner->next];
    return slv_tuner_has_choice(tuner) && tuner->passes_since >= FEWEST_PASSES_BETWEEN &&
           tuner->seconds_since >= PATIENCE * lost;
}

/* The first strategy opens. Work that dies away, as particles do, is mostly over before the others
 * get their turn, unless merging costs so much that one of them is likely to win. */
static bool ends_opening(slv_scatter_tuner *tuner, slv_pass pass)
{
    const bool is_warm = ++tuner->passes_since > 1;
    return tuner->passes_since >= OPENING_PASSES ||
           (is_warm && pass.merging > COSTLY_MERGING * pass.seconds);
}

void slv_tuner_review(slv_scatter_tuner *tuner, slv_pass pass)
{
    if (!tuner->left) {
        tuner->seconds_since += pass.seconds;
        tuner->passes_since += tuner->passes_since < FEWEST_PASSES_BETWEEN;
    }
    if (pass.updates == 0)
        return;
    const slv_strategy present = tuner->next;
    const double cost = pass.seconds / (double)pass.updates;
    if (!tuner->left || tuner->round == 0) {
        if (present == SLV_BY_PRIVATE_COPIES && cost < UNBEATABLE)
            return;
        if (tuner->left ? !ends_opening(tuner, pass) : !is_time_for_trial(tuner))
            return;
        /* This pass counts too, so that a single disturbed one cannot unseat the holder. */
        begin_trial(tuner, 1);
        tuner->least[present] = cost;
        return;
    }
    tuner->least[present] = fmin(tuner->least[present], cost);
    tuner->seconds += pass.seconds;
    tuner->updates += (double)pass.updates;
    const unsigned later = tuner->left & ~((2U << present) - 1);
    if (later)
        tuner->next = first_of(later);
    else
        end_round(tuner);
}

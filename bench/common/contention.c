#include "common/contention.h"

#include <string.h>

#include "common/case.h"

enum {
    PARTS = DEPOSITING_ZONES / ZONES_PER_PART,
    FEW = 8,
    SPARSENESS = 128
};

contention contention_of(const bench_case *given)
{
    static const struct {
        const char *name;
        contention problem;
    } patterns[] = {
        {"none", {PARTS, ZONES_PER_PART, .follows = 1, .span = ZONES_PER_PART}},
        {"adjacent", {PARTS, ZONES_PER_PART, 1, -ZONES_PER_PART / 2, .span = 2 * ZONES_PER_PART}},
        {"random", {PARTS, ZONES_PER_PART, .span = DEPOSITING_ZONES}},
        {"few", {PARTS, ZONES_PER_PART, .span = FEW}},
        {"sparse",
         {PARTS * SPARSENESS, ZONES_PER_PART / SPARSENESS, .span = DEPOSITING_ZONES * SPARSENESS}},
    };
    const int group = given->group ? given->group : TARGETS_PER_ZONE;
    if (TARGETS_PER_ZONE % group)
        bench_die("group must divide %d, and %d does not", TARGETS_PER_ZONE, group);
    for (size_t n = 0; n < sizeof patterns / sizeof *patterns; n++) {
        contention problem = patterns[n].problem;
        problem.work = given->work;
        problem.group = group;
        if (strcmp(given->pattern, patterns[n].name) == 0)
            return problem;
    }
    bench_die("pattern must be none, adjacent, random, few or sparse, not \"%s\"", given->pattern);
}

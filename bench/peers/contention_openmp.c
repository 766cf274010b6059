/* The contention problem on OpenMP's threads. The variants are atomic, critical, unsynchronised,
 * which loses updates, and with GCC's transactional memory, itm. */
#include <stdlib.h>

#include "common/contention.h"
#include "common/measure.h"
#include "common/memory.h"

typedef struct mesh {
    contention problem;
    double *zones;
    void (*deposit_part)(const struct mesh *self, int part);
} mesh;

/* A transaction holds only the additions, and not the work that leads to them. */
BENCH_FUNCTION void deposit_in_groups(const mesh *self, int part,
                                      void (*add)(double *, const deposit *, int))
{
    const contention problem = self->problem;
    for (int zone = 0; zone < problem.sources; zone++) {
        for (int first = 0; first < TARGETS_PER_ZONE; first += problem.group) {
            deposit group[TARGETS_PER_ZONE];
            for (int n = 0; n < problem.group; n++)
                group[n] = deposit_of(&problem, part, zone, first + n);
            add(self->zones, group, problem.group);
        }
    }
}

BENCH_FUNCTION void deposit_singly(const mesh *self, int part, bool atomic)
{
    const contention problem = self->problem;
    double *zones = self->zones;
    for (int zone = 0; zone < problem.sources; zone++) {
        for (int n = 0; n < TARGETS_PER_ZONE; n++) {
            const deposit it = deposit_of(&problem, part, zone, n);
            if (!atomic) {
                zones[it.target] += it.amount;
                continue;
            }
#pragma omp atomic
            zones[it.target] += it.amount;
        }
    }
}

static void unsynchronised(const mesh *self, int part)
{
    deposit_singly(self, part, false);
}

static void atomic(const mesh *self, int part)
{
    deposit_singly(self, part, true);
}

static void add_in_critical_section(double *zones, const deposit *group, int count)
{
#pragma omp critical
    for (int n = 0; n < count; n++)
        zones[group[n].target] += group[n].amount;
}

static void critical(const mesh *self, int part)
{
    deposit_in_groups(self, part, add_in_critical_section);
}

#ifdef BENCH_HAS_ITM
/* The group is the thread's own, so the transaction need not track its reads of that. */
__attribute__((transaction_pure, noinline)) static deposit untracked(const deposit *it)
{
    return *it;
}

__attribute__((noinline)) static void add_in_transaction(double *zones, const deposit *group,
                                                         int count)
{
    __transaction_atomic
    {
        for (int n = 0; n < count; n++) {
            const deposit it = untracked(&group[n]);
            zones[it.target] += it.amount;
        }
    }
}

static void itm(const mesh *self, int part)
{
    deposit_in_groups(self, part, add_in_transaction);
}
#endif

static double advance(void *state, int tuning, int steps)
{
    (void)tuning;
    const mesh *self = state;
    const double start = bench_now();
#pragma omp parallel
    for (int step = 0; step < steps; step++) {
#pragma omp for schedule(static)
        for (int part = 0; part < self->problem.parts; part++)
            self->deposit_part(self, part);
    }
    return bench_now() - start;
}

static void run(const bench_case *given)
{
    mesh self = {.problem = contention_of(given)};
    self.deposit_part = bench_is(given, "atomic")           ? atomic
                        : bench_is(given, "critical")       ? critical
                        : bench_is(given, "unsynchronised") ? unsynchronised
                                                            : NULL;
#ifdef BENCH_HAS_ITM
    self.deposit_part = bench_is(given, "itm") ? itm : self.deposit_part;
#endif
    if (!self.deposit_part)
        bench_die("unknown variant \"%s\"", given->variant);
    const size_t count = (size_t)self.problem.parts * ZONES_PER_PART;
    self.zones = bench_allocate(count, sizeof *self.zones);

    bench_result result = bench_measure(given, advance, &self, 1);
    double total = 0;
    for (size_t n = 0; n < count; n++)
        total += self.zones[n];
    result.answer = contention_steps(total);
    bench_report(&result);
    free(self.zones);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return EXIT_SUCCESS;
}

#include "common/measure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BLOCKS = 5,
    TRIES_PER_TUNING = 3,
    TRIES_PER_BLOCK = 8 /* a try is this many times shorter than a timed block */
};

typedef struct stepper {
    bench_advance *advance;
    void *state;
    int max_steps;
    int64_t steps;
} stepper;

double bench_now(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        bench_die("cannot read the clock");
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int even_steps(const stepper *subject, double wanted)
{
    return 2 * (int)fmax(1, fmin(wanted, subject->max_steps) / 2);
}

static double time_per_step(stepper *subject, int tuning, int steps)
{
    subject->steps += steps;
    return subject->advance(subject->state, tuning, steps) / steps;
}

/* Returns the number of steps that take about `seconds`. */
static int fit_steps(stepper *subject, int tuning, double seconds)
{
    for (int steps = 2;; steps *= 4) {
        const int fit = even_steps(subject, seconds / time_per_step(subject, tuning, steps));
        if (fit <= 8 * steps)
            return fit;
    }
}

static int fastest_tuning(stepper *subject, int tunings, double block_seconds)
{
    const int steps =
        even_steps(subject, (double)fit_steps(subject, 0, block_seconds) / TRIES_PER_BLOCK);
    int fastest = 0;
    double least = HUGE_VAL;
    for (int n = 0; n < TRIES_PER_TUNING * tunings; n++) {
        const double seconds = time_per_step(subject, n % tunings, steps);
        if (seconds < least) {
            least = seconds;
            fastest = n % tunings;
        }
    }
    return fastest;
}

int bench_compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bench_result bench_measure(const bench_case *given, bench_advance *advance, void *state,
                           int tunings)
{
    const double budget = 1e-3 * given->milliseconds;
    stepper subject = {advance, state, given->steps, 0};
    time_per_step(&subject, 0, 2); /* pays for page faults, plans and loading code */
    const int tuning = tunings > 1 ? fastest_tuning(&subject, tunings, budget / BLOCKS) : 0;
    const int steps = (int)fmax(fit_steps(&subject, tuning, budget / BLOCKS), given->fewest);

    double times[BLOCKS];
    int blocks = 0;
    for (double spent = 0; blocks < BLOCKS && (given->fewest || spent < 2 * budget); blocks++) {
        times[blocks] = time_per_step(&subject, tuning, steps);
        spent += times[blocks] * steps;
    }
    qsort(times, blocks, sizeof *times, bench_compare_doubles);
    return (bench_result){.seconds_per_step = (times[(blocks - 1) / 2] + times[blocks / 2]) / 2,
                          .steps = subject.steps,
                          .tuning = tuning};
}

/* Not from getrusage, whose peak includes that of the program that started this one. */
static double peak_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return NAN;
    double bytes = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = 1024 * strtod(line + strlen(key), NULL);
    (void)fclose(status);
    return bytes;
}

void bench_report(const bench_result *result)
{
    if (printf("result seconds_per_step=%.6g steps=%" PRId64 " answer=%.17g checksum=%016" PRIx64
               " tuning=%d compile_seconds=%.6g peak_bytes=%.0f\n",
               result->seconds_per_step, result->steps, result->answer, result->checksum,
               result->tuning, result->compile_seconds, peak_bytes()) < 0 ||
        fflush(stdout) != 0)
        bench_die("cannot write the result");
}

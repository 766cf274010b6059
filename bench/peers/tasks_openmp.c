/* A workload as OpenMP tasks with depend clauses. */
#include "common/measure.h"
#include "peers/workload.h"

/* How many steps are submitted before waiting for them. A long backlog makes dependences dear,
 * and a short one leaves threads idle. */
static const int windows[] = {1, 8, 64};

static void submit_step(const workload *work, int step)
{
    for (int patch = 0; patch < work->patches; patch++) {
        /* clang-format off */
#pragma omp task firstprivate(work, step, patch) \
    depend(iterator(n = 0 : work->inputs[patch].count), \
           in : work->values[step % 2][work->inputs[patch].patches[n]]) \
    depend(out : work->values[1 - step % 2][patch])
        /* clang-format on */
        work->task(work, step, patch);
    }
}

static void submit_residual(workload *work, int step)
{
    /* clang-format off */
#pragma omp task firstprivate(work, step) depend(inout : work->residual) \
    depend(iterator(patch = 0 : work->patches), in : work->values[1 - step % 2][patch])
    /* clang-format on */
    workload_add_residual(work, step);
}

static double advance(void *state, int tuning, int steps)
{
    workload *work = state;
    const int window = windows[tuning];
    const double start = bench_now();
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < steps; step++) {
        submit_step(work, step);
        if ((step + 1) % window == 0) {
#pragma omp taskwait
            if (work->has_residual)
                workload_add_residual(work, step);
        } else if (work->has_residual) {
            submit_residual(work, step);
        }
    }
    return bench_now() - start;
}

static void run(const bench_case *given)
{
    workload work = workload_create(given);
    bench_result result = bench_measure(given, advance, &work, sizeof windows / sizeof *windows);
    result.answer = workload_answer(&work);
    bench_report(&result);
    workload_destroy(&work);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, run);
    return 0;
}

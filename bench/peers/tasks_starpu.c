/* A workload as StarPU tasks, whose dependences StarPU infers from a handle per patch. */
#include <stdlib.h>

#include <starpu.h>

#include "common/measure.h"
#include "peers/workload.h"

#define CHECK_STARPU(call) check_starpu(call, #call)

typedef struct task_argument {
    const workload *work;
    int parity;
    int patch;
} task_argument;

/* For each version. The arguments are made once, so that submitting packs nothing. */
typedef struct solver {
    workload work;
    starpu_data_handle_t *handles[2];
    task_argument *arguments[2];
} solver;

static void check_starpu(int error, const char *call)
{
    if (error != 0)
        bench_die("%s failed with error %d", call, error);
}

static void run_task(void *buffers[], void *argument)
{
    (void)buffers;
    const task_argument *mine = argument;
    mine->work->task(mine->work, mine->parity, mine->patch);
}

static struct starpu_codelet codelet = {.cpu_funcs = {run_task},
                                        .nbuffers = STARPU_VARIABLE_NBUFFERS};

static void submit(const solver *self, int parity, int patch)
{
    const task_inputs *inputs = &self->work.inputs[patch];
    struct starpu_task *task = starpu_task_create();
    if (!task)
        bench_die("cannot allocate a task");
    task->cl = &codelet;
    task->cl_arg = &self->arguments[parity][patch];
    task->cl_arg_size = sizeof(task_argument);
    task->nbuffers = 1 + inputs->count;
    task->handles[0] = self->handles[1 - parity][patch];
    task->modes[0] = STARPU_W;
    for (int n = 0; n < inputs->count; n++) {
        task->handles[1 + n] = self->handles[parity][inputs->patches[n]];
        task->modes[1 + n] = STARPU_R;
    }
    CHECK_STARPU(starpu_task_submit(task));
}

static double advance(void *state, int tuning, int steps)
{
    (void)tuning;
    solver *self = state;
    const double start = bench_now();
    for (int step = 0; step < steps; step++) {
        for (int patch = 0; patch < self->work.patches; patch++)
            submit(self, step % 2, patch);
        if (self->work.has_residual) {
            CHECK_STARPU(starpu_task_wait_for_all());
            workload_add_residual(&self->work, step);
        }
    }
    CHECK_STARPU(starpu_task_wait_for_all());
    return bench_now() - start;
}

static void register_version(solver *self, int version)
{
    const int patches = self->work.patches;
    self->handles[version] = bench_allocate(patches, sizeof(starpu_data_handle_t));
    self->arguments[version] = bench_allocate(patches, sizeof(task_argument));
    for (int patch = 0; patch < patches; patch++) {
        starpu_variable_data_register(&self->handles[version][patch], STARPU_MAIN_RAM,
                                      (uintptr_t)&self->work.values[version][patch],
                                      sizeof(patch_value));
        self->arguments[version][patch] = (task_argument){&self->work, version, patch};
    }
}

static void unregister_version(solver *self, int version)
{
    for (int patch = 0; patch < self->work.patches; patch++)
        starpu_data_unregister(self->handles[version][patch]);
    free(self->handles[version]);
    free(self->arguments[version]);
}

static void run(const bench_case *given)
{
    solver self = {.work = workload_create(given)};
    register_version(&self, 0);
    register_version(&self, 1);
    bench_result result = bench_measure(given, advance, &self, 1);
    unregister_version(&self, 0);
    unregister_version(&self, 1);
    result.answer = workload_answer(&self.work);
    bench_report(&result);
    workload_destroy(&self.work);
}

int main(int argc, char **argv)
{
    CHECK_STARPU(starpu_init(NULL));
    bench_each_case(argc, argv, run);
    starpu_shutdown();
    return 0;
}

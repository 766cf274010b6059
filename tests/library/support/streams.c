#include "support/streams.h"

#include "support/fake_memory.h"
#include "support/fake_queues.h"
#include "support/harness.h"

#include <unistd.h>

#ifdef TESTS_HAVE_CUDA
#define WITH_CUDA(call) call
#else
#define WITH_CUDA(call) fake_misuse("this build has no CUDA")
#endif

static bool delay(void *microseconds)
{
    usleep((unsigned)*(int *)microseconds);
    return true;
}

static bool illegal_access(void *nothing)
{
    (void)nothing;
    return false;
}

/* A guarded call's results go to pinned memory. */
static bool run_job_on_fake(void *argument)
{
    patch_job *job = argument;
    operand *operands[4] = {&job->inputs[0], &job->inputs[1], &job->per_patch, &job->output};
    for (int n = 0; n < 4; n++)
        operands[n]->view.data = fake_reach(operands[n]->view.data, operands[n] == &job->output);
    if (job->scatters)
        job->output.view.scatter = fake_reach(job->output.view.scatter, false);
    job->recipe = fake_reach(job->recipe, false);
    job->scalar = fake_reach(job->scalar, false);
    for (int n = 0; n < TERMS; n++)
        job->terms[n] = fake_reach(job->terms[n], true);
    run_whole_job(job);
    return true;
}

void enqueue_delay(void *stream, int microseconds)
{
    if (here.real_gpu)
        WITH_CUDA(cuda_enqueue_delay(stream, microseconds));
    else
        fake_enqueue(stream, delay, &microseconds, sizeof microseconds);
}

void enqueue_illegal_access(void *stream)
{
    if (here.real_gpu)
        WITH_CUDA(cuda_enqueue_illegal_access(stream));
    else
        fake_enqueue(stream, illegal_access, NULL, 0);
}

void enqueue_job(void *stream, const patch_job *job)
{
    if (here.real_gpu)
        WITH_CUDA(cuda_enqueue_job(stream, job));
    else
        fake_enqueue(stream, run_job_on_fake, job, sizeof *job);
}

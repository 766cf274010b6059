#include "support/fake_particles.h"

#include "support/fake_memory.h"
#include "support/fake_queues.h"

fake_swarm fake_keep_swarm(const slv_swarm *swarm)
{
    return swarm ? (fake_swarm){*swarm->all, *swarm} : (fake_swarm){0};
}

const slv_swarm *fake_reach_swarm(fake_swarm *kept)
{
    if (!kept->swarm.all)
        return NULL;
    kept->swarm.all = &kept->all;
    kept->swarm.position = fake_reach(kept->swarm.position, false);
    kept->swarm.member = fake_reach(kept->swarm.member, false);
    kept->swarm.homes.of = fake_reach(kept->swarm.homes.of, false);
    kept->swarm.homes.placings = fake_reach(kept->swarm.homes.placings, false);
    return &kept->swarm;
}

/* A GPU takes the chunks all at once. Backwards shows up any that relies on the one before. */
static bool run_job(void *argument)
{
    slv_particle_job *job = argument;
    job->tallies = fake_reach(job->tallies, true);
    job->before = fake_reach(job->before, true);
    job->list = fake_reach(job->list, false);
    job->sorting.keys = fake_reach(job->sorting.keys, false);
    job->sorting.order = fake_reach(job->sorting.order, false);
    job->sources.births = fake_reach(job->sources.births, false);
    job->sources.boxes = fake_reach(job->sources.boxes, false);
    job->domain.map.patches = fake_reach(job->domain.map.patches, false);
    for (slv_column *column = job->columns; column < job->columns + job->column_count; column++) {
        column->values = fake_reach(column->values, false);
        column->inherited = fake_reach(column->inherited, false);
    }
    for (int64_t chunk = slv_chunks_in(job->range); chunk-- > job->first_chunk;)
        slv_particle_job_on_host(job, (slv_range){chunk, chunk + 1});
    return true;
}

void fake_enqueue_particles(slv_device *device, int queue, const slv_particle_job *job)
{
    fake_enqueue(device->calls->stream(device, queue), run_job, job, sizeof *job);
}

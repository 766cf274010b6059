#include "runtime/particle_job.h"

SLV_FUNCTION void tally_chunk(const slv_particle_job *job, slv_particle_job_kind kind,
                              int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    slv_chunk_tally tally = {0};
    for (int64_t element = range.first; element < range.end; element++)
        slv_job_tally(job, kind, element, &tally);
    job->tallies[chunk] = tally;
}

SLV_FUNCTION void act_on_chunk(const slv_particle_job *job, slv_particle_job_kind kind,
                               int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    int64_t before = kind == SLV_BEAR ? 0 : job->before[chunk];
    for (int64_t element = range.first; element < range.end; element++) {
        const int weight = slv_job_weight(job, kind, element);
        slv_job_act(job, kind, element, weight, before);
        before += weight;
    }
}

void slv_particle_job_on_host(const slv_particle_job *job, slv_range chunks)
{
    const slv_particle_job own = *job; /* which no store can alias */
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        if (own.kind == SLV_JUDGE)
            tally_chunk(&own, SLV_JUDGE, chunk);
        else if (own.kind == SLV_COUNT_BIRTHS)
            tally_chunk(&own, SLV_COUNT_BIRTHS, chunk);
        else if (own.kind == SLV_LIST_FILLERS)
            act_on_chunk(&own, SLV_LIST_FILLERS, chunk);
        else if (own.kind == SLV_LIST_SOURCES)
            act_on_chunk(&own, SLV_LIST_SOURCES, chunk);
        else if (own.kind == SLV_BEAR)
            act_on_chunk(&own, SLV_BEAR, chunk);
        else if (own.tallies[chunk].of[SLV_STAYS] < SLV_CHUNK)
            act_on_chunk(&own, SLV_FILL_GAPS, chunk);
    }
}

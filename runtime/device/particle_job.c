#include "runtime/device/particle_job.h"

/* Which particles need work is as good as random, so they are first picked out without a branch. */
static void tally_chunk(const slv_particle_job *job, int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    slv_chunk_tally tally = {0};
    if (job->kind == SLV_JUDGE) {
        uint16_t unsure[SLV_CHUNK] = {0};
        int count = 0;
        for (int64_t particle = range.first; particle < range.end; particle++) {
            unsure[count] = (uint16_t)(particle - range.first);
            count += !slv_plainly_stays(job, particle);
        }
        tally.of[SLV_STAYS] = range.end - range.first - count;
        for (int n = 0; n < count; n++)
            tally.of[slv_judge(job, range.first + unsure[n])]++;
    } else {
        for (int64_t source = range.first; source < range.end; source++)
            slv_count_births(job, source, &tally);
    }
    job->tallies[chunk] = tally;
}

/* The gaps, or those that may fill one. */
static void act_on_some(const slv_particle_job *job, int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    const bool staying = job->kind == SLV_LIST_FILLERS;
    const int *fates = slv_fates_in(job) + range.first;
    uint16_t wanted[SLV_CHUNK] = {0};
    int count = 0;
    for (int place = 0; place < range.end - range.first; place++) {
        wanted[count] = (uint16_t)place;
        count += (fates[place] == SLV_STAYS) == staying;
    }
    for (int n = 0; n < count; n++)
        slv_job_act(job, job->kind, range.first + wanted[n], staying,
                    job->before[chunk] + (staying ? n : wanted[n] - n));
}

static void act_on_all(const slv_particle_job *job, int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    int64_t before = job->kind == SLV_BEAR ? 0 : job->before[chunk];
    for (int n = 0; job->kind == SLV_BEAR && n < job->column_count; n++)
        slv_clear_column(job->columns[n], range, 0, 1);
    for (int64_t element = range.first; element < range.end; element++) {
        const int weight = slv_job_weight(job, job->kind, element);
        slv_job_act(job, job->kind, element, weight, before);
        before += weight;
    }
}

void slv_particle_job_on_host(const slv_particle_job *job, slv_range chunks)
{
    const slv_particle_job own = *job; /* which no store can alias */
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        if (own.kind == SLV_JUDGE || own.kind == SLV_COUNT_BIRTHS)
            tally_chunk(&own, chunk);
        else if (own.kind == SLV_LIST_SOURCES || own.kind == SLV_BEAR)
            act_on_all(&own, chunk);
        else if (own.kind == SLV_LIST_FILLERS || own.tallies[chunk].of[SLV_STAYS] < SLV_CHUNK)
            act_on_some(&own, chunk);
    }
}

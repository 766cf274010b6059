#include "runtime/device/particle_job.h"

#include "runtime/base/sort.h"

#include <string.h>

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
    } else if (job->kind == SLV_COUNT_DISORDER) {
        for (int64_t particle = range.first; particle < range.end; particle++)
            tally.of[SLV_STAYS] += slv_is_misplaced(job, particle);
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

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it */
static void lower_to(int *bound, int value)
{
    int seen = __atomic_load_n(bound, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(bound, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

/* Particles of one member mostly follow each other. */
static void bound_chunk(const slv_particle_job *job, int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    for (int64_t particle = range.first; particle < range.end;) {
        const int member = slv_member_in(job, particle);
        const bool exists = !slv_lacks_member(job, particle);
        double least[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
        double greatest[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
        for (; particle < range.end && slv_member_in(job, particle) == member; particle++) {
            const double *position = slv_position_in(job, particle);
            for (int axis = 0; axis < 3; axis++) {
                least[axis] = least[axis] < position[axis] ? least[axis] : position[axis];
                greatest[axis] = greatest[axis] > position[axis] ? greatest[axis] : position[axis];
            }
        }
        for (int axis = 0; exists && axis < 3; axis++) {
            int *bounds = job->bounds + (ptrdiff_t)SLV_BOUNDS * member + axis;
            lower_to(bounds, slv_locate(&job->domain.locator, axis, least[axis]));
            lower_to(bounds + 3, -slv_locate(&job->domain.locator, axis, greatest[axis]));
        }
    }
}

static void sort_keys(const slv_sorting *it, int64_t count)
{
    memmove(it->order, slv_radix_sort(it->keys, it->order, count, it->key_bits),
            (size_t)count * sizeof *it->order);
}

static void help_sort(const slv_particle_job *job, int64_t chunk)
{
    const slv_range range = slv_chunk_of(job, chunk);
    if (job->kind != SLV_SORT_KEYS)
        for (int64_t particle = range.first; particle < range.end; particle++)
            slv_help_sort(job, particle);
    else if (chunk == 0)
        sort_keys(&job->sorting, job->range.end);
}

void slv_particle_job_on_host(const slv_particle_job *job, slv_range chunks)
{
    const slv_particle_job own = *job; /* which no store can alias */
    for (int64_t chunk = chunks.first; chunk < chunks.end; chunk++) {
        if (own.kind == SLV_JUDGE || own.kind == SLV_COUNT_BIRTHS || own.kind == SLV_COUNT_DISORDER)
            tally_chunk(&own, chunk);
        else if (own.kind == SLV_BOUND)
            bound_chunk(&own, chunk);
        else if (own.kind >= SLV_LIST_KEYS)
            help_sort(&own, chunk);
        else if (own.kind == SLV_LIST_SOURCES || own.kind == SLV_BEAR)
            act_on_all(&own, chunk);
        else if (own.kind == SLV_LIST_FILLERS || own.tallies[chunk].of[SLV_STAYS] < SLV_CHUNK)
            act_on_some(&own, chunk);
    }
}

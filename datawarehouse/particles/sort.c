#include "datawarehouse/particles/sort.h"

#include "runtime/runtime.h"

enum {
    PASSES_BETWEEN_REVIEWS = 16,
    FIRST_TRY = 64,
    FEWEST_SORTED = 4096 /* fewer stay in the cache, with their part of the grid */
};

/* The part of the particles that belong before their predecessors. It is a half in random order. */
#define TOLERATED_DISORDER (1.0 / 16)
#define UTTER_DISORDER 0.4

/* Particles in utter disorder may fly so far that no order lasts, or soon be gone, so they are
 * tried late and ever more rarely. Only the pass decides that, so a restarted run sorts when the
 * unbroken one would. */
static bool is_worth_sorting(double disorder, int64_t passes)
{
    return disorder > TOLERATED_DISORDER &&
           (disorder < UTTER_DISORDER || (passes >= FIRST_TRY && (passes & (passes - 1)) == 0));
}

static int bits_of_keys(const slv_particle_job *job)
{
    const slv_locator *locator = slv_finest_locator(&job->domain);
    double keys = slv_max(job->members, 1);
    for (int axis = 0; axis < 3; axis++)
        keys *= locator->last[axis] + 1;
    return slv_min(ilogb(keys) + 1, 64);
}

static void sort(const slv_particle_work *work, slv_particle_job *job)
{
    slv_runtime *rt = work->set->grid->rt;
    slv_sorting *it = &job->sorting;
    const size_t count = (size_t)job->range.end;
    const size_t lists = 2 * count * (sizeof *it->keys + sizeof *it->order);
    it->spare_bytes = work->space == SLV_GPU ? count + ((size_t)1 << 20) : 0;
    it->keys =
        slv_scratch_take(rt, &work->set->lists[work->space], work->space, lists + it->spare_bytes);
    if (!it->keys)
        return;
    it->order = (uint32_t *)(it->keys + 2 * count);
    it->key_bits = bits_of_keys(job);
    job->kind = SLV_LIST_KEYS;
    slv_run_job(work, job);
    job->kind = SLV_SORT_KEYS;
    slv_run_job(work, job);
    for (it->column = 0; it->column < job->column_count; it->column++) {
        for (it->first_word = 0; it->first_word < job->columns[it->column].words;
             it->first_word += SLV_WORDS_AT_ONCE) {
            job->kind = SLV_GATHER_IN_ORDER;
            slv_run_job(work, job);
            job->kind = SLV_PUT_BACK;
            slv_run_job(work, job);
        }
    }
    slv_wait_in(rt, work->space);
}

void slv_keep_particles_ordered(const slv_particle_work *work, int64_t passes)
{
    slv_particles *set = work->set;
    const int64_t count = set->all.end;
    if (passes == 0 || passes % PASSES_BETWEEN_REVIEWS || count < FEWEST_SORTED ||
        count > UINT32_MAX || slv_failure(set->grid->rt) || !slv_particles_claim(set, work->space))
        return;
    slv_particle_job job = {SLV_COUNT_DISORDER, set->all, .domain = slv_domain_of(set->grid)};
    slv_aim_job(work, &job);
    const int64_t misplaced = slv_run_tally(work, &job).of[SLV_STAYS];
    if (is_worth_sorting((double)misplaced / (double)count, passes))
        sort(work, &job);
}

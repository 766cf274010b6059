#include "datawarehouse/particles/redistribute.h"

#include "datawarehouse/particles/migrate.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

/* What the ranks add up, after the count of each fate. */
enum {
    LOST = SLV_FATES,
    FAILED,
    SUMS
};

/* It moves only as many as leave. Those that are still wanted end up behind those that stay. */
static void close_gaps(const slv_particle_work *work, slv_particle_job *job, int64_t staying)
{
    const int64_t leaving = job->range.end - job->range.first - staying;
    const int64_t most_gaps = leaving < staying ? leaving : staying;
    if (most_gaps == 0)
        return;
    job->staying = staying;
    job->list = slv_scratch_take(work->set->grid->rt, &work->set->lists[work->space], work->space,
                                 (size_t)most_gaps * sizeof *job->list);
    job->kind = SLV_LIST_FILLERS;
    job->first_chunk = staying / SLV_CHUNK;
    slv_run_job(work, job);

    job->kind = SLV_FILL_GAPS;
    job->first_chunk = 0;
    job->range.end = job->range.first + staying;
    slv_run_job(work, job);
}

static void note_loss(const slv_particle_work *work, slv_range left, slv_fate fate,
                      const char *after)
{
    slv_particles *set = work->set;
    if (set->loss || !slv_particles_copy(work, SLV_HOST, left))
        return;
    int64_t lost = left.first;
    while (*(const int *)slv_value_at(set->vars[SLV_ALIVE_VAR], SLV_HOST, lost) != (int)fate)
        lost++;
    const double *at = (const double *)slv_value_at(set->vars[SLV_POSITION_VAR], SLV_HOST, lost);
    const double number = *(const double *)slv_value_at(set->vars[SLV_NUMBER_VAR], SLV_HOST, lost);
    const int member =
        set->members ? *(const int *)slv_value_at(set->vars[SLV_MEMBER_VAR], SLV_HOST, lost) : 0;
    if (set->members && (member < 0 || member >= set->members)) {
        set->loss = SLV_TASK_FAILED;
        snprintf(
            set->loss_message, sizeof set->loss_message,
            "after %s, number %.17g of particles \"%s\" is of member %d, but they have 0 to %d",
            after, number, set->name, member, set->members - 1);
        return;
    }
    set->loss = fate == SLV_NOWHERE ? SLV_NOT_FINITE : SLV_TASK_FAILED;
    snprintf(set->loss_message, sizeof set->loss_message,
             "after %s, number %.17g of particles \"%s\" is at (%.17g, %.17g, %.17g), %s", after,
             number, set->name, at[0], at[1], at[2],
             fate == SLV_NOWHERE
                 ? "which is not finite"
                 : "beyond a wall; turn it back, end its life, or declare them with may_escape");
}

void slv_report_loss(slv_particles *set)
{
    if (set->loss)
        slv_fail(set->grid->rt, set->loss, "%s", set->loss_message);
    set->loss = SLV_OK;
}

slv_status slv_particles_redistribute(const slv_particle_work *work, int64_t first,
                                      const char *after)
{
    slv_particles *set = work->set;
    slv_runtime *rt = set->grid->rt;
    slv_particle_job job = {SLV_JUDGE,
                            {first, set->all.end},
                            .may_escape = set->may_escape,
                            .domain = slv_domain_of(set->grid)};
    slv_chunk_tally fates = {0};
    if (!slv_failure(rt) && slv_particles_claim(set, work->space)) {
        slv_aim_job(work, &job);
        fates = slv_run_tally(work, &job);
        close_gaps(work, &job, fates.of[SLV_STAYS]);
    }
    const slv_range left = {first + fates.of[SLV_STAYS], set->all.end};
    const int64_t beyond_walls = set->may_escape ? 0 : fates.of[SLV_ESCAPED];
    if (!work->may_be_undone)
        set->loss = SLV_OK;
    if (!slv_failure(rt) && (fates.of[SLV_NOWHERE] || beyond_walls))
        note_loss(work, left, fates.of[SLV_NOWHERE] ? SLV_NOWHERE : SLV_ESCAPED, after);
    if (!work->may_be_undone)
        slv_report_loss(set);
    slv_charge_work(work, work->working);

    int64_t sums[SUMS] = {
        [LOST] = fates.of[SLV_NOWHERE] + beyond_walls, [FAILED] = slv_failure(rt) != SLV_OK};
    memcpy(sums, fates.of, sizeof fates.of);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPI_INT64_T, MPI_SUM, rt->comm));
    slv_charge_work(work, work->waiting);
    set->all.end = left.first;
    if (sums[FAILED] ||
        (sums[SLV_EMIGRATES] && slv_particles_migrate(work, left, fates.of[SLV_EMIGRATES]))) {
        SLV_MPI(
            MPI_Allreduce(&set->all.end, &set->totals.count, 1, MPI_INT64_T, MPI_SUM, rt->comm));
        return slv_agree(rt);
    }
    set->lost += sums[LOST];
    set->totals.died += sums[SLV_DIED];
    set->totals.escaped += set->may_escape ? sums[SLV_ESCAPED] : 0;
    set->totals.count -= sums[SLV_DIED] + sums[SLV_ESCAPED] + sums[SLV_NOWHERE];
    return SLV_OK;
}

#include "datawarehouse/particles/redistribute.h"

#include "datawarehouse/particles/migrate.h"
#include "runtime/runtime.h"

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

static void report_lost(const slv_particle_work *work, slv_range left, slv_fate fate,
                        const char *after)
{
    slv_particles *set = work->set;
    if (!slv_particles_copy(work, SLV_HOST, left))
        return;
    int64_t lost = left.first;
    while (*(const int *)slv_value_at(set->vars[SLV_ALIVE_VAR], SLV_HOST, lost) != (int)fate)
        lost++;
    const double *at = (const double *)slv_value_at(set->vars[SLV_POSITION_VAR], SLV_HOST, lost);
    slv_fail(set->grid->rt, fate == SLV_NOWHERE ? SLV_NOT_FINITE : SLV_TASK_FAILED,
             "after %s, number %.17g of particles \"%s\" is at (%.17g, %.17g, %.17g), %s", after,
             *(const double *)slv_value_at(set->vars[SLV_NUMBER_VAR], SLV_HOST, lost), set->name,
             at[0], at[1], at[2],
             fate == SLV_NOWHERE
                 ? "which is not finite"
                 : "beyond a wall; turn it back, end its life, or declare them with may_escape");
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
    if (!slv_failure(rt) && fates.of[SLV_NOWHERE])
        report_lost(work, left, SLV_NOWHERE, after);
    if (!slv_failure(rt) && fates.of[SLV_ESCAPED] && !set->may_escape)
        report_lost(work, left, SLV_ESCAPED, after);
    slv_charge_work(work, work->working);

    const int64_t emigrants = fates.of[SLV_EMIGRATES];
    fates.of[SLV_NOWHERE] = slv_failure(rt) != SLV_OK;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, fates.of, SLV_FATES, MPI_INT64_T, MPI_SUM, rt->comm));
    slv_charge_work(work, work->waiting);
    set->all.end = left.first;
    if (fates.of[SLV_NOWHERE] ||
        (fates.of[SLV_EMIGRATES] && slv_particles_migrate(work, left, emigrants))) {
        SLV_MPI(
            MPI_Allreduce(&set->all.end, &set->totals.count, 1, MPI_INT64_T, MPI_SUM, rt->comm));
        return slv_agree(rt);
    }
    set->totals.died += fates.of[SLV_DIED];
    set->totals.escaped += fates.of[SLV_ESCAPED];
    set->totals.count -= fates.of[SLV_DIED] + fates.of[SLV_ESCAPED];
    return SLV_OK;
}

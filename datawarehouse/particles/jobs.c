#include "datawarehouse/particles/jobs.h"

#include "datawarehouse/particles/homes.h"
#include "runtime/runtime.h"

enum {
    PARTS_PER_WORKER = 8,
    FEWEST_SHARED_CHUNKS = 4
};

typedef struct shared_job {
    const slv_particle_work *work;
    const slv_particle_job *job;

} shared_job;

void slv_charge_work(const slv_particle_work *work, slv_account *account)
{
    slv_ledger *ledger = work->set->grid->rt->ledger;
    if (!account)
        return;
    slv_charge(ledger, 0, account, NULL);
    slv_beat(ledger, 0);
}

/* Cells grow with the coordinates, so if both corners are safe, so is all between them. */
static void find_safe_box(slv_domain *domain, const slv_geometry *at)
{
    static const double rim = 0x1p-16;
    bool safe = true;
    for (int axis = 0; axis < 3; axis++) {
        const bool absent = axis >= domain->dimensions;
        const double from = at->lower[axis] + at->spacing[axis] * (domain->own.lo[axis] + rim);
        const double to = at->lower[axis] + at->spacing[axis] * (domain->own.hi[axis] - rim);
        domain->safe_from[axis] = absent ? -HUGE_VAL : from;
        domain->safe_to[axis] = absent ? HUGE_VAL : to;
        safe =
            safe && (absent || (from >= at->lower[axis] && to < domain->upper[axis] &&
                                slv_locate(&domain->locator, axis, from) >= domain->own.lo[axis] &&
                                slv_locate(&domain->locator, axis, to) < domain->own.hi[axis]));
    }
    domain->safe_to[0] = safe ? domain->safe_to[0] : (double)NAN;
}

slv_domain slv_domain_of(const slv_grid *grid)
{
    slv_domain domain = {.dimensions = grid->info.dimensions,
                         .own = slv_cells_of(grid, grid->layout->share)};
    const slv_geometry geometry = slv_geometry_of(grid, 0);
    domain.locator = slv_locator_of(&geometry, slv_all_points(grid, 0));
    for (int axis = 0; axis < 3; axis++) {
        domain.lower[axis] = grid->info.lower[axis];
        domain.upper[axis] = grid->info.upper[axis];
        domain.periodic[axis] = grid->info.periodic[axis];
    }
    find_safe_box(&domain, &geometry);
    if (grid->hierarchy) /* each particle needs its home */
        domain.safe_to[0] = (double)NAN;
    return domain;
}

/* The slack keeps a particle inside that lies on such a wall but for rounding. */
static void move_walls_in(slv_domain *domain, const slv_particles *set)
{
    for (int axis = 0; axis < 3; axis++) {
        if (set->extra_cells[axis] == 0)
            continue;
        const double margin = (set->extra_cells[axis] - 1e-9) * set->grid->info.spacing[axis];
        domain->lower[axis] += margin;
        domain->upper[axis] -= margin;
        domain->safe_from[axis] = fmax(domain->safe_from[axis], domain->lower[axis]);
        if (domain->safe_to[axis] > domain->upper[axis]) /* a NaN must stay */
            domain->safe_to[axis] = domain->upper[axis];
    }
}

void slv_aim_job(const slv_particle_work *work, slv_particle_job *job)
{
    slv_particles *set = work->set;
    move_walls_in(&job->domain, set);
    job->domain.map = slv_map_of_levels(set, work->space);
    job->members = set->members;
    job->column_count = slv_column_count(set);
    for (int n = 0; n < job->column_count; n++)
        job->columns[n] =
            (slv_column){.values = slv_values_of(set->vars[n])->memory[work->space].data,
                         .words = (int)(slv_bytes_each(set->vars[n]) / sizeof(slv_word))};
    for (int n = set->var_count; n < job->column_count; n++) {
        if (set->vars[n] != work->old_position)
            continue;
        const slv_column position = job->columns[SLV_POSITION_VAR];
        job->columns[SLV_POSITION_VAR] = job->columns[n];
        job->columns[n] = position;
    }
}

static void run_part(void *context, slv_ticket ticket, int worker, bool waited)
{
    const shared_job *shared = context;
    const slv_runtime *rt = shared->work->set->grid->rt;
    slv_account *account = shared->work->working;
    if (account && worker > 0)
        slv_charge(rt->ledger, worker, waited ? rt->ledger->idle : rt->ledger->scheduling, NULL);
    const int64_t parts = (int64_t)rt->placement.threads * PARTS_PER_WORKER;
    const int64_t part = (int64_t)ticket.home * PARTS_PER_WORKER + ticket.place;
    const int64_t first = shared->job->first_chunk;
    const int64_t chunks = slv_chunks_in(shared->job->range) - first;
    slv_particle_job_on_host(shared->job, (slv_range){first + chunks * part / parts,
                                                      first + chunks * (part + 1) / parts});
    if (account)
        slv_charge(rt->ledger, worker, account, NULL);
}

void slv_run_job(const slv_particle_work *work, const slv_particle_job *job)
{
    slv_runtime *rt = work->set->grid->rt;
    const slv_range chunks = {job->first_chunk, slv_chunks_in(job->range)};
    if (chunks.end <= chunks.first || slv_failure(rt))
        return;
    if (work->space == SLV_GPU) {
        rt->device->calls->particles(rt->device, 0, job);
        if (work->working)
            rt->device->calls->wait(rt->device);
    } else if (rt->placement.threads > 1 && job->kind != SLV_SORT_KEYS &&
               chunks.end - chunks.first >= FEWEST_SHARED_CHUNKS) {
        slv_workers_run_all(rt->workers, run_part, &(shared_job){work, job}, rt->placement.threads,
                            PARTS_PER_WORKER);
    } else {
        slv_particle_job_on_host(job, chunks);
    }
}

slv_chunk_tally slv_run_tally(const slv_particle_work *work, slv_particle_job *job)
{
    slv_runtime *rt = work->set->grid->rt;
    const int64_t chunks = slv_chunks_in(job->range);
    slv_chunk_tally sums = {0};
    job->tallies = slv_scratch_take(rt, &work->set->tallies, SLV_HOST,
                                    (size_t)chunks * (sizeof *job->tallies + sizeof *job->before));
    slv_run_job(work, job);
    if (slv_wait_in(rt, work->space) || slv_failure(rt))
        return sums;

    int64_t *before = (int64_t *)(job->tallies + chunks);
    for (int64_t chunk = 0; chunk < chunks; chunk++) {
        before[chunk] = sums.of[SLV_STAYS];
        for (int fate = 0; fate < SLV_FATES; fate++)
            sums.of[fate] += job->tallies[chunk].of[fate];
    }
    job->before = before;
    return sums;
}

#include "datawarehouse/particles/births.h"

#include "runtime/runtime.h"

#include <inttypes.h>
#include <string.h>

/* Numbers are doubles. */
#define MOST_BIRTHS 0x1p53

/* Each rank takes a run of numbers, as long as its part of the cells. */
static int64_t share_numbers(const slv_particles *set, const slv_births *births,
                             slv_particle_job *job)
{
    slv_runtime *rt = set->grid->rt;
    const int64_t own = slv_box_volume(job->domain.own);
    const int64_t before = slv_count_on_earlier_ranks(rt, own);
    const double count = *births->in_all;
    if (!(count >= 0 && count <= MOST_BIRTHS && count == floor(count))) {
        slv_fail(rt, SLV_BAD_INPUT,
                 "task \"%s\" is to give birth to %.17g particles (\"%s\"); that must be a whole "
                 "number from 0 to 2^53",
                 births->task, count, births->name);
        return 0;
    }
    const long double cells = (long double)set->grid->info.cell_count;
    job->sources.first_number = llroundl(count * ((long double)before / cells));
    return llroundl(count * ((long double)(before + own) / cells)) - job->sources.first_number;
}

static slv_sources cells_as_sources(const slv_particle_work *work, const slv_births *births)
{
    slv_runtime *rt = work->set->grid->rt;
    const slv_source_box *boxes = births->in_cells.boxes.items;
    const int count = births->in_cells.boxes.count;
    const size_t bytes = (size_t)count * sizeof *boxes;
    if (count == 0 || !slv_array_bring(rt, births->in_cells.counts, work->space))
        return (slv_sources){0};
    slv_sources sources = {boxes[count - 1].first + slv_box_volume(boxes[count - 1].cells),
                           births->in_cells.counts->memory[work->space].data, .boxes = boxes, count,
                           slv_geometry_of(births->in_cells.level, 0)};
    if (work->space == SLV_HOST)
        return sources;
    void *pinned = slv_scratch_take(rt, &work->set->sources[SLV_HOST], SLV_HOST, bytes);
    void *on_device = slv_scratch_take(rt, &work->set->sources[SLV_GPU], SLV_GPU, bytes);
    if (pinned && on_device)
        rt->device->calls->copy_bytes(rt->device, 0, on_device, memcpy(pinned, boxes, bytes),
                                      bytes);
    sources.boxes = on_device;
    return sources;
}

static const int *counts_of_parents(const slv_particle_work *work, const slv_births *births)
{
    return (const int *)slv_value_at(births->of_parents, work->space, 0);
}

static int64_t list_sources(const slv_particle_work *work, const slv_births *births,
                            slv_particle_job *job)
{
    slv_runtime *rt = work->set->grid->rt;
    slv_particles *parents = births->of_parents ? births->of_parents->particles : NULL;
    if (!parents)
        job->sources = cells_as_sources(work, births);
    else if (slv_particles_bring(parents, work->space))
        job->sources = (slv_sources){parents->all.end, .births = counts_of_parents(work, births)};
    job->kind = SLV_COUNT_BIRTHS;
    job->range = (slv_range){0, job->sources.count};
    const slv_chunk_tally sums = slv_run_tally(work, job);
    if (sums.of[SLV_NOWHERE])
        slv_fail(rt, SLV_BAD_INPUT,
                 "task \"%s\" is to give birth as \"%s\" says, but that is negative for %" PRId64
                 " %s on rank %d",
                 births->task, births->name, sums.of[SLV_NOWHERE], parents ? "particles" : "cells",
                 rt->rank);
    if (slv_failure(rt) || sums.of[SLV_STAYS] == 0)
        return 0;
    job->kind = SLV_LIST_SOURCES;
    job->list = slv_scratch_take(rt, &work->set->lists[work->space], work->space,
                                 (size_t)job->sources.count * sizeof *job->list);
    slv_run_job(work, job);
    return sums.of[SLV_STAYS];
}

static void inherit(const slv_particle_work *work, const slv_particles *parents,
                    slv_particle_job *job)
{
    for (int n = 0; n < work->set->var_count; n++) {
        const slv_var *own = work->set->vars[n];
        for (int other = 0; other < parents->var_count; other++) {
            slv_var *theirs = parents->vars[other];
            if (strcmp(own->name, theirs->name) == 0 && own->type == theirs->type &&
                own->components == theirs->components)
                job->columns[n].inherited = slv_values_of(theirs)->memory[work->space].data;
        }
    }
    if (parents->grid->hierarchy)
        job->columns[job->column_count - 1].inherited =
            slv_values_of(slv_homes_of(parents))->memory[work->space].data;
}

slv_status slv_particles_bear(const slv_particle_work *work, const slv_births *births)
{
    slv_particles *set = work->set;
    slv_runtime *rt = set->grid->rt;
    slv_particle_job job = {.domain = slv_domain_of(set->grid)};
    int64_t born = 0;
    slv_particles_claim(set, work->space);
    if (births->on_this_rank)
        job.sources.first_number = slv_count_on_earlier_ranks(rt, born = *births->on_this_rank);
    else if (births->in_all)
        born = share_numbers(set, births, &job);
    else if (!slv_failure(rt))
        born = list_sources(work, births, &job);
    slv_charge_work(work, work->working);
    if (slv_particles_make_room(set, work->space, set->all.end + born))
        return slv_failure(rt);

    job.kind = SLV_BEAR;
    job.range = (slv_range){set->all.end, set->all.end + born};
    if (!births->in_cells.level || births->in_cells.level->depth == 0)
        set->newborn.first = job.range.first;
    set->all.end = set->newborn.end = job.range.end;
    slv_aim_job(work, &job);
    if (births->of_parents) {
        /* Parents in the same set may have moved to larger arrays. */
        job.sources.births = counts_of_parents(work, births);
        inherit(work, births->of_parents->particles, &job);
    }
    slv_run_job(work, &job);
    slv_charge_work(work, work->working);

    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &born, 1, MPI_INT64_T, MPI_SUM, rt->comm));
    slv_charge_work(work, work->waiting);
    set->totals.born += born;
    set->totals.count += born;
    return SLV_OK;
}

#include "scheduler/execute/scatter.h"

#include "runtime/runtime.h"

static slv_strategy strategy_of(const slv_scatter_site *site)
{
    return site->contest.next;
}

/* The gate of one pass is the first to know all about the pass before. */
static void review_last_pass(slv_scatter_site *site)
{
    slv_pass pass = {0};
    for (slv_scatter_lane *lane = site->lanes; lane < site->lanes + site->lane_count; lane++) {
        pass.seconds += lane->pass.seconds;
        pass.merging += lane->pass.merging;
        pass.updates += lane->pass.updates;
        lane->pass = (slv_pass){0};
        lane->dirty_count = 0;
    }
    slv_contest_review(&site->contest, pass);
}

static void note_conflict(slv_log *log, const slv_scatter *scatter, const void *element)
{
    const slv_scatter_lane *lane = (slv_scatter_lane *)log;
    const slv_scatter_site *site = lane->job->site;
    const int target = (int)(scatter - lane->job->rules);
    const slv_array *array = site->targets.items[target].array;
    const char *first = (char *)array->memory[SLV_HOST].data + slv_array_offset(array, array->box);
    const int64_t offset = ((const char *)element - first) / (int64_t)slv_type_size(array->type) %
                           array->strides.component;
    const int point[3] = {array->box.lo[0] + (int)(offset % array->strides.row),
                          array->box.lo[1] +
                              (int)(offset % array->strides.plane / array->strides.row),
                          array->box.lo[2] + (int)(offset / array->strides.plane)};
    slv_count_conflict(lane->committer.record, slv_use_behind(site, target)->var->name, point);
}

static void open_tile(slv_scatter_job *job, int worker)
{
    const slv_scatter_site *site = job->site;
    const slv_strategy strategy = strategy_of(site);
    slv_scatter_lane *lane = &site->lanes[worker];
    slv_log *log = &lane->committer.log;
    lane->job = job;
    log->clash = lane->committer.record ? note_conflict : NULL;
    log->commit = strategy == SLV_BY_LOCKS ? slv_commit_under_locks : slv_commit_as_transaction;
    for (int n = 0; n < site->targets.count; n++) {
        const slv_scatter_target *target = &site->targets.items[n];
        slv_scatter *rules = &job->rules[n];
        rules->log = log;
        rules->updates = 0;
        rules->mode = strategy == SLV_BY_PRIVATE_COPIES ? SLV_ADD_PLAINLY
                      : strategy == SLV_BY_ATOMICS      ? SLV_ADD_ATOMICALLY
                                                        : SLV_ADD_TO_LOG;
        if (strategy == SLV_BY_PRIVATE_COPIES && worker > 0)
            job->views[target->use].data = target->copies[worker].memory[SLV_HOST].data;
    }
}

/* A worker's tiles mostly follow each other, and make one box. */
static void mark_dirty(slv_scatter_lane *lane, slv_box patches)
{
    int n = 0;
    while (n < lane->dirty_count && n < SLV_MOST_DIRTY_BOXES - 1 &&
           slv_box_volume(slv_box_around(lane->dirty[n], patches)) >
               slv_box_volume(lane->dirty[n]) + slv_box_volume(patches))
        n++;
    lane->dirty[n] = n < lane->dirty_count ? slv_box_around(lane->dirty[n], patches) : patches;
    lane->dirty_count = slv_max(lane->dirty_count, n + 1);
}

static void close_tile(const slv_scatter_job *job, int worker)
{
    const slv_scatter_site *site = job->site;
    slv_scatter_lane *lane = &site->lanes[worker];
    slv_commit_(job->rules);
    int64_t updates = 0;
    for (int n = 0; n < site->targets.count; n++)
        updates += job->rules[n].updates;
    lane->pass.updates += updates;
    if (lane->committer.record)
        lane->committer.record->updates += updates;
    if (updates > 0 && worker > 0 && strategy_of(site) == SLV_BY_PRIVATE_COPIES)
        mark_dirty(lane, job->box);
}

/* Leaves the copy at 0, so it does no harm to merge a point twice. */
static void merge_box(const slv_scatter_site *site, int target, int worker, slv_box box)
{
    const slv_array *array = site->targets.items[target].array;
    const slv_array *copy = &site->targets.items[target].copies[worker];
    /* Plane by plane, so that each is cleared while it is still in the cache. */
    for (int plane = 0; !slv_box_empty(box) && plane < slv_box_length(box, 2); plane++) {
        const size_t offset =
            slv_array_offset(array, slv_box_slice(box, 2, plane, slv_box_length(box, 2)));
        char *private_part = (char *)copy->memory[SLV_HOST].data + offset;
        slv_copy step = {
            .to = (char *)array->memory[SLV_HOST].data + offset,
            .from = private_part,
            .to_strides = array->strides,
            .from_strides = array->strides,
            .extent = {slv_box_length(box, 0), slv_box_length(box, 1), 1, array->components},
            .type = array->type,
            .kind = SLV_COPY_ADD,
            .scale = slv_scatter_limit(slv_use_behind(site, target)),
            .mishap = &site->mishaps[target],
        };
        slv_copy_on_host(&step);
        step.to = private_part;
        step.kind = SLV_COPY_FILL;
        slv_copy_on_host(&step);
    }
}

static void merge(const slv_scatter_job *job)
{
    const slv_scatter_site *site = job->site;
    for (int worker = 1; worker < site->lane_count; worker++) {
        const slv_scatter_lane *lane = &site->lanes[worker];
        for (int dirty = 0; dirty < lane->dirty_count; dirty++) {
            const slv_box cells = slv_cells_of(site->task->grid, lane->dirty[dirty]);
            for (int n = 0; n < site->targets.count; n++)
                merge_box(site, n, worker,
                          slv_box_intersect(slv_reach_of(site, n, cells), job->box));
        }
    }
}

/* All is 0 if neither a trial nor the profile needs it. */
static slv_cost take_reading(const slv_scatter_site *site, int worker)
{
    const slv_speculation_lane *record = site->lanes[worker].committer.record;
    if (record)
        return slv_meter_read(record->meter);
    return (slv_cost){.seconds = slv_contest_has_rivals(&site->contest) ? slv_seconds() : 0};
}

void slv_open_targets(slv_scatter_job *job, int worker)
{
    slv_scatter_site *site = job->site;
    slv_scatter_lane *lane = &site->lanes[worker];
    if (job->role == SLV_SCATTER_GATE) {
        review_last_pass(site);
        if (lane->committer.record)
            lane->committer.record->passes[strategy_of(site)]++;
    } else if (job->role == SLV_SCATTER_TILE) {
        lane->at_start = take_reading(site, worker);
        open_tile(job, worker);
    } else if (job->role == SLV_SCATTER_MERGE) {
        lane->at_start = take_reading(site, worker);
        merge(job);
    }
}

void slv_close_targets(slv_scatter_job *job, int worker)
{
    slv_scatter_lane *lane = &job->site->lanes[worker];
    if (job->role == SLV_SCATTER_GATE || job->role == SLV_SCATTER_JOIN)
        return;
    if (job->role == SLV_SCATTER_TILE)
        close_tile(job, worker);
    slv_cost cost = take_reading(job->site, worker);
    slv_cost_add(&cost, -1, lane->at_start);
    lane->pass.seconds += cost.seconds;
    lane->pass.merging += job->role == SLV_SCATTER_MERGE ? cost.seconds : 0;
    if (lane->committer.record && job->role == SLV_SCATTER_TILE)
        slv_cost_add(&lane->committer.record->total, 1, cost);
}

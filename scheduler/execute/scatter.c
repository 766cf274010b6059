#include "scheduler/execute/scatter.h"

#include "datawarehouse/mesh/ownership.h"
#include "datawarehouse/particles/bounds.h"
#include "runtime/runtime.h"
#include "scheduler/graph/near_task.h"

#include <selvedge/detail/swarm.h>
#include <string.h>

static slv_strategy strategy_of(const slv_scatter_site *site)
{
    return site->tuner.next;
}

/* The gate of one pass is the first to know all about the pass before. */
static void review_last_pass(slv_scatter_site *site)
{
    slv_pass pass = {0};
    for (slv_scatter_workspace *workspace = site->workspaces;
         workspace < site->workspaces + site->workspace_count; workspace++) {
        pass.seconds += workspace->pass.seconds;
        pass.merging += workspace->pass.merging;
        pass.updates += workspace->pass.updates;
        workspace->pass = (slv_pass){0};
        workspace->dirty.count = 0;
    }
    if (site->reserved)
        memset(site->reserved, 0, (size_t)site->workspace_count * sizeof *site->reserved);
    slv_tuner_review(&site->tuner, pass);
}

static void note_conflict(slv_log *log, const slv_scatter *scatter, const void *element)
{
    const slv_scatter_workspace *workspace = (slv_scatter_workspace *)log;
    const slv_scatter_site *site = workspace->tile->site;
    const int target = (int)(scatter - workspace->tile->rules);
    const slv_array *array = site->targets.items[target].array;
    const slv_strides strides = scatter->strides;
    const int *lo = scatter->lo;
    const int64_t first = scatter->origin + lo[0] + lo[1] * strides.row + lo[2] * strides.plane;
    const int64_t offset = (((const char *)element - (char *)array->memory[SLV_HOST].data) /
                                (int64_t)slv_type_size(array->type) -
                            first) %
                           strides.component;
    const int point[3] = {lo[0] + (int)(offset % strides.row),
                          lo[1] + (int)(offset % strides.plane / strides.row),
                          lo[2] + (int)(offset / strides.plane)};
    slv_count_conflict(workspace->committer.record, slv_use_behind(site, target)->var->name, point);
}

/* Particles are mostly in the order of their members, so a worker leaves the others' parts alone.
 */
static void find_members(slv_scatter_tile *tile)
{
    const slv_range range = slv_range_of(tile->family);
    int first = INT_MAX;
    int last = 0;
    for (int64_t particle = range.first; particle < range.end; particle++) {
        first = slv_min(first, tile->family->member[particle]);
        last = slv_max(last, tile->family->member[particle]);
    }
    tile->place.first_member = first;
    tile->place.end_member = last + 1;
}

static bool share_elements(const slv_scatter_site *site, const slv_scatter_place *a,
                           const slv_scatter_place *b)
{
    if (a->block != b->block || !slv_box_overlaps(a->reach, b->reach))
        return false;
    for (int n = 0; n < site->targets.count; n++)
        if (!a->end_member || !slv_use_behind(site, n)->members)
            return true;
    return a->first_member < b->end_member && b->first_member < a->end_member;
}

static bool is_free(const slv_scatter_site *site, int worker, const slv_scatter_place *place,
                    int copy)
{
    for (int other = 0; other < site->workspace_count; other++)
        if (other != worker && site->reserved[other].copy == copy &&
            share_elements(site, place, &site->reserved[other]))
            return false;
    return true;
}

/* Chooses the place's copy. There is one for each other worker, so some copy is always free. The
 * one with the worker's number is the likeliest to be in its cache. */
static void reserve(slv_scatter_site *site, int worker, slv_scatter_place *place)
{
    slv_scatter_place *held = &site->reserved[worker];
    place->copy = held->copy;
    if (place->block == held->block && slv_box_contains(held->reach, place->reach) &&
        place->first_member == held->first_member && place->end_member == held->end_member)
        return;
    pthread_mutex_lock(&site->reserving);
    place->copy = is_free(site, worker, place, 0) ? 0 : worker;
    for (int next = 1; !is_free(site, worker, place, place->copy); next++)
        place->copy = next;
    *held = *place;
    pthread_mutex_unlock(&site->reserving);
}

static void open_tile(slv_scatter_tile *tile, int worker)
{
    slv_scatter_site *site = tile->site;
    const slv_strategy strategy = strategy_of(site);
    slv_scatter_workspace *workspace = &site->workspaces[worker];
    slv_log *log = &workspace->committer.log;
    workspace->tile = tile;
    tile->place.copy = 0;
    if (site->reserved && strategy == SLV_BY_PRIVATE_COPIES) {
        if (tile->family)
            find_members(tile);
        reserve(site, worker, &tile->place);
    }
    log->clash = workspace->committer.record ? note_conflict : NULL;
    log->commit = strategy == SLV_BY_LOCKS ? slv_commit_under_locks : slv_commit_as_transaction;
    for (int n = 0; n < site->targets.count; n++) {
        const slv_scatter_target *target = &site->targets.items[n];
        slv_scatter *rules = &tile->rules[n];
        rules->log = log;
        rules->updates = 0;
        rules->mode = strategy == SLV_BY_PRIVATE_COPIES ? SLV_ADD_PLAINLY
                      : strategy == SLV_BY_ATOMICS      ? SLV_ADD_ATOMICALLY
                                                        : SLV_ADD_TO_LOG;
        if (tile->place.copy > 0)
            tile->views[target->use].data = target->copies[tile->place.copy].memory[SLV_HOST].data;
    }
}

/* A worker's tiles mostly follow each other, and make one box. */
static void mark_dirty(slv_scatter_workspace *workspace, slv_scatter_place place)
{
    SLV_FOR_EACH (known, workspace->dirty) {
        const slv_box both = slv_box_around(known->patches, place.patches);
        if (known->block == place.block && known->copy == place.copy &&
            known->first_member <= place.end_member && place.first_member <= known->end_member &&
            slv_box_volume(both) <=
                slv_box_volume(known->patches) + slv_box_volume(place.patches)) {
            known->patches = both;
            known->first_member = slv_min(known->first_member, place.first_member);
            known->end_member = slv_max(known->end_member, place.end_member);
            return;
        }
    }
    workspace->dirty.items[workspace->dirty.count++] = place;
}

static void close_tile(const slv_scatter_tile *tile, int worker)
{
    const slv_scatter_site *site = tile->site;
    slv_scatter_workspace *workspace = &site->workspaces[worker];
    slv_commit_(tile->rules);
    int64_t updates = 0;
    for (int n = 0; n < site->targets.count; n++)
        updates += tile->rules[n].updates;
    workspace->pass.updates += updates;
    if (workspace->committer.record)
        workspace->committer.record->updates += updates;
    if (updates > 0 && tile->place.copy > 0)
        mark_dirty(workspace, tile->place);
}

/* The components of a target from `first` to `end`, in one block. */
static slv_array part_of(const slv_scatter_target *target, const slv_block *block, int first,
                         int end)
{
    slv_array array = slv_block_in(target->array, block, false);
    array.origin += (int64_t)first * array.strides.component;
    array.components = end - first;
    return array;
}

static void clear_box(const slv_array *array, const slv_view *view, slv_box box)
{
    slv_copy clear = {SLV_COPY_FILL, array->type, .components = array->components};
    slv_copy_box room;
    if (!slv_box_empty(box))
        slv_copy_on_host(slv_copy_between(&clear, &room, view, view, box));
}

static bool is_row_zero(const slv_view *view, slv_type type, slv_box plane, int j)
{
    const size_t size = slv_type_size(type);
    const char *row =
        (const char *)view->data + slv_offset(view, plane.lo[0], j, plane.lo[2]) * (int64_t)size;
    return *row == 0 && memcmp(row, row + 1, (size_t)slv_box_length(plane, 0) * size - 1) == 0;
}

static slv_box rows_in_use(const slv_view *view, slv_type type, slv_box plane)
{
    while (plane.lo[1] < plane.hi[1] && is_row_zero(view, type, plane, plane.lo[1]))
        plane.lo[1]++;
    while (plane.lo[1] < plane.hi[1] && is_row_zero(view, type, plane, plane.hi[1] - 1))
        plane.hi[1]--;
    return plane;
}

/* Leaves the copy at 0, so it does no harm to merge a point twice. What is still 0 is only read,
 * and so takes no memory. */
static void merge_box(const slv_scatter_site *site, int target, slv_scatter_place place,
                      slv_box box)
{
    const slv_scatter_target *it = &site->targets.items[target];
    const slv_use *use = slv_use_behind(site, target);
    const bool by_member = use->members && place.end_member;
    const int each = by_member ? it->array->components / use->members : 0;
    const int end = by_member ? place.end_member * each : it->array->components;
    for (int c = place.first_member * each; c < end && !slv_box_empty(box); c++) {
        const slv_array array = part_of(it, place.block, c, c + 1);
        const slv_view shared = slv_array_view(&array, SLV_HOST);
        slv_view private = shared;
        private.data = it->copies[place.copy].memory[SLV_HOST].data;
        slv_copy sum = {SLV_COPY_SUM, array.type, 1, .factor = slv_scatter_limit(use),
                        .mishap = &site->mishaps[target]};
        slv_copy_box room;
        /* Plane by plane, so that each is added and cleared while it is in the cache. */
        for (int n = 0; n < slv_box_length(box, 2); n++) {
            const slv_box rows =
                rows_in_use(&private, array.type, slv_box_slice(box, 2, n, slv_box_length(box, 2)));
            if (!slv_box_empty(rows))
                slv_copy_on_host(slv_copy_between(&sum, &room, &shared, &private, rows));
            clear_box(&array, &private, rows);
        }
    }
}

static void merge_patches(const slv_scatter_site *site, slv_scatter_place place, slv_box within)
{
    const slv_box cells = slv_cells_of(site->task->grid, place.patches);
    for (int n = 0; n < site->targets.count; n++) {
        const slv_box reach =
            slv_scatter_reach(slv_use_behind(site, n), site->task->stagger, cells);
        merge_box(site, n, place, slv_box_intersect(reach, within));
    }
}

static void merge(const slv_scatter_site *site, slv_box within)
{
    for (int worker = 0; worker < site->workspace_count; worker++) {
        SLV_FOR_EACH (dirty, site->workspaces[worker].dirty) {
            slv_scatter_place place = *dirty;
            if (dirty->block) {
                merge_patches(site, place, within);
                continue;
            }
            SLV_FOR_EACH (block, site->task->grid->layout->own) {
                place.block = block;
                place.patches = block->patches;
                merge_patches(site, place, within);
            }
        }
    }
}

/* All is 0 if neither a trial nor the profile needs it. */
static slv_cost take_reading(const slv_scatter_site *site, int worker)
{
    const slv_speculation_record *record = site->workspaces[worker].committer.record;
    if (record)
        return slv_meter_read(record->meter);
    return (slv_cost){.seconds = slv_tuner_has_choice(&site->tuner) ? slv_seconds() : 0};
}

static slv_cost cost_since(const slv_scatter_site *site, int worker, slv_cost start)
{
    slv_cost cost = take_reading(site, worker);
    slv_cost_add(&cost, -1, start);
    site->workspaces[worker].pass.seconds += cost.seconds;
    return cost;
}

void slv_open_targets(slv_scatter_tile *tile, int worker)
{
    tile->site->workspaces[worker].at_start = take_reading(tile->site, worker);
    open_tile(tile, worker);
}

void slv_close_targets(slv_scatter_tile *tile, int worker)
{
    const slv_scatter_workspace *workspace = &tile->site->workspaces[worker];
    close_tile(tile, worker);
    const slv_cost cost = cost_since(tile->site, worker, workspace->at_start);
    if (workspace->committer.record)
        slv_cost_add(&workspace->committer.record->total, 1, cost);
}

/* The transfer before it has cleared the ghosts. */
static void clear_near_particles(const slv_scatter_site *site, int target, slv_box within)
{
    const slv_use *use = slv_use_behind(site, target);
    const slv_region *region = &site->task->desc.region;
    const int members = slv_max(use->members, 1);
    const int each = use->var->components / members;
    SLV_FOR_EACH (block, site->task->grid->layout->own) {
        const slv_box own = slv_box_intersect(slv_claim_of(block, use->var->stagger, 0), within);
        for (int n = 0; n < members; n++) {
            const slv_array array =
                part_of(&site->targets.items[target], block, n * each, (n + 1) * each);
            const slv_view view = slv_array_view(&array, SLV_HOST);
            const slv_box near =
                slv_box_near(region->particles, use->members ? n : SLV_ALL_MEMBERS, region->ghosts);
            clear_box(&array, &view, slv_box_intersect(own, near));
        }
    }
}

static void run_clear(slv_node *node, slv_job job)
{
    (void)job;
    const slv_scatter_node *it = (slv_scatter_node *)node;
    for (int n = 0; n < it->site->targets.count; n++)
        if (slv_clears_only_near(it->site->task, slv_use_behind(it->site, n)))
            clear_near_particles(it->site, n, it->box);
}

static void run_gate(slv_node *node, slv_job job)
{
    slv_scatter_site *site = ((slv_scatter_node *)node)->site;
    review_last_pass(site);
    if (site->workspaces[job.worker].committer.record)
        site->workspaces[job.worker].committer.record->passes[strategy_of(site)]++;
}

static void run_join(slv_node *node, slv_job job)
{
    (void)node, (void)job;
}

static void run_merge(slv_node *node, slv_job job)
{
    const slv_scatter_node *it = (slv_scatter_node *)node;
    const slv_cost start = take_reading(it->site, job.worker);
    merge(it->site, it->box);
    it->site->workspaces[job.worker].pass.merging +=
        cost_since(it->site, job.worker, start).seconds;
}

const slv_node_kind slv_clear_kind = {sizeof(slv_scatter_node), .run = run_clear};
const slv_node_kind slv_gate_kind = {sizeof(slv_scatter_node), .run = run_gate};
const slv_node_kind slv_join_kind = {sizeof(slv_scatter_node), .run = run_join};
const slv_node_kind slv_merge_kind = {sizeof(slv_scatter_node), .run = run_merge};

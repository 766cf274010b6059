#include "scheduler/diagnostics/bin_sums.h"

#include "datawarehouse/metric.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/device/bin_job.h"

#include <stdlib.h>

enum {
    TILE_CELLS = 8192,
    MOST_SUMS_PER_WORKER = 1 << 16,
    STAGGERS = 8
};

typedef SLV_LIST(slv_copy_box) tile_list;

typedef struct survey {
    const slv_diagnostic *subject;
    const slv_bins_desc *desc;
    slv_binned *sums;
    slv_arena arena;
    int levels; /* on which all the inputs have values */
} survey;

/* Some cells, and where a block has one of the points of each. */
typedef struct piece {
    const slv_block *block;
    slv_box cells;
    int to_point[3];
} piece;

static void add_bare_tiles(survey *it, tile_list *tiles, const piece *whole)
{
    const slv_grid *grid = whole->block->layout->grid;
    const slv_layout *finer = grid->depth + 1 < it->levels ? slv_finer_layout(grid) : NULL;
    const slv_placing *at = &whole->block->placing;
    slv_box counts = {0};
    for (int axis = 0, room = TILE_CELLS; axis < 3; axis++) {
        const int length = slv_box_length(whole->cells, axis);
        counts.hi[axis] = slv_divide_up(length, room);
        room /= slv_min(length, room);
    }
    SLV_FOR_BOX (counts, x, y, z) {
        slv_box cells = whole->cells;
        for (int axis = 0; axis < 3; axis++)
            cells = slv_box_slice(cells, axis, (int[3]){x, y, z}[axis], counts.hi[axis]);
        const slv_boxes bare = slv_cover_of(&it->arena, grid, finer, 0, cells).bare;
        SLV_FOR_EACH (box, bare) {
            const slv_box points = slv_box_shift(*box, whole->to_point);
            const int *first = points.lo;
            slv_copy_box tile = {
                .from = {at->origin + first[0] + first[1] * at->row + first[2] * at->plane, at->row,
                         at->plane}};
            for (int axis = 0; axis < 3; axis++) {
                tile.start[axis] = box->lo[axis];
                tile.extent[axis] = slv_box_length(*box, axis);
            }
            SLV_APPEND(&it->arena, *tiles, tile);
        }
    }
}

/* A point's owner adds it once for each cell around it that the level has, and no finer one covers.
 * `side` has a bit for each axis on which the point is on the cell's high side. */
static void add_tiles_of(survey *it, tile_list *tiles, const slv_block *block, slv_box points,
                         unsigned side)
{
    const int back[3] = {-slv_staggered(side, 0), -slv_staggered(side, 1), -slv_staggered(side, 2)};
    const slv_box cells = slv_inside_walls(block->layout->grid, 0, slv_box_shift(points, back));
    const slv_contacts near = slv_blocks_at(&it->arena, block->layout, 0, cells);
    SLV_FOR_EACH (other, near) {
        piece part = {block, .cells = slv_box_intersect(slv_box_shift(cells, other->shift),
                                                        other->block->cells)};
        for (int axis = 0; axis < 3; axis++)
            part.to_point[axis] = -back[axis] - other->shift[axis];
        if (!slv_box_empty(part.cells))
            add_bare_tiles(it, tiles, &part);
    }
}

static tile_list tiles_in(survey *it, slv_blocks blocks, unsigned stagger)
{
    tile_list tiles = {0};
    SLV_FOR_EACH (block, blocks) {
        const slv_boxes own = slv_points_of_block(&it->arena, block, stagger);
        SLV_FOR_EACH (points, own)
            for (unsigned side = 0; side <= stagger; side++)
                if (!(side & ~stagger))
                    add_tiles_of(it, &tiles, block, *points, side);
    }
    return tiles;
}

static size_t count_sums(const slv_bin_job *job)
{
    return (size_t)job->components * ((size_t)job->count + SLV_EXTRA_BINS);
}

static void merge_sums(slv_binned *into, const slv_binned *from, size_t count)
{
    for (size_t n = 0; n < count; n++)
        slv_binned_merge(&into[n], from[n]);
}

typedef struct shared_job {
    const slv_bin_job *job;
    slv_binned *sums; /* for each worker's list */
    atomic_int next_tile;

} shared_job;

static void take_tiles(void *context, slv_ticket ticket, int worker, bool waited)
{
    (void)worker;
    (void)waited;
    shared_job *shared = context;
    slv_bin_job own = *shared->job;
    own.sums = shared->sums + (size_t)ticket.home * count_sums(&own);
    for (int n = 0; (n = atomic_fetch_add(&shared->next_tile, 1)) < own.tile_count;)
        slv_fill_bins_on_host(&own, &own.tiles[n]);
}

static void run_on_host(survey *it, const slv_bin_job *job)
{
    const slv_runtime *rt = it->subject->grid->rt;
    const size_t count = count_sums(job);
    const int lists =
        count > MOST_SUMS_PER_WORKER ? 1 : slv_min(rt->placement.threads, job->tile_count);
    shared_job shared = {job, SLV_NEW(&it->arena, slv_binned, (size_t)lists * count), 0};
    slv_workers_run_all(rt->workers, take_tiles, &shared, lists, 1);
    for (int home = 0; home < lists; home++)
        merge_sums(job->sums, shared.sums + (size_t)home * count, count);
}

/* The job's tables go there in one piece, behind empty sums, and only the sums come back. */
static void run_on_gpu(slv_runtime *rt, const slv_bin_job *job)
{
    slv_bin_job there = *job;
    const size_t sum_bytes = count_sums(job) * sizeof *job->sums;
    const struct {
        const void **place;
        size_t bytes;
    } tables[] = {{(const void **)&there.tiles, (size_t)job->tile_count * sizeof *job->tiles},
                  {(const void **)&there.edges, ((size_t)job->count + 1) * sizeof(double)},
                  {(const void **)&there.measures,
                   job->measures ? (size_t)job->measures[0] * sizeof(double) : 0}};
    const size_t bytes = sum_bytes + tables[0].bytes + tables[1].bytes + tables[2].bytes;
    size_t room = SLV_PAGE; /* a power of two, so that the pool gets few sizes */
    while (room < bytes)
        room *= 2;
    char *staged = slv_pool_take(rt, SLV_HOST, room);
    char *device = staged ? slv_pool_take(rt, SLV_GPU, room) : NULL;
    if (device) {
        memset(staged, 0, sum_bytes);
        there.sums = (slv_binned *)device;
        for (size_t n = 0, used = sum_bytes; n < SLV_LENGTH(tables) && tables[n].bytes; n++) {
            memcpy(staged + used, *tables[n].place, tables[n].bytes);
            *tables[n].place = device + used;
            used += tables[n].bytes;
        }
        const slv_device_calls *calls = rt->device->calls;
        calls->copy_bytes(rt->device, 0, device, staged, bytes);
        calls->fill_bins(rt->device, 0, &there);
        calls->copy_bytes(rt->device, 0, staged, device, sum_bytes);
        if (!slv_wait_in(rt, SLV_GPU))
            merge_sums(job->sums, (const slv_binned *)staged, count_sums(job));
    }
    slv_pool_give_back(rt, staged);
    slv_pool_give_back(rt, device);
}

static slv_bin_job job_on(const slv_grid *level, const slv_bins_desc *desc, unsigned stagger)
{
    const slv_grid_info *info = &level->info;
    slv_bin_job job = {.components = 1,
                       .scale = ldexp(1, -__builtin_popcount(stagger)),
                       .measures = slv_measures_of(level),
                       .geometry = slv_geometry_of(level, 0),
                       .axis = slv_axis_of_rule(desc->by),
                       .edges = desc->edges,
                       .count = desc->count};
    for (int axis = 0; axis < info->dimensions; axis++) {
        job.scale *= job.measures ? 1 : info->spacing[axis];
        job.radial[axis] = slv_is_radial(desc->by, axis);
        job.center[axis] = desc->center[axis];
        job.period[axis] = info->periodic[axis] ? info->upper[axis] - info->lower[axis] : 0;
    }
    return job;
}

static slv_array *array_of(const slv_var *var, const slv_grid *level, int array)
{
    return var ? &slv_var_on(var, level->depth)->field.arrays[array] : NULL;
}

static slv_bin_input input_from(slv_runtime *rt, slv_array *array, int component, slv_space space)
{
    if (!array || !slv_array_bring(rt, array, space))
        return (slv_bin_input){0};
    return (slv_bin_input){array->memory[space].data, array->type,
                           component * array->strides.component};
}

/* Runs on the GPU if that has the latest of any input. Without `var`, it adds the weights. */
static void run_job(survey *it, slv_bin_job job, const slv_grid *level, int array,
                    const slv_var *var)
{
    slv_runtime *rt = level->rt;
    slv_space space = SLV_HOST;
    SLV_FOR_EACH (input, it->subject->inputs)
        if (array_of(*input, level, array)->valid == slv_space_bit(SLV_GPU))
            space = SLV_GPU;
    const slv_bins_desc *desc = it->desc;
    slv_array *values = array_of(var, level, array);
    job.values = input_from(rt, values, 0, space);
    job.key = input_from(rt, array_of(desc->key, level, array), desc->key_component, space);
    job.weight =
        input_from(rt, array_of(desc->weight, level, array), desc->weight_component, space);
    if (values) {
        job.components = values->components;
        job.component_stride = values->strides.component;
    }
    if (slv_failure(rt) || job.tile_count == 0)
        return;
    if (space == SLV_GPU)
        run_on_gpu(rt, &job);
    else
        run_on_host(it, &job);
}

static void sum_array(survey *it, const slv_grid *level, int array)
{
    const slv_vars fields = it->subject->fields;
    const slv_var *leader = it->desc->key ? it->desc->key : it->desc->weight;
    tile_list tiles[STAGGERS] = {0};
    slv_binned *sums = it->sums;
    for (int n = -1; n < fields.count; n++) {
        const slv_var *var = n < 0 ? NULL : fields.items[n];
        const unsigned stagger = var ? var->stagger : leader ? leader->stagger : 0;
        if (!tiles[stagger].items)
            tiles[stagger] = tiles_in(it, level->layout->in_array[array], stagger);
        slv_bin_job job = job_on(level, it->desc, stagger);
        job.tiles = tiles[stagger].items;
        job.tile_count = tiles[stagger].count;
        job.sums = sums;
        run_job(it, job, level, array, var);
        sums += count_sums(&job) * (size_t)(var ? var->components : 1);
    }
}

static void sum_levels(void *context)
{
    survey *it = context;
    for (int depth = 0; depth < it->levels; depth++) {
        const slv_grid *level = slv_var_on(it->subject->inputs.items[0], depth)->grid;
        for (int array = 0; array < level->layout->array_count; array++)
            sum_array(it, level, array);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the types */
static void merge_for_mpi(void *from, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    merge_sums(into, from, (size_t)*count);
}

static void sum_over_ranks(const slv_runtime *rt, slv_binned *sums, int count)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op merge = MPI_OP_NULL;
    SLV_MPI(MPI_Type_contiguous(sizeof *sums, MPI_BYTE, &type));
    SLV_MPI(MPI_Type_commit(&type));
    SLV_MPI(MPI_Op_create(merge_for_mpi, true, &merge));
    const int most = (int)(rt->options.max_message_bytes / (int64_t)sizeof *sums);
    for (int done = 0; done < count; done += most)
        SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, sums + done, slv_min(count - done, most), type, merge,
                              rt->comm));
    SLV_MPI(MPI_Op_free(&merge));
    SLV_MPI(MPI_Type_free(&type));
}

slv_binned *slv_sum_bins(const slv_diagnostic *it, const slv_bins_desc *desc, int columns)
{
    slv_runtime *rt = it->grid->rt;
    const int count = (desc->count + SLV_EXTRA_BINS) * (columns + 1);
    survey all = {it, desc, slv_calloc(rt, (size_t)count, sizeof(slv_binned)),
                  .levels = SLV_MAX_LEVELS};
    SLV_FOR_EACH (var, it->inputs)
        all.levels = slv_min(all.levels, slv_levels_with_value(*var));
    if (all.sums)
        slv_work_in(rt, &all.arena, sum_levels, &all, "to fill bins");
    slv_arena_free(&all.arena);
    if (slv_agree(rt)) {
        free(all.sums);
        return NULL;
    }
    sum_over_ranks(rt, all.sums, count);
    return all.sums;
}

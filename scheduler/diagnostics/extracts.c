#include "scheduler/diagnostics/extracts.h"

#include "datawarehouse/files/series.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/metric.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/ir/op.h"
#include "scheduler/one_use.h"

#include <stdio.h>

enum {
    MOST_STAGES = 2, /* of coarsening, each by at most SLV_MOST_FINER */
    MOST_CELLS_OF_A_USUAL_SLICE = 4096 * 4096
};

typedef struct extract {
    slv_diagnostic base;
    slv_grid *grids[MOST_STAGES]; /* the last is written */
    int stages;

    /* Of a slice. */
    int axis; /* -1 if it is none */
    double position;
    int levels_asked;
    const slv_grid *level; /* whose spacing its grid has */
    int layer;             /* there */
} extract;

static const int in_place[3] = {0};

static extract *add_extract(slv_grid *grid, const char *title, const char *prefix, const char *name,
                            slv_var *const *fields, slv_interval every)
{
    const slv_diagnostic_desc desc = {
        SLV_EXTRACT_KIND, title, prefix, name, slv_listed_fields(grid->rt, fields, title),
        .every = every};
    return slv_declare_diagnostic(grid, &desc, sizeof(extract), NULL);
}

slv_diagnostic *slv_declare_slice(slv_grid *grid, const slv_slice_desc *desc, const char *title)
{
    if (desc->axis < 0 || desc->axis >= grid->info.dimensions || desc->levels < 0) {
        slv_fail(grid->rt, SLV_BAD_INPUT, "%s: %s", title,
                 desc->levels < 0 ? "the number of levels is negative"
                                  : "the grid lacks that axis");
        return NULL;
    }
    slv_check_position(grid, desc->axis, desc->position, title);
    slv_short_text name;
    snprintf(name.text, sizeof name.text, "%c=%.24s", "xyz"[desc->axis],
             slv_rounded_text(desc->position, SLV_POSITION_DIGITS).text);
    extract *it = add_extract(grid, title, SLV_SLICE_LABEL, desc->name ? desc->name : name.text,
                              desc->fields, desc->every);
    if (!it)
        return NULL;
    *it = (extract){it->base, .stages = 1, .axis = desc->axis, .position = desc->position,
                    .levels_asked = desc->levels};
    return &it->base;
}

/* NULL is a recorded failure. `ratio` is left with what is still to be done. */
static slv_grid *coarser_than(const slv_grid *fine, int ratio[3])
{
    slv_grid_desc desc = slv_desc_like(fine);
    int by[3];
    for (int axis = 0; axis < 3; axis++) {
        by[axis] = slv_min(__builtin_ctz((unsigned)ratio[axis]), SLV_MOST_FINER);
        desc.cells[axis] >>= by[axis];
        ratio[axis] >>= by[axis];
    }
    slv_grid *grid = slv_grid_create(fine->rt, &desc);
    for (int axis = 0; grid && axis < 3; axis++)
        grid->fineness[axis] = fine->fineness[axis] - by[axis];
    return grid;
}

slv_diagnostic *slv_declare_coarsened(slv_grid *grid, const slv_coarsened_desc *desc,
                                      const char *title)
{
    slv_runtime *rt = grid->rt;
    int ratio[3] = {1, 1, 1};
    bool alike = true;
    slv_short_text name = {""};
    for (int axis = 0; axis < grid->info.dimensions; axis++) {
        const int by = ratio[axis] = desc->ratio[axis] ? desc->ratio[axis] : 1;
        if (by < 1 || by > 1 << (MOST_STAGES * SLV_MOST_FINER) || (by & (by - 1)) ||
            grid->info.cells[axis] % by)
            slv_fail(rt, SLV_BAD_INPUT,
                     "%s: the ratio along %c is %d; it takes 1, 2, 4, 8 or 16, and must divide the "
                     "%d cells",
                     title, "xyz"[axis], by, grid -> info.cells[axis]);
        alike = alike && by == ratio[0];
        slv_append_text(name.text, sizeof name.text, axis ? "x%d" : "%d", by);
    }
    if (alike && ratio[0] == 1)
        slv_fail(rt, SLV_BAD_INPUT, "%s: no ratio is above 1", title);
    if (alike)
        name.text[strcspn(name.text, "x")] = '\0';
    extract made = {.axis = -1};
    for (const slv_grid *fine = grid;
         fine && !slv_failure(rt) && (ratio[0] | ratio[1] | ratio[2]) > 1;)
        fine = made.grids[made.stages++] = coarser_than(fine, ratio);
    extract *it = add_extract(grid, title, SLV_COARSE_LABEL, desc->name ? desc->name : name.text,
                              desc->fields, desc->every);
    if (!it)
        return NULL;
    made.base = it->base;
    *it = made;
    return &it->base;
}

slv_status slv_grid_output_slice(slv_grid *grid, const slv_slice_desc *desc)
{
    if (slv_may_declare(grid, desc, __func__, true))
        slv_declare_slice(grid, desc, __func__);
    return grid ? slv_failure(grid->rt) : SLV_BAD_INPUT;
}

slv_status slv_grid_output_coarsened(slv_grid *grid, const slv_coarsened_desc *desc)
{
    if (slv_may_declare(grid, desc, __func__, true))
        slv_declare_coarsened(grid, desc, __func__);
    return grid ? slv_failure(grid->rt) : SLV_BAD_INPUT;
}

static const slv_grid *level_for(const extract *it)
{
    const slv_grid *grid = it->base.grid;
    const int most = it->levels_asked ? it->levels_asked : SLV_MAX_LEVELS;
    while (grid->depth + 1 < slv_min(most, grid->info.levels)) {
        const slv_grid *finer = grid->hierarchy->grids[grid->depth + 1];
        if (!it->levels_asked &&
            finer->info.cell_count / finer->info.cells[it->axis] > MOST_CELLS_OF_A_USUAL_SLICE)
            break;
        grid = finer;
    }
    return grid;
}

/* The grid may have been adapted since the slice was declared. */
static void place_slice(extract *it)
{
    const slv_grid *level = level_for(it);
    if (level == it->level && it->grids[0])
        return;
    const slv_grid_info *info = &level->info;
    const int axis = it->axis;
    if (!it->levels_asked && level->depth + 1 < info->levels && level->rt->rank == 0)
        slv_tell(level->rt, "note", "%s shows %d of the %d levels, to stay within %d cells",
                 it->base.title, level->depth + 1, info->levels, MOST_CELLS_OF_A_USUAL_SLICE);
    const double index = (it->position - info->lower[axis]) / info->spacing[axis];
    it->level = level;
    it->layer = slv_clamp((int)floor(index + SLV_POSITION_SLACK), 0, info->cells[axis] - 1);
    slv_grid_desc desc = slv_desc_like(level);
    desc.cells[axis] = 1;
    desc.periodic[axis] = false;
    desc.lower[axis] = info->lower[axis] + it->layer * info->spacing[axis];
    desc.upper[axis] = desc.lower[axis] + info->spacing[axis];
    it->grids[0] = slv_grid_create(level->rt, &desc);
    if (it->grids[0])
        memcpy(it->grids[0]->fineness, level->fineness, sizeof level->fineness);
}

/* The variable of the same name on one of the extract's grids. NULL is a recorded failure. */
static slv_var *counterpart_on(slv_grid *grid, const slv_var *var)
{
    for (slv_var *known = grid->vars; known; known = known->next)
        if (strcmp(known->name, var->name) == 0)
            return known;
    slv_var_desc desc = slv_var_describe(var).desc;
    desc.temporary = false;
    desc.stage_of = NULL;
    desc.stage_time = 0;
    return slv_var_create(grid, &desc);
}

static slv_contacts all_blocks(slv_arena *arena, const slv_grid *grid)
{
    return slv_blocks_at(arena, grid->layout, 0, grid->all_cells);
}

/* What one level has of the slice. A point that it lacks takes the value at or below it. */
static slv_transfer *slicing(slv_arena *arena, const extract *it, const slv_var *from)
{
    slv_transfer *transfer = slv_transfer_between(arena, it->grids[0], from->grid);
    const slv_contacts readers = all_blocks(arena, it->grids[0]);
    int to_layer[3] = {0};
    to_layer[it->axis] = it->layer;
    SLV_FOR_EACH (reader, readers) {
        const slv_box points = slv_claim_of(reader->block, from->stagger, 0);
        const slv_contacts owners = slv_blocks_for(
            arena, from->grid->layout, from->stagger,
            slv_cells_over(from->grid, it->level, slv_box_shift(points, to_layer)), reader->block);
        SLV_FOR_EACH (owner, owners) {
            slv_box_pair pair = {slv_site_of(reader->block), .from = slv_site_of(owner->block)};
            int back[3];
            for (int axis = 0; axis < 3; axis++) {
                pair.to_source[axis] =
                    to_layer[axis] + owner->shift[axis] * (1 << -transfer->finer[axis]);
                back[axis] = -pair.to_source[axis];
            }
            const slv_boxes held = slv_points_of_block(arena, owner->block, from->stagger);
            SLV_FOR_EACH (box, held) {
                pair.box = slv_box_intersect(
                    points, slv_box_shift(slv_cells_over(it->level, from->grid, *box), back));
                slv_add_pair(arena, transfer, pair);
            }
        }
    }
    return transfer;
}

/* The coarse cells that lie across the edge of a fine block are gathered in a buffer first. */
typedef struct coarsening {
    slv_transfer *direct, *to_buffer, *from_buffer;
    int64_t buffered;
} coarsening;

static void add_fine_block(slv_arena *arena, coarsening *it, const slv_block *block,
                           const slv_var *to)
{
    const slv_grid *fine = block->layout->grid;
    const slv_box own = slv_claim_of(block, to->stagger, 0);
    slv_box all; /* the coarse points whose first fine one is the block's */
    slv_box whole;
    for (int axis = 0; axis < 3; axis++) {
        const int finer = it->direct->finer[axis];
        all.lo[axis] = whole.lo[axis] = slv_scale_border(own.lo[axis], -finer);
        all.hi[axis] = slv_scale_border(own.hi[axis], -finer);
        whole.hi[axis] = slv_staggered(to->stagger, axis) ? all.hi[axis] : own.hi[axis] >> finer;
    }
    slv_give_to_owners(arena, it->direct, slv_site_of(block), to->grid->layout, to->stagger, whole,
                       in_place);
    slv_boxes across = {0};
    slv_boxes_add(arena, &across, all);
    slv_boxes_remove(arena, &across, whole);
    SLV_FOR_EACH (box, across) {
        const slv_box under =
            slv_inside_walls(fine, to->stagger, slv_cells_over(fine, to->grid, *box));
        const slv_site site = slv_site_in_buffer(arena, block, under, &it->buffered);
        slv_boxes points = slv_one_box(arena, under);
        slv_take_from_owners(arena, it->to_buffer, site, fine->layout, to->stagger, &points);
        slv_give_to_owners(arena, it->from_buffer, site, to->grid->layout, to->stagger, *box,
                           in_place);
    }
}

static void add_coarsening(slv_compiler *c, slv_moves moves[2], slv_var *from, slv_var *to)
{
    slv_arena *arena = &c->scratch;
    const slv_grid *fine = from->grid;
    coarsening it = {slv_transfer_between(arena, to->grid, fine),
                     slv_transfer_between(arena, fine, fine),
                     .from_buffer = slv_transfer_between(arena, to->grid, fine)};
    const slv_contacts blocks = all_blocks(arena, fine);
    SLV_FOR_EACH (each, blocks)
        add_fine_block(arena, &it, each->block, to);
    slv_slot *source = slv_home_slot(c, from);
    slv_slot *buffer = slv_buffer_slot(c, from, fine->layout, it.buffered);
    SLV_APPEND(arena, moves[0], (slv_move){from, it.to_buffer, buffer, .from = source});
    slv_move mean = {to,
                     it.direct,
                     slv_home_slot(c, to),
                     source,
                     .kind = SLV_COPY_RESTRICT,
                     .measures = slv_measures_for(c, fine)};
    SLV_APPEND(arena, moves[1], mean);
    mean.transfer = it.from_buffer;
    mean.from = buffer;
    SLV_APPEND(arena, moves[1], mean);
}

typedef struct request {
    const extract *of;
    slv_vars vars;
} request;

static void build_coarsening(slv_compiler *c, slv_op *root, void *context)
{
    const request *asked = context;
    slv_grid *const *grids = asked->of->grids;
    for (int stage = 0; stage < asked->of->stages; stage++) {
        slv_moves moves[2] = {0};
        SLV_FOR_EACH (var, asked->vars)
            add_coarsening(c, moves, stage ? counterpart_on(grids[stage - 1], *var) : *var,
                           counterpart_on(grids[stage], *var));
        for (int n = 0; n < SLV_LENGTH(moves); n++)
            slv_add_transfer(c, &root->prologue, grids[stage], slv_usual_where(c->rt),
                             c->graph->name, moves[n]);
    }
}

/* Each level overwrites the one before. */
static void build_slicing(slv_compiler *c, slv_op *root, void *context)
{
    const request *asked = context;
    const extract *it = asked->of;
    for (int depth = 0; depth <= it->level->depth; depth++) {
        slv_transfer *by_centering[SLV_PER_PATCH] = {0};
        slv_moves moves = {0};
        SLV_FOR_EACH (var, asked->vars) {
            if (depth >= slv_levels_with_value(*var))
                continue;
            slv_var *from = slv_var_on(*var, depth);
            slv_var *to = counterpart_on(it->grids[0], *var);
            slv_transfer **transfer = &by_centering[from->centering];
            *transfer = *transfer ? *transfer : slicing(&c->scratch, it, from);
            SLV_APPEND(
                &c->scratch, moves,
                (slv_move){to, *transfer, slv_home_slot(c, to), slv_home_slot(c, from),
                           .kind = depth < it->level->depth ? SLV_COPY_REPEAT : SLV_COPY_PLAIN});
        }
        slv_add_transfer(c, &root->prologue, it->grids[0], slv_usual_where(c->rt), c->graph->name,
                         moves);
    }
}

slv_status slv_extract(slv_diagnostic *subject, slv_vars vars)
{
    extract *it = (extract *)subject;
    slv_runtime *rt = subject->grid->rt;
    if (it->axis >= 0)
        place_slice(it);
    if (it->stages > 1)
        slv_share_metric(it->grids[0], subject->grid);
    for (int stage = 0; stage < it->stages && !slv_failure(rt); stage++)
        SLV_FOR_EACH (var, vars)
            counterpart_on(it->grids[stage], *var);
    if (slv_agree(rt))
        return slv_failure(rt);

    slv_run_ops(rt, subject->title, it->axis >= 0 ? build_slicing : build_coarsening,
                &(request){it, vars});
    SLV_FOR_EACH (var, vars) {
        *var = counterpart_on(it->grids[it->stages - 1], *var);
        (*var)->has_value = true;
    }
    return slv_failure(rt);
}

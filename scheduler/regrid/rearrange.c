#include "scheduler/regrid/rearrange.h"

#include "datawarehouse/refinement/stash.h"
#include "runtime/geometry/family.h"
#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/levels/ghosts.h"
#include "scheduler/compile/lower.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/slots.h"
#include "scheduler/execute/loop.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_moved(const slv_hierarchy *hierarchy, const slv_var *twin)
{
    return twin->base->has_value && twin->base != hierarchy->desc.flags;
}

static void emit_refill(slv_tier *tier, const slv_stash *former)
{
    slv_compiler *c = tier->c;
    slv_refill *routes[2][4] = {0};
    slv_hauls slopes = {0};
    slv_hauls hauls = {0};
    SLV_FOR_EACH (old, former->twins) {
        slv_var *var = old->twin;
        if (var->grid != tier->grid || !is_moved(former->hierarchy, var))
            continue;
        const slv_mosaic *before = old->has_value ? former->mosaics[tier->grid->depth] : NULL;
        slv_refill **refill = &routes[before != NULL][slv_face_axis(var->stagger) + 1];
        if (!*refill) {
            *refill = SLV_NEW(&c->scratch, slv_refill, 1);
            **refill = slv_refill_routes(&c->scratch, tier->mosaic, before, tier->coarser->mosaic,
                                         var->stagger);
        }
        slv_buffer *to = slv_home_slot(c, var)->buffers[0];
        slv_buffer *coarse =
            slv_home_slot(c, slv_twin_on(var->base, tier->grid->depth - 1))->buffers[0];
        SLV_APPEND(&c->scratch, slopes, slv_haul_for_slopes(tier->coarser, var, coarse));
        SLV_APPEND(&c->scratch, hauls,
                   (slv_haul){var, &(*refill)->from_coarser, to, coarse, .discards = true,
                              .kind = SLV_REMAP_PROLONG});
        if (before)
            SLV_APPEND(&c->scratch, hauls,
                       (slv_haul){var, &(*refill)->from_old, to,
                                  .from = before->own.count ? slv_buffer_new(c, old->field.arrays,
                                                                             var->name, false)
                                                            : NULL});
    }
    const slv_space space = slv_usual_space(c->rt);
    slv_emit_hauls(c, slopes, space, slv_on_level(tier->coarser, "ghosts for slopes"));
    slv_emit_hauls(c, hauls, space, slv_on_level(tier, "regrid"));
}

static slv_loop *lower_refill(slv_compiler *c, slv_graph *graph, void *context)
{
    const slv_stash *former = context;
    slv_loop *loop = c->loop = slv_new_loop(c, graph, NULL);
    slv_tier *tiers = slv_make_tiers(c, former->hierarchy, slv_levels_in_use(former->hierarchy));
    slv_begin_tallies(c, (slv_steps){0});
    slv_begin_plan(c);
    for (slv_tier *tier = tiers->finer; tier; tier = tier->finer)
        emit_refill(tier, former);
    loop->prologue = slv_end_plan(c);
    return loop;
}

slv_program *slv_open_for_one_use(slv_graph *graph, slv_lowering *lower, void *context)
{
    uint64_t fingerprint = 0;
    slv_program *program = slv_compile_with(graph, lower, context, &fingerprint);
    if (!slv_agree(graph->rt)) {
        slv_program_open(program);
        slv_program_reserve(program);
    }
    if (!slv_agree(graph->rt))
        return program;
    slv_program_free(program);
    return NULL;
}

static void move_variables(slv_stash *former)
{
    slv_graph graph = {.rt = former->hierarchy->grids[0]->rt, .name = "regrid"};
    slv_program *program = slv_open_for_one_use(&graph, lower_refill, former);
    if (program)
        slv_enter_loop(program, program->loop);
    slv_program_free(program);
    free(graph.drawing);
}

static void note_move(const slv_stash *former)
{
    const slv_hierarchy *hierarchy = former->hierarchy;
    const int moved = slv_levels_moved_since(former);
    for (slv_scalar *scalar = hierarchy->grids[0]->rt->scalars; scalar; scalar = scalar->next)
        scalar->levels_moved = slv_min(scalar->levels_moved + moved, hierarchy->desc.levels - 1);
}

/* The patches are tidy and nested. */
static slv_status lay_out_levels(slv_hierarchy *hierarchy, const slv_patch_set *patches)
{
    slv_grid *base = hierarchy->grids[0];
    slv_stash other = slv_stash_of_patches(hierarchy, patches);
    slv_mosaic *shares = slv_mosaic_of_shares(base);
    if (!slv_agree(base->rt)) {
        slv_outdate_programs(base->rt);
        other.mosaics[0] = base->mosaic;
        base->mosaic = shares;
        slv_stash_swap(&other);
        note_move(&other);
        move_variables(&other);
        /* After a failure, level 0 is all that is left to go on from. */
        hierarchy->stale = slv_agree(base->rt) != SLV_OK;
        SLV_FOR_EACH (old, other.twins)
            old->twin->has_value = !hierarchy->stale && is_moved(hierarchy, old->twin);
    } else {
        slv_mosaic_free(shares);
    }
    slv_stash_free(&other);
    return slv_failure(base->rt);
}

typedef struct wish {
    const slv_hierarchy *hierarchy;
    slv_arena *arena;
    slv_patch_set *patches;
} wish;

static void complete(void *context)
{
    const wish *it = context;
    const slv_adapt_desc *desc = &it->hierarchy->desc;
    const slv_grid *base = it->hierarchy->grids[0];
    for (int n = 0; n < desc->region_count; n++) {
        const slv_refined_region *region = &desc->regions[n];
        const slv_grid *grid = it->hierarchy->grids[region->level];
        slv_add_patches_under(
            it->arena, &it->patches[region->level], grid,
            slv_cells_of_region(&base->info, 1 << slv_finer_by(grid, base, 0), region));
    }
    slv_nest(it->arena, it->hierarchy, it->patches);
}

static slv_status work_on(wish *it, void (*work)(void *context))
{
    slv_runtime *rt = it->hierarchy->grids[0]->rt;
    slv_work_in(rt, it->arena, work, it, "for the patches of its levels");
    return slv_agree(rt);
}

slv_status slv_rearrange(slv_hierarchy *hierarchy, slv_arena *arena, slv_patch_set *patches)
{
    slv_runtime *rt = hierarchy->grids[0]->rt;
    if (work_on(&(wish){hierarchy, arena, patches}, complete))
        return slv_failure(rt);
    bool same = !hierarchy->stale;
    for (int level = 1; level < hierarchy->desc.levels; level++) {
        const int64_t count = slv_count_patches(patches[level]);
        if (count > SLV_MAX_PATCHES_PER_LEVEL) {
            slv_fail(rt, SLV_BAD_INPUT,
                     "level %d would have %" PRId64
                     " patches, but the limit is %d; make them larger",
                     level, count, SLV_MAX_PATCHES_PER_LEVEL);
            return slv_agree(rt);
        }
        same = same && slv_same_patches(patches[level], hierarchy->grids[level]->mosaic->patches);
    }
    return same ? SLV_OK : lay_out_levels(hierarchy, patches);
}

static void keep_present_patches(void *context)
{
    const wish *it = context;
    for (int level = 1; level < it->hierarchy->desc.levels; level++) {
        const slv_mosaic *mosaic = it->hierarchy->grids[level]->mosaic;
        for (int n = 0; mosaic && n < mosaic->patches.count; n++)
            SLV_APPEND(it->arena, it->patches[level], mosaic->patches.items[n]);
    }
}

slv_status slv_refit_levels(slv_hierarchy *hierarchy)
{
    const slv_grid *base = hierarchy->grids[0];
    slv_store_refit(base->store);
    slv_update_twins(hierarchy);
    hierarchy->stale = hierarchy->stale || memcmp(base->mosaic->ghosts, base->store->ghosts,
                                                  sizeof base->store->ghosts) != 0;
    if (slv_agree(base->rt) || !hierarchy->stale)
        return slv_failure(base->rt);
    slv_arena arena = {0};
    slv_patch_set patches[SLV_MAX_LEVELS] = {0};
    if (!work_on(&(wish){hierarchy, &arena, patches}, keep_present_patches))
        slv_rearrange(hierarchy, &arena, patches);
    slv_arena_free(&arena);
    return slv_failure(base->rt);
}

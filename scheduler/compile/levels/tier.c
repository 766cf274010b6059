#include "scheduler/compile/levels/tier.h"

#include "runtime/runtime.h"

slv_tier *slv_make_tiers(slv_compiler *c, const slv_hierarchy *hierarchy, int count)
{
    slv_tier *tiers = SLV_NEW(&c->scratch, slv_tier, count);
    for (int level = 0; level < count; level++)
        tiers[level] = (slv_tier){.c = c,
                                  .grid = hierarchy->grids[level],
                                  .mosaic = hierarchy->grids[level]->mosaic,
                                  .coarser = level > 0 ? &tiers[level - 1] : NULL,
                                  .finer = level + 1 < count ? &tiers[level + 1] : NULL,
                                  .substeps = 1};
    return tiers;
}

static void add_plots(slv_arena *arena, slv_plots *plots, const slv_brick *brick, slv_boxes boxes)
{
    SLV_FOR_EACH (box, boxes)
        SLV_APPEND(arena, *plots, (slv_plot){.brick = brick, .box = *box});
}

static slv_plots *find_own(const slv_tier *tier, unsigned stagger)
{
    slv_arena *arena = &tier->c->scratch;
    slv_plots *own = SLV_NEW(arena, slv_plots, 1);
    SLV_FOR_EACH (brick, tier->mosaic->own) {
        slv_box points = slv_points_of(tier->grid, stagger, brick->cells);
        add_plots(arena, own, brick, (slv_boxes){&points, 1});
        add_plots(arena, own, brick, slv_orphans_of(arena, tier->mosaic, brick, stagger));
    }
    return own;
}

/* Chunk by chunk, since the time to cut holes in a box grows with the square of their number. */
static void split_by_cover(const slv_tier *tier, unsigned stagger, slv_plots *bare,
                           slv_plots *uncounted)
{
    slv_arena *arena = &tier->c->scratch;
    SLV_FOR_EACH (brick, tier->mosaic->own) {
        const slv_box points = slv_points_of(tier->grid, stagger, brick->cells);
        for (int chunk = 0; chunk < brick->chunks; chunk++) {
            const slv_cover cover =
                slv_cover_of(arena, tier->grid, tier->finer ? tier->finer->mosaic : NULL, stagger,
                             slv_part_in_chunk(tier->mosaic, brick, chunk, points));
            add_plots(arena, bare, brick, cover.bare);
            add_plots(arena, uncounted, brick, cover.covered);
        }
        add_plots(arena, uncounted, brick, slv_orphans_of(arena, tier->mosaic, brick, stagger));
    }
}

slv_plots slv_plots_of(slv_tier *tier, slv_plot_kind kind, unsigned stagger)
{
    const int centering = slv_face_axis(stagger) + 1;
    if (tier->plots[kind][centering])
        return *tier->plots[kind][centering];
    if (kind == SLV_OWN_PLOTS) {
        tier->plots[kind][centering] = find_own(tier, stagger);
    } else {
        slv_plots *both = SLV_NEW(&tier->c->scratch, slv_plots, 2);
        split_by_cover(tier, stagger, &both[0], &both[1]);
        tier->plots[SLV_BARE_PLOTS][centering] = &both[0];
        tier->plots[SLV_UNCOUNTED_PLOTS][centering] = &both[1];
    }
    return *tier->plots[kind][centering];
}

slv_plots slv_both_plots(const slv_tier *tier, slv_plots one, slv_plots other)
{
    if (other.count == 0)
        return one;
    slv_plots both = {SLV_NEW(&tier->c->scratch, slv_plot, one.count + other.count), 0};
    SLV_FOR_EACH (plot, one)
        both.items[both.count++] = *plot;
    SLV_FOR_EACH (plot, other)
        both.items[both.count++] = *plot;
    return both;
}

slv_plots slv_plots_within(const slv_tier *tier, slv_plots plots, slv_box points)
{
    const slv_grid_info *info = &tier->grid->info;
    slv_plots within = {SLV_NEW(&tier->c->scratch, slv_plot, plots.count), 0};
    SLV_FOR_EACH (plot, plots) {
        /* An orphan on a periodic wall is face 0 by another name. */
        int shift[3];
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = info->periodic[axis] && plot->box.lo[axis] == info->cells[axis]
                              ? info->cells[axis]
                              : 0;
        slv_plot part = *plot;
        part.box = slv_box_intersect(plot->box, slv_box_shift(points, shift));
        if (!slv_box_empty(part.box))
            within.items[within.count++] = part;
    }
    return within;
}

slv_slot *slv_last_slot_of(const slv_tier *tier, const slv_var *var)
{
    slv_slot *slot = NULL;
    SLV_FOR_EACH (step, tier->steps)
        for (int n = 0; step->task && n < step->binding_count; n++)
            if (step->bindings[n].writes && slv_users_var(step->bindings[n].var) == var)
                slot = step->bindings[n].slot;
    return slot;
}

slv_depot *slv_depot_of(const slv_tier *tier, slv_depots *depots, const slv_var *var, int purpose,
                        int64_t points)
{
    SLV_FOR_EACH (known, *depots)
        if ((*known)->var == var && (*known)->purpose == purpose)
            return *known;
    slv_compiler *c = tier->c;
    const slv_array shape = slv_array_flat(var->type, var->components, points > 0 ? points : 1);
    slv_depot *depot = SLV_NEW(&c->scratch, slv_depot, 1);
    *depot = (slv_depot){var, purpose, .buffer = slv_buffer_like(c, shape, var->name)};
    SLV_APPEND(&c->scratch, *depots, depot);
    return depot;
}

const char *slv_on_level(const slv_tier *tier, const char *name)
{
    return slv_phrase(tier->c, "%s, level %d", name, tier->grid->depth);
}

slv_space slv_usual_space(const slv_runtime *rt)
{
    return rt->device && !rt->options.check ? SLV_GPU : SLV_HOST;
}

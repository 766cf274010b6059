/* One level of an adapted grid, as the compiler sees it.
 *
 * A level has one buffer for each slot, so its hazards are not boxes of points. Along x they count
 * the mosaic's chunks, and along y they tell the points from the ghosts. */
#ifndef SLV_SCHEDULER_COMPILE_LEVELS_TIER_H
#define SLV_SCHEDULER_COMPILE_LEVELS_TIER_H

#include "datawarehouse/refinement/hierarchy.h"
#include "datawarehouse/refinement/routes.h"
#include "scheduler/compile/levels/afresh.h"
#include "scheduler/compile/step.h"

typedef enum slv_zone {
    SLV_POINTS,
    SLV_GHOSTS,
    SLV_POINTS_AND_GHOSTS
} slv_zone;

static inline slv_box slv_touch_of(slv_box chunks, slv_zone zone)
{
    chunks.lo[1] = zone == SLV_GHOSTS;
    chunks.hi[1] = zone == SLV_POINTS ? 1 : 2;
    return chunks;
}

/* Some points of one of this rank's bricks. */
typedef struct slv_plot {
    const slv_brick *brick;
    slv_box box;
    const slv_placing *placing; /* NULL for the brick's */
} slv_plot;

typedef SLV_LIST(slv_plot) slv_plots;

typedef enum slv_plot_kind {
    SLV_OWN_PLOTS,
    SLV_BARE_PLOTS,      /* those that count in reductions */
    SLV_UNCOUNTED_PLOTS, /* the others: orphans, and what the next level covers */
    SLV_PLOT_KINDS
} slv_plot_kind;

/* Values that the coarser level leaves for this one, or adds up with it. */
typedef struct slv_depot {
    const slv_var *var; /* the user's */
    int purpose;
    slv_buffer *buffer;
    bool stocked;
} slv_depot;

typedef SLV_LIST(slv_depot *) slv_depots;

typedef struct slv_tier {
    slv_compiler *c;
    const slv_grid *grid;
    const slv_mosaic *mosaic;
    struct slv_tier *coarser; /* these may be NULL */
    struct slv_tier *finer;
    int substeps; /* in a step of the coarser level, or else of the run */

    const slv_graph *graph; /* the user's */
    slv_afresh afresh;      /* empty unless the levels subcycle */
    slv_steps steps;
    slv_loop *loop;

    /* Found when first needed. */
    slv_plots *plots[SLV_PLOT_KINDS][4];
    SLV_LIST(struct slv_known_halo *) halos;
    slv_seam *seams[3];
    slv_depots borders;
    slv_depots tolls;
} slv_tier;

/* The first `count` levels, linked. */
slv_tier *slv_make_tiers(slv_compiler *c, const slv_hierarchy *hierarchy, int count);

slv_plots slv_plots_of(slv_tier *tier, slv_plot_kind kind, unsigned stagger);

/* One list, and then the other. */
slv_plots slv_both_plots(const slv_tier *tier, slv_plots one, slv_plots other);

/* The parts of the plots that lie in a box of the domain's points. */
slv_plots slv_plots_within(const slv_tier *tier, slv_plots plots, slv_box points);

/* Where the level's tasks leave a user's variable, or NULL if none writes it. */
slv_slot *slv_last_slot_of(const slv_tier *tier, const slv_var *var);

/* Finds a depot, or makes one with room for so many points. */
slv_depot *slv_depot_of(const slv_tier *tier, slv_depots *depots, const slv_var *var, int purpose,
                        int64_t points);

const char *slv_on_level(const slv_tier *tier, const char *name);

/* Where the transfers run that belong to no task. */
slv_space slv_usual_space(const slv_runtime *rt);

static inline slv_space slv_space_of_step(const slv_step *step)
{
    return step->where == SLV_ON_GPU ? SLV_GPU : SLV_HOST;
}

#endif

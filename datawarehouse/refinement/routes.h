/* Which points go where, on a level and between two. Every rank works out the legs that start or
 * end with it, and two ranks find those between them in the same order. */
#ifndef SLV_DATAWAREHOUSE_REFINEMENT_ROUTES_H
#define SLV_DATAWAREHOUSE_REFINEMENT_ROUTES_H

#include "datawarehouse/halo.h"
#include "datawarehouse/refinement/mosaic.h"

/* A brick's own array, or its pocket in an array that holds only a few of its boxes. */
typedef struct slv_site {
    const slv_brick *brick;
    const slv_placing *pocket; /* NULL for the former */
} slv_site;

typedef struct slv_leg {
    slv_site to, from;
    slv_box box;      /* the points that are written */
    int to_source[3]; /* a shift at their resolution */
    double scale, shift;
} slv_leg;

typedef struct slv_route {
    const slv_mosaic *to;
    const slv_mosaic *from;
    int finer[3]; /* the source than the target, as a power of two */
    SLV_LIST(slv_leg) legs;
    struct slv_freight *freights[SLV_SPACES]; /* the compiler's */
} slv_route;

/* Places a box at the end of an array that has `*used` elements. */
slv_placing slv_pack_box(slv_box box, int64_t *used);

/* What fills a level's ghosts. Those that no brick owns are its border, which the coarser level
 * writes into pockets ahead of time. */
typedef struct slv_level_halo {
    slv_route from_siblings;
    slv_route to_border;
    slv_route from_border;
    int64_t border_points;
    slv_boxes *ghosts; /* of each of this rank's bricks, those beyond walls included */
} slv_level_halo;

/* The stencils' regions are ignored. Without `coarser`, the border is left out. */
slv_level_halo slv_halo_routes(slv_arena *arena, const slv_mosaic *mosaic,
                               const slv_mosaic *coarser, unsigned stagger, slv_stencils stencils);

/* To the coarse points under the fine ones. */
slv_route slv_route_down(slv_arena *arena, const slv_mosaic *fine, const slv_mosaic *coarse,
                         unsigned stagger);

/* The faces across one axis at which a level ends. Their fluxes are added up in pockets of the fine
 * bricks, at the coarse resolution. */
typedef struct slv_seam {
    slv_route from_fine;
    slv_route from_coarse;
    slv_route to_cells[2]; /* beyond the level's low and high sides */
    int64_t points;
} slv_seam;

slv_seam slv_seam_of(slv_arena *arena, const slv_mosaic *fine, const slv_mosaic *coarse, int axis);

/* Fills a new mosaic from the old one, which may be NULL, and the rest from the coarser level. */
typedef struct slv_refill {
    slv_route from_old;
    slv_route from_coarser;
} slv_refill;

slv_refill slv_refill_routes(slv_arena *arena, const slv_mosaic *mosaic, const slv_mosaic *old,
                             const slv_mosaic *coarser, unsigned stagger);

#endif

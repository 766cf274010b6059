#include "scheduler/ir/halos.h"

#include <string.h>

enum {
    BUCKETS = 1021
};

typedef struct slv_known_halo {
    struct slv_known_halo *next;
    slv_halo_desc desc;
    slv_halo halo;
} slv_known_halo;

static unsigned bucket_of(const slv_halo_desc *desc)
{
    unsigned hash = desc->stagger;
    const unsigned char *bytes = (const unsigned char *)desc->stencils.items;
    for (size_t n = 0; n < (size_t)desc->stencils.count * sizeof(slv_stencil); n += sizeof(int))
        hash = 31 * hash + bytes[n];
    return hash % BUCKETS;
}

static bool is_same(const slv_halo_desc *a, const slv_halo_desc *b)
{
    return a->layout == b->layout && a->stagger == b->stagger && a->coarser == b->coarser &&
           a->unwanted.items == b->unwanted.items && a->stencils.count == b->stencils.count &&
           memcmp(a->stencils.items, b->stencils.items,
                  (size_t)a->stencils.count * sizeof(slv_stencil)) == 0;
}

const slv_halo *slv_halo_for(slv_compiler *c, slv_halo_desc desc)
{
    if (!c->halos)
        c->halos = SLV_NEW(&c->scratch, slv_known_halo *, BUCKETS);
    slv_known_halo **link = &c->halos[bucket_of(&desc)];
    while (*link && !is_same(&(*link)->desc, &desc))
        link = &(*link)->next;
    if (!*link) {
        const slv_halo halo = slv_halo_of(&c->scratch, &desc);
        *link = SLV_NEW(&c->scratch, slv_known_halo, 1);
        **link = (slv_known_halo){NULL, desc, halo};
    }
    return &(*link)->halo;
}

const slv_halo *slv_halo_of_reads(slv_compiler *c, const slv_var *var, slv_stencils stencils,
                                  slv_boxes unwanted)
{
    const slv_grid *coarser = slv_coarser_level(var->grid);
    return slv_halo_for(c, (slv_halo_desc){var->grid->layout, var->stagger, stencils, unwanted,
                                           coarser ? coarser->layout : NULL});
}

void slv_interpolate(slv_compiler *c, slv_interpolations *all, slv_move move)
{
    const slv_layout *coarse = move.from->layout;
    const unsigned stagger = move.var->stagger;
    slv_stencil *stencil = SLV_NEW(&c->scratch, slv_stencil, 1);
    stencil->region = SLV_ALL_INDICES;
    for (int axis = 0; axis < coarse->grid->info.dimensions; axis++) {
        stencil->near.above[axis] = slv_staggered(stagger, axis);
        stencil->far.below[axis] = !slv_staggered(stagger, axis);
        stencil->far.above[axis] = 1;
    }
    const slv_halo *halo =
        slv_halo_for(c, (slv_halo_desc){coarse, stagger, .stencils = {stencil, 1}});
    SLV_APPEND(&c->scratch, all->slopes,
               (slv_move){move.var, halo->from_owners, move.from, move.from, .only_ghosts = true});
    move.kind = SLV_COPY_INTERPOLATE;
    SLV_APPEND(&c->scratch, all->moves, move);
}

void slv_add_interpolations(slv_compiler *c, slv_ops *ops, slv_interpolations all, slv_where where,
                            const char *name)
{
    if (all.moves.count == 0)
        return;
    const slv_move *first = all.moves.items;
    slv_add_transfer(c, ops, first->from->layout->grid, where, "ghosts for slopes", all.slopes);
    slv_add_transfer(c, ops, first->to->layout->grid, where, name, all.moves);
}

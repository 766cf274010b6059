#include "scheduler/ir/halos.h"

#include "scheduler/ir/geometry.h"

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

static void plan_halo(slv_arena *arena, void *context)
{
    slv_known_halo *it = context;
    it->halo = slv_halo_of(arena, &it->desc);
}

static const slv_halo *ask_for(slv_compiler *c, slv_halo_desc desc)
{
    if (!c->halos)
        c->halos = SLV_NEW(&c->scratch, slv_known_halo *, BUCKETS);
    slv_known_halo **link = &c->halos[bucket_of(&desc)];
    while (*link && !is_same(&(*link)->desc, &desc))
        link = &(*link)->next;
    if (!*link) {
        *link = SLV_NEW(&c->scratch, slv_known_halo, 1);
        (*link)->desc = desc;
        slv_plan_later(c, desc.layout, plan_halo, *link);
    }
    return &(*link)->halo;
}

const slv_halo *slv_halo_for(slv_compiler *c, slv_halo_desc desc)
{
    const slv_halo *halo = ask_for(c, desc);
    slv_plan_now(c);
    return halo;
}

static slv_halo_desc of_reads(const slv_var *var, slv_stencils stencils, slv_boxes unwanted)
{
    const slv_grid *coarser = slv_coarser_level(var->grid);
    return (slv_halo_desc){var->grid->layout, var->stagger, stencils, unwanted,
                           coarser ? coarser->layout : NULL};
}

const slv_halo *slv_halo_of_reads(slv_compiler *c, const slv_var *var, slv_stencils stencils,
                                  slv_boxes unwanted)
{
    return slv_halo_for(c, of_reads(var, stencils, unwanted));
}

void slv_ask_for_halo(slv_compiler *c, const slv_var *var, slv_stencils stencils)
{
    ask_for(c, of_reads(var, stencils, (slv_boxes){0}));
}

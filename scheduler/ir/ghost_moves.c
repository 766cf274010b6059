#include "scheduler/ir/ghost_moves.h"

#include "scheduler/ir/halos.h"

#include <string.h>

slv_move slv_ghosts_from_owners(slv_compiler *c, const slv_var *var, slv_slot *slot,
                                slv_stencil stencil)
{
    slv_stencils stencils = {0};
    stencil.region = SLV_ALL_INDICES;
    SLV_APPEND(&c->scratch, stencils, stencil);
    const slv_halo *halo =
        slv_halo_for(c, (slv_halo_desc){slot->layout, var->stagger, .stencils = stencils});
    return (slv_move){var, halo->from_owners, slot, slot, .only_ghosts = true};
}

/* The checks of a kernel with inputs need all its ghosts to be equally far from their mirror
 * images. */
static bool takes(const slv_move *move, const slv_move *wanted, const slv_wall_layer *layer)
{
    return move->to == wanted->to && move->wall == wanted->wall && move->phase == wanted->phase &&
           move->component == wanted->component && move->components == wanted->components &&
           (!move->inputs || memcmp(move->transfer->pairs.items->to_source, layer->to_mirror,
                                    sizeof layer->to_mirror) == 0);
}

void slv_add_wall_ghosts(slv_compiler *c, slv_moves *moves, slv_move like, slv_site site,
                         const slv_wall_layer *layer, slv_box ghosts)
{
    if (slv_box_empty(ghosts))
        return;
    like.from = like.to;
    like.only_ghosts = true;
    like.kind = SLV_COPY_AFFINE;
    like.component = layer->component;
    like.components = layer->components;
    like.wall = layer->wall->kernel ? layer->wall : NULL;
    int n = 0;
    while (n < moves->count && !takes(&moves->items[n], &like, layer))
        n++;
    if (n == moves->count) {
        like.transfer = slv_local_transfer(&c->scratch, like.var->grid);
        SLV_APPEND(&c->scratch, *moves, like);
    }
    slv_box_pair pair = {site, site, ghosts, .scale = layer->scale, .shift = layer->shift};
    memcpy(pair.to_source, layer->to_mirror, sizeof pair.to_source);
    slv_add_pair(&c->scratch, moves->items[n].transfer, pair);
}

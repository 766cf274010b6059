#include "scheduler/compile/levels/freight.h"

#include "runtime/runtime.h"
#include "scheduler/compile/arguments.h"
#include "scheduler/compile/exchange.h"
#include "scheduler/compile/levels/wavefront.h"

#include <stdlib.h>

enum {
    MOST_STRIP_POINTS_ON_GPU = 4096
};

/* The strips of one node. */
typedef struct load {
    SLV_LIST(slv_strip) strips;
    const slv_strip *kept; /* a copy that lasts as long as the program */
    slv_box to_chunks;
    slv_box from_chunks;
    int peer;
    int64_t points; /* of a message */
} load;

typedef SLV_LIST(load) loads;

/* A route as strips. Every variable that takes it shares them. */
typedef struct slv_freight {
    loads local;     /* by the chunk that they write; the GPU has one */
    loads remote[2]; /* by slv_direction, with one for each peer */
} slv_freight;

static slv_strip_end end_at(slv_site site, const int point[3])
{
    const slv_placing *at = site.pocket ? site.pocket : &site.brick->placing;
    return (slv_strip_end){at->origin + point[0] + point[1] * at->row + point[2] * at->plane,
                           at->row, at->plane};
}

/* A message has no chunks, and a pocket goes with all of its brick's. */
static slv_box chunks_at(const slv_mosaic *mosaic, slv_site site, slv_box box)
{
    if (!site.brick)
        return slv_span(0, 1);
    return slv_chunks_under(mosaic, site.brick, site.pocket ? site.brick->cells : box);
}

static void add_strip(slv_compiler *c, load *it, const slv_route *route, const slv_leg *leg,
                      slv_box box)
{
    const slv_box shifted = slv_box_shift(box, leg->to_source);
    slv_strip strip = {.to = end_at(leg->to, box.lo), .scale = leg->scale, .shift = leg->shift};
    slv_box source;
    for (int axis = 0; axis < 3; axis++) {
        const int finer = route->finer[axis];
        strip.extent[axis] = slv_box_length(box, axis);
        strip.start[axis] = shifted.lo[axis];
        source.lo[axis] = finer > 0 ? shifted.lo[axis] * (1 << finer) : shifted.lo[axis] >> -finer;
        source.hi[axis] =
            finer > 0 ? shifted.hi[axis] * (1 << finer) : ((shifted.hi[axis] - 1) >> -finer) + 1;
    }
    strip.from = end_at(leg->from, source.lo);
    if (route->finer[0] < 0)
        source = slv_box_grow(source, (int[3]){1, 1, 1});
    SLV_APPEND(&c->scratch, it->strips, strip);
    it->to_chunks = slv_box_around(it->to_chunks, chunks_at(route->to, leg->to, box));
    it->from_chunks = slv_box_around(it->from_chunks, chunks_at(route->from, leg->from, source));
}

static void add_strips(slv_compiler *c, load *it, const slv_route *route, const slv_leg *leg,
                       slv_box box, slv_space space)
{
    if (slv_box_empty(box))
        return;
    if (space == SLV_HOST || slv_box_volume(box) <= MOST_STRIP_POINTS_ON_GPU) {
        add_strip(c, it, route, leg, box);
        return;
    }
    const int axis = slv_box_length(box, 2) > 1 ? 2 : slv_box_length(box, 1) > 1;
    for (int half = 0; half < 2; half++)
        add_strips(c, it, route, leg, slv_box_slice(box, axis, half, 2), space);
}

static void add_local(slv_compiler *c, slv_freight *freight, const slv_route *route,
                      const slv_leg *leg, slv_space space)
{
    const slv_brick *brick = leg->to.brick;
    if (space == SLV_GPU || leg->to.pocket) {
        add_strips(c, &freight->local.items[space == SLV_GPU ? 0 : brick->first_chunk], route, leg,
                   leg->box, space);
        return;
    }
    const slv_box chunks = slv_chunks_under(route->to, brick, leg->box);
    for (int chunk = chunks.lo[0]; chunk < chunks.hi[0]; chunk++)
        add_strips(c, &freight->local.items[chunk], route, leg,
                   slv_part_in_chunk(route->to, brick, chunk - brick->first_chunk, leg->box),
                   space);
}

static load *find_load(loads all, int peer)
{
    SLV_FOR_EACH (known, all)
        if (known->peer == peer)
            return known;
    return NULL;
}

/* A message holds the points that are written, so the sender resamples them. */
static void add_remote(slv_compiler *c, slv_freight *freight, slv_route route, slv_leg leg,
                       slv_space space)
{
    const bool sends = leg.from.brick->rank == c->rt->rank;
    const int peer = (sends ? leg.to : leg.from).brick->rank;
    loads *all = &freight->remote[sends ? SLV_SEND : SLV_RECEIVE];
    load *it = find_load(*all, peer);
    if (!it) {
        SLV_APPEND(&c->scratch, *all, (load){.peer = peer});
        it = &all->items[all->count - 1];
    }
    const slv_placing packed = slv_pack_box(leg.box, &it->points);
    if (it->points > INT_MAX)
        slv_refuse(c, "a message between levels has more than %d points; use more ranks", INT_MAX);
    *(sends ? &leg.to : &leg.from) = (slv_site){.pocket = &packed};
    for (int axis = 0; axis < 3 && !sends; axis++)
        route.finer[axis] = leg.to_source[axis] = 0;
    add_strips(c, it, &route, &leg, leg.box, space);
}

static slv_freight *freight_of(slv_compiler *c, slv_route *route, slv_space space)
{
    if (route->freights[space])
        return route->freights[space];
    slv_freight *freight = route->freights[space] = SLV_NEW(&c->scratch, slv_freight, 1);
    freight->local.count = space == SLV_GPU ? 1 : route->to->chunks;
    freight->local.items = SLV_NEW(&c->scratch, load, freight->local.count);
    SLV_FOR_EACH (leg, route->legs) {
        if (leg->to.brick->rank == leg->from.brick->rank)
            add_local(c, freight, route, leg, space);
        else
            add_remote(c, freight, *route, *leg, space);
    }
    return freight;
}

static slv_remap remap_for(const slv_haul *haul)
{
    const slv_route *route = haul->route;
    slv_remap remap = {.kind = haul->kind,
                       .type = haul->var->type,
                       .components = haul->var->components,
                       .adds = haul->adds,
                       .factor = haul->factor,
                       .offset = haul->offset,
                       .face_axis = slv_face_axis(haul->var->stagger)};
    for (int axis = 0; axis < 3; axis++) {
        const slv_grid *source = route->from->grid;
        remap.finer[axis] = abs(route->finer[axis]);
        remap.walled[axis] = slv_has_walls(source, axis) ? source->info.cells[axis] : 0;
    }
    remap.steepest = slv_steepest_slope(remap.finer, remap.face_axis);
    return remap;
}

static void bind_strips(slv_compiler *c, slv_node *node, load *it)
{
    const size_t bytes = (size_t)it->strips.count * sizeof(slv_strip);
    if (!it->kept)
        it->kept = memcpy(SLV_NEW(c->arena, slv_strip, it->strips.count), it->strips.items, bytes);
    node->remap->strips = it->kept;
    node->remap->strip_count = it->strips.count;
    if (node->space == SLV_GPU)
        slv_bind_constant(c, node, (void *)&node->remap->strips, it->kept, bytes);
}

/* A message's part is one span, and may lie in the host's memory. */
typedef struct terminal {
    slv_buffer *buffer;
    slv_space space;
    slv_box touch;
} terminal;

static void bind_source(slv_compiler *c, slv_node *node, const void **target, terminal from)
{
    if (!from.buffer)
        return;
    node->remap->from_component = from.buffer->array->strides.component;
    slv_relocate(c, node, (void *)target, from.buffer, from.space, 0);
    slv_reads(c, node, from.buffer, from.space, from.touch);
}

/* `haul` has only the buffers that are not the message's, which is `part`. */
static void emit_load(slv_compiler *c, const slv_haul *haul, load *it, slv_space space,
                      terminal part)
{
    if (it->strips.count == 0)
        return;
    if (haul->cell)
        slv_will_read(c, c->cells, space);
    const bool packs = !haul->to;
    const slv_mosaic *mosaic = packs ? haul->route->from : haul->route->to;
    const int chunk = (packs ? it->from_chunks : it->to_chunks).lo[0];
    slv_node *node = slv_add_node(c, SLV_NODE_REMAP, space, slv_home_of_chunk(mosaic, chunk));
    node->position = packs ? 0 : slv_position_of_chunk(mosaic, chunk);
    slv_remap *remap = node->remap = SLV_NEW(c->arena, slv_remap, 1);
    *remap = remap_for(haul);
    bind_strips(c, node, it);
    if (haul->cell) {
        slv_relocate(c, node, (void *)&remap->cell, c->cells, space,
                     (size_t)*haul->cell * sizeof(double));
        slv_reads(c, node, c->cells, space, slv_span(*haul->cell, 1));
    }

    const bool reads_ghosts = haul->kind == SLV_REMAP_PROLONG || haul->kind == SLV_REMAP_MIRROR;
    const slv_box read =
        slv_touch_of(it->from_chunks, reads_ghosts ? SLV_POINTS_AND_GHOSTS : SLV_POINTS);
    bind_source(c, node, &remap->from,
                part.buffer && !packs ? part : (terminal){haul->from, space, read});
    bind_source(c, node, &remap->later, (terminal){haul->later, space, read});

    const terminal to =
        packs ? part : (terminal){haul->to, space, slv_touch_of(it->to_chunks, haul->zone)};
    /* These ghosts may have been the orphans of the slot's last variable. */
    if (!packs && haul->zone == SLV_GHOSTS)
        slv_reads(c, node, haul->to, space, slv_touch_of(it->to_chunks, SLV_POINTS));
    remap->to_component = to.buffer->array->strides.component;
    slv_relocate(c, node, (void *)&remap->to, to.buffer, to.space, 0);
    slv_writes(c, node, to.buffer, to.space, to.touch);
}

typedef SLV_LIST(slv_parcel *) parcels;

/* The hauls of one call, on their way. */
typedef struct convoy {
    slv_compiler *c;
    slv_space space;
    int tag;
    parcels parcels[2]; /* by slv_direction */
} convoy;

static terminal add_part(convoy *all, slv_direction direction, const slv_haul *haul, const load *it)
{
    slv_compiler *c = all->c;
    slv_parcel *parcel = NULL;
    SLV_FOR_EACH (known, all->parcels[direction])
        parcel = (*known)->post.peer == it->peer ? *known : parcel;
    if (!parcel) {
        parcel = SLV_NEW(c->arena, slv_parcel, 1);
        parcel->post = (slv_post){direction, it->peer, all->tag,
                                  .space = c->rt->direct_messages ? all->space : SLV_HOST};
        SLV_APPEND(&c->scratch, all->parcels[direction], parcel);
    }
    const slv_box span = slv_span(0, (int)it->points);
    return (terminal){slv_add_part(c, parcel, haul->var, span), parcel->post.space, span};
}

static void emit_messages(convoy *all, slv_direction direction, const char *name)
{
    if (all->parcels[direction].count == 0)
        return;
    slv_begin_label(all->c, SLV_DOING_MESSAGES,
                    slv_phrase(all->c, "%s %s", direction == SLV_SEND ? "send" : "receive", name));
    SLV_FOR_EACH (parcel, all->parcels[direction])
        slv_emit_message(all->c, *parcel);
}

static void claim_buffers(slv_compiler *c, const slv_haul *haul, slv_space space)
{
    if (haul->from)
        slv_will_read(c, haul->from, space);
    if (haul->later)
        slv_will_read(c, haul->later, space);
    /* Ghosts are filled wherever they are read, so they leave the other copy valid. */
    if (haul->to && haul->zone == SLV_GHOSTS)
        slv_will_read(c, haul->to, space);
    else if (haul->to)
        slv_will_write(c, haul->to, space, haul->discards);
}

/* Packs and sends, and returns the parts that the receivers are to unpack, haul by haul. */
static terminal *dispatch(convoy *all, slv_hauls hauls, const char *name)
{
    slv_compiler *c = all->c;
    int count = 0;
    SLV_FOR_EACH (haul, hauls)
        count += freight_of(c, haul->route, all->space)->remote[SLV_RECEIVE].count;
    terminal *incoming = SLV_NEW(&c->scratch, terminal, count);
    terminal *next = incoming;
    if (c->rt->ranks > 1)
        slv_begin_label(c, SLV_DOING_PACKING, slv_phrase(c, "pack %s", name));
    SLV_FOR_EACH (haul, hauls) {
        const slv_freight *freight = freight_of(c, haul->route, all->space);
        const slv_haul packing = {haul->var, haul->route, .from = haul->from, .kind = haul->kind};
        SLV_FOR_EACH (it, freight->remote[SLV_SEND])
            emit_load(c, &packing, it, all->space, add_part(all, SLV_SEND, haul, it));
        SLV_FOR_EACH (it, freight->remote[SLV_RECEIVE])
            *next++ = add_part(all, SLV_RECEIVE, haul, it);
    }
    emit_messages(all, SLV_SEND, name);
    emit_messages(all, SLV_RECEIVE, name);
    return incoming;
}

void slv_emit_hauls(slv_compiler *c, slv_hauls hauls, slv_space space, const char *name)
{
    if (hauls.count == 0)
        return;
    convoy all = {c, space, .tag = slv_take_tag(c)};
    SLV_FOR_EACH (haul, hauls)
        claim_buffers(c, haul, space);
    const terminal *incoming = dispatch(&all, hauls, name);
    slv_begin_label(c, SLV_DOING_HALOS, name);
    SLV_FOR_EACH (haul, hauls) {
        const slv_freight *freight = freight_of(c, haul->route, space);
        SLV_FOR_EACH (it, freight->local)
            emit_load(c, haul, it, space, (terminal){0});
        slv_haul unpacking = *haul;
        unpacking.kind = SLV_REMAP_COPY;
        SLV_FOR_EACH (it, freight->remote[SLV_RECEIVE])
            emit_load(c, &unpacking, it, space, *incoming++);
    }
}

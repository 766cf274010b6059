#include "datawarehouse/operations/relayout.h"

#include "datawarehouse/particles/settle.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/comm/message.h"
#include "runtime/geometry/family.h"
#include "runtime/runtime.h"

#include <string.h>

/* No plan is running. Both ends list their messages in the same order, which MPI keeps. */
enum {
    TAG = SLV_MAX_TAG
};

/* One variable on its way. */
typedef struct passage {
    slv_var *var;
    const slv_store *to_store;
    slv_field to;
} passage;

typedef struct parcel {
    int passage;
    slv_direction direction;
    int peer;
    slv_array values;
    slv_message message;
} parcel;

typedef struct removal {
    slv_runtime *rt;
    slv_grid *root;
    slv_layout layout;
    slv_arena arena;
    SLV_LIST(slv_store *) stores;
    SLV_LIST(passage) passages;
    SLV_LIST(parcel) parcels;
    double bytes[SLV_SPACES];
} removal;

static void list_parcels(removal *r, slv_direction direction, slv_box own, slv_shares others)
{
    const slv_var *var = r->passages.items[r->passages.count - 1].var;
    SLV_FOR_EACH (other, others) {
        if (other->rank == r->rt->rank)
            continue;
        const slv_box points = slv_points_in_patches(var, slv_box_intersect(own, other->patches));
        const slv_array values = slv_array_packed(var->type, var->components, points);
        SLV_APPEND(&r->arena, r->parcels,
                   (parcel){r->passages.count - 1, direction, other->rank, .values = values});
        r->bytes[SLV_HOST] += (double)values.bytes;
    }
}

static void list_grid(removal *r, const slv_grid *grid)
{
    const slv_store *from = grid->store;
    slv_store *to = SLV_NEW(&r->arena, slv_store, 1);
    *to = slv_store_with_share(from, slv_share_in(grid, r->layout, r->rt->rank));
    SLV_APPEND(&r->arena, r->stores, to);
    const slv_shares takers = slv_shares_in(&r->arena, grid, r->layout, from->share);
    const slv_shares givers = slv_shares_holding(&r->arena, grid, r->rt->ranks, to->share);
    for (slv_var *var = from->vars; var; var = var->next) {
        const slv_field field = slv_field_in(to, var);
        SLV_APPEND(&r->arena, r->passages, (passage){var, to, field});
        if (!var->has_value)
            continue;
        list_parcels(r, SLV_SEND, from->share, takers);
        list_parcels(r, SLV_RECEIVE, to->share, givers);
        for (int block = 0; block < to->block_count; block++)
            r->bytes[SLV_HOST] += (double)field.arrays[block].bytes;
    }
}

static void list_family(void *context)
{
    removal *r = context;
    for (const slv_grid *grid = r->root; grid; grid = grid->next_relative)
        if (grid->store)
            list_grid(r, grid);
}

static void allocate(void *context)
{
    removal *r = context;
    SLV_FOR_EACH (it, r->passages) {
        if (it->var->has_value && !slv_failure(r->rt))
            slv_var_bring_to_host(it->var);
        for (int block = 0; block < it->to_store->block_count; block++)
            if (it->var->has_value && !slv_failure(r->rt))
                slv_array_bring(r->rt, &it->to.arrays[block], SLV_HOST);
    }
    SLV_FOR_EACH (it, r->parcels) {
        char *data = slv_arena_take(&r->arena, it->values.bytes, sizeof(double));
        it->values.memory[SLV_HOST].data = data;
        it->message = slv_message_open(r->rt, &r->arena, it->direction, data, it->values.bytes,
                                       it->peer, TAG);
    }
    slv_reserve_cuts(r->root);
}

/* Returns an agreed status. */
static slv_status attempt(removal *r, void (*work)(void *context))
{
    slv_work_in(r->rt, &r->arena, work, r, "to move its patches");
    return slv_agree(r->rt);
}

static void carry(removal *r)
{
    SLV_FOR_EACH (it, r->parcels) {
        if (it->direction == SLV_SEND)
            slv_var_copy_out(r->passages.items[it->passage].var, &it->values, it->values.box);
        slv_message_start(&it->message);
    }
    SLV_FOR_EACH (it, r->passages)
        for (int block = 0; it->var->has_value && block < it->to_store->block_count; block++)
            slv_var_copy_out(it->var, &it->to.arrays[block],
                             slv_own_points(it->var, &it->to_store->blocks[block]));
    SLV_FOR_EACH (it, r->parcels) {
        for (unsigned turns = 0; !slv_message_done(&it->message);)
            slv_workers_pause(r->rt->workers, &turns);
        passage *of = &r->passages.items[it->passage];
        for (int block = 0; it->direction == SLV_RECEIVE && block < of->to_store->block_count;
             block++)
            slv_array_copy(
                &of->to.arrays[block], &it->values,
                slv_box_intersect(it->values.box,
                                  slv_own_points(of->var, &of->to_store->blocks[block])));
    }
}

/* Leaves the old arrays in the passages, to be freed. */
static void move_in(removal *r)
{
    SLV_FOR_EACH (it, r->passages) {
        const slv_field old = it->var->field;
        it->var->field = it->to;
        it->to = old;
    }
    SLV_FOR_EACH (store, r->stores) {
        slv_grid *grid = (*store)->grid;
        *grid->store = **store;
        if (grid->hierarchy)
            grid->hierarchy->stale = true;
    }
    slv_adopt_layout(r->root, r->layout);
    r->rt->declarations++;
}

slv_status slv_relayout(slv_grid *root, slv_layout layout)
{
    slv_runtime *rt = root->rt;
    removal r = {.rt = rt, .root = root, .layout = layout};
    if (!attempt(&r, list_family) && !slv_memory_check(rt, "balancing the load", r.bytes) &&
        !attempt(&r, allocate)) {
        carry(&r);
        move_in(&r);
    }
    SLV_FOR_EACH (it, r.parcels)
        slv_message_close(&it->message);
    SLV_FOR_EACH (it, r.passages)
        slv_field_free(rt, &it->to);
    slv_arena_free(&r.arena);

    for (slv_particles *set = rt->particles; set && !slv_agree(rt); set = set->next)
        if (slv_root_of(set->grid) == root)
            slv_particles_settle(&(slv_particle_work){.set = set, .space = SLV_HOST}, 0,
                                 "balancing");
    return slv_agree(rt);
}

#include "scheduler/regrid/redistribute.h"

#include "datawarehouse/mesh/coarse_fine.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/redistribute.h"
#include "scheduler/ir/ghost_moves.h"
#include "scheduler/ir/interpolation.h"
#include "scheduler/one_use.h"

#include <stdlib.h>

/* One level's variables, on their way. */
typedef struct level {
    slv_compiler *c;
    const slv_grid *grid;
    slv_refill refills[2][SLV_PER_PATCH + 1]; /* without old values and with them, by centering */
    slv_interpolations all;
    const slv_old_field *first, *end;
} level;

static slv_refill refill_for(level *it, const slv_var *var, const slv_layout *old)
{
    slv_arena *arena = &it->c->scratch;
    const slv_grid *coarser = slv_coarser_level(it->grid);
    const slv_layout *below = coarser ? coarser->layout : NULL;
    slv_refill *refill = &it->refills[old != NULL][var->centering];
    if (!refill->from_old)
        *refill = var->centering == SLV_PER_PATCH
                      ? slv_refill_of_patches(arena, it->grid->layout, old, below)
                      : slv_refill_of(arena, it->grid->layout, old, below, var->stagger);
    return *refill;
}

static void add_moves(level *it, slv_old_field *old)
{
    slv_compiler *c = it->c;
    slv_var *var = old->var;
    const slv_refill refill = refill_for(it, var, old->has_value ? old->layout : NULL);
    slv_move move = {var, refill.from_coarser, slv_home_slot(c, var), .discards = true};
    if (var->base) {
        move.from = slv_home_slot(c, slv_var_on(var->base, it->grid->depth - 1));
        if (var->centering == SLV_PER_PATCH)
            SLV_APPEND(&c->scratch, it->all.moves, move);
        else
            slv_interpolate(c, &it->all, move);
    }
    if (!old->has_value)
        return;
    move.transfer = refill.from_old;
    move.from = slv_slot_of_field(c, var, old->layout, &old->field);
    SLV_APPEND(&c->scratch, it->all.moves, move);
}

/* The first part of a face field that is on its way, or the first that has no old values. */
static const slv_old_field *least_known_of(const level *it, const slv_var *part)
{
    const slv_old_field *found = NULL;
    for (const slv_old_field *old = it->first; old < it->end; old++)
        if (slv_users_var(old->var)->face_field[0] == part->face_field[0] &&
            (!found || (found->has_value && !old->has_value)))
            found = old;
    return found;
}

static slv_transfer *within_new_cells(const level *it, const slv_layout *old)
{
    slv_arena *arena = &it->c->scratch;
    slv_transfer *transfer = slv_local_transfer(arena, it->grid);
    SLV_FOR_EACH (block, it->grid->layout->own) {
        slv_boxes cells = slv_one_box(arena, block->cells);
        const slv_contacts former =
            old ? slv_blocks_at(arena, old, 0, block->cells) : (slv_contacts){0};
        SLV_FOR_EACH (other, former)
            slv_boxes_remove(arena, &cells, other->block->cells);
        SLV_FOR_EACH (box, cells)
            slv_add_pair(arena, transfer,
                         (slv_box_pair){slv_site_of(block), slv_site_of(block), *box,
                                        .scale = it->grid->info.dimensions});
    }
    return transfer;
}

/* Fills the faces on the high sides of the blocks. */
static slv_move closing_move(slv_compiler *c, slv_var *var)
{
    slv_reach reach = {0};
    reach.above[slv_face_axis(var->stagger)] = 1;
    return slv_ghosts_from_owners(c, var, slv_home_slot(c, var),
                                  (slv_stencil){.far = reach, .near = reach});
}

/* The faces around each new coarse cell have their values by now, old or interpolated. Those
 * within it follow from them. */
static void keep_divergence(const level *it, slv_ops *ops, const slv_old_field *old)
{
    slv_var *const *field = old->var->base->face_field;
    slv_compiler *c = it->c;
    const slv_grid_info *info = &it->grid->info;
    slv_slot *slots[3] = {0};
    slv_moves closing = {0};
    for (int axis = 0; axis < info->dimensions; axis++) {
        if (!slv_keeps_values(field[axis]))
            return;
        SLV_APPEND(&c->scratch, closing, closing_move(c, slv_var_on(field[axis], it->grid->depth)));
        slots[axis] = closing.items[axis].to;
    }
    slv_transfer *transfer = within_new_cells(it, old->has_value ? old->layout : NULL);
    slv_moves moves = {0};
    for (int axis = 0; axis < info->dimensions; axis++) {
        const int next = (axis + 1) % 3;
        const int last = (axis + 2) % 3;
        SLV_APPEND(&c->scratch, moves,
                   (slv_move){closing.items[axis].var, transfer, slots[axis],
                              slots[next < info->dimensions ? next : axis],
                              slots[last < info->dimensions ? last : axis],
                              .kind = SLV_COPY_KEEP_DIVERGENCE,
                              .factor = info->spacing[axis] / info->spacing[next],
                              .offset = info->spacing[axis] / info->spacing[last],
                              .measures = slv_measures_for(c, it->grid), .side = 2 * axis});
    }
    slv_add_transfer(c, ops, it->grid, slv_usual_where(c->rt), "faces around the blocks", closing);
    slv_add_transfer(c, ops, it->grid, slv_usual_where(c->rt), "keep the divergence", moves);
}

static void build_ops(slv_compiler *c, slv_op *root, void *context)
{
    const slv_old_fields *fields = context;
    const slv_where where = slv_usual_where(c->rt);
    for (int n = 0; n < fields->count;) {
        level it = {c, fields->items[n].var->grid, .first = &fields->items[n]};
        for (; n < fields->count && fields->items[n].var->grid == it.grid; n++)
            if (slv_keeps_values(fields->items[n].var))
                add_moves(&it, &fields->items[n]);
        it.end = &fields->items[n];
        slv_add_interpolations(c, &root->prologue, it.all, where, c->graph->name);
        for (const slv_old_field *old = it.first; old < it.end; old++)
            if (old->var->base && old->var->base->face_field[0] &&
                old == least_known_of(&it, old->var->base))
                keep_divergence(&it, &root->prologue, old);
    }
}

slv_status slv_redistribute(slv_runtime *rt, slv_old_fields fields, const char *what)
{
    return slv_run_ops(rt, what, build_ops, &fields);
}

/* The layouts and fields that a family does not have at present. */
typedef struct alternative {
    slv_grid *root;
    slv_layout **layouts; /* in the family's order; NULL for a grid without variables */
    slv_old_fields fields;
} alternative;

static alternative alternative_for(slv_grid *root, slv_division division)
{
    slv_runtime *rt = root->rt;
    size_t grids = 0;
    for (const slv_grid *grid = root; grid; grid = grid->next_relative)
        grids++;
    alternative it = {root,
                      (slv_layout **)slv_calloc(rt, grids, sizeof(slv_layout *)),
                      {.items = slv_calloc(rt, (size_t)rt->subjects, sizeof(slv_old_field))}};
    slv_layout **layout = it.layouts;
    for (const slv_grid *grid = root; grid && !slv_failure(rt); grid = grid->next_relative) {
        *layout = grid->layout ? slv_layout_of_grid(grid, division) : NULL;
        for (slv_var *var = grid->vars; var && *layout; var = var->next)
            it.fields.items[it.fields.count++] =
                (slv_old_field){var, *layout, slv_field_in(*layout, var), var->has_value};
        layout++;
    }
    return it;
}

static void swap_with(alternative *it)
{
    SLV_FOR_EACH (other, it->fields)
        slv_swap_field(other);
    slv_layout **layout = it->layouts;
    for (slv_grid *grid = it->root; grid; grid = grid->next_relative) {
        slv_layout *present = grid->layout;
        grid->layout = *layout;
        *layout++ = present;
        if (grid->hierarchy)
            grid->hierarchy->stale = true;
    }
}

slv_status slv_change_shares(slv_grid *root, slv_division division)
{
    slv_runtime *rt = root->rt;
    slv_reserve_cuts(root);
    alternative other = alternative_for(root, division);
    if (!slv_agree(rt)) {
        slv_outdate_programs(rt);
        swap_with(&other);
        if (slv_redistribute(rt, other.fields, "balancing the load"))
            swap_with(&other);
        else
            slv_adopt_division(root, division);
    }
    SLV_FOR_EACH (old, other.fields)
        slv_field_free(rt, &old->field);
    slv_layout **layout = other.layouts;
    for (const slv_grid *grid = root; grid && layout; grid = grid->next_relative)
        slv_layout_free(*layout++);
    free(other.fields.items);
    free((void *)other.layouts);

    for (slv_particles *set = rt->particles; set && !slv_agree(rt); set = set->next)
        if (slv_root_of(set->grid) == root)
            slv_particles_redistribute(&(slv_particle_work){.set = set, .space = SLV_HOST}, 0,
                                       "balancing");
    return slv_agree(rt);
}

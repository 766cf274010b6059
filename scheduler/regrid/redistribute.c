#include "scheduler/regrid/redistribute.h"

#include "datawarehouse/mesh/coarse_fine.h"
#include "datawarehouse/mesh/family.h"
#include "datawarehouse/particles/redistribute.h"
#include "scheduler/compile.h"
#include "scheduler/execute/loop.h"
#include "scheduler/ir/halos.h"

#include <stdlib.h>

/* One level's variables, on their way. */
typedef struct level {
    slv_compiler *c;
    const slv_grid *grid;
    slv_refill refills[2][SLV_PER_PATCH + 1]; /* without old values and with them, by centering */
    slv_interpolations all;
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

static void build_ops(slv_compiler *c, slv_op *root, void *context)
{
    const slv_old_fields *fields = context;
    const slv_where where = slv_usual_where(c->rt);
    for (int n = 0; n < fields->count;) {
        level it = {c, .grid = fields->items[n].var->grid};
        for (; n < fields->count && fields->items[n].var->grid == it.grid; n++)
            if (slv_keeps_values(fields->items[n].var))
                add_moves(&it, &fields->items[n]);
        slv_add_transfer(c, &root->prologue, slv_coarser_level(it.grid), where, "ghosts for slopes",
                         it.all.slopes);
        slv_add_transfer(c, &root->prologue, it.grid, where, c->graph->name, it.all.moves);
    }
}

slv_status slv_redistribute(slv_runtime *rt, slv_old_fields fields, const char *what)
{
    slv_graph graph = {.rt = rt, .name = what};
    slv_program *program = slv_open_for_one_use(&graph, build_ops, &fields);
    if (program)
        slv_enter_loop(program, program->loop);
    slv_program_free(program);
    return slv_agree(rt);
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

#include "scheduler/run/changes.h"

#include "datawarehouse/particles/redistribute.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"
#include "scheduler/one_use.h"
#include "scheduler/regrid/rearrange.h"

#include <assert.h>
#include <limits.h>
#include <selvedge/blocks.h>

/* A variable that this rank may have written. */
typedef struct change {
    const slv_var *var;
    bool is_whole; /* the program gave it all its values */
} change;

typedef struct slv_changes {
    slv_arena arena;
    SLV_LIST(change) list;
} slv_changes;

static void release_changes(void *object)
{
    slv_arena_free(&((slv_changes *)object)->arena);
}

static void add_change(void *context)
{
    const slv_var *var = context;
    slv_changes *changes = var->grid->rt->changes;
    SLV_FOR_EACH (known, changes->list)
        if (known->var == var)
            return;
    SLV_APPEND(&changes->arena, changes->list, (change){var, !var->has_value});
}

bool slv_note_change(slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    if (!rt->changes)
        rt->changes = slv_adopt(rt, sizeof *rt->changes, release_changes);
    return rt->changes &&
           !slv_work_in(rt, &rt->changes->arena, add_change, var, "to write \"%s\"", var->name);
}

/* A rank that did not write it knows only its number. */
static slv_var *find_variable(const slv_runtime *rt, int id)
{
    for (const slv_grid *grid = rt->grids; grid; grid = grid->next)
        for (slv_var *var = grid->vars; var; var = var->next)
            if (var->id == id)
                return var;
    for (const slv_particles *set = rt->particles; set; set = set->next)
        for (int n = 0; n < set->var_count; n++)
            if (set->vars[n]->id == id)
                return set->vars[n];
    return NULL;
}

static slv_status do_nothing(const slv_patch *patch)
{
    (void)patch;
    return SLV_OK;
}

/* The compiler adds whatever follows a task that modifies it. */
static void run_empty_task(slv_var *var)
{
    slv_runtime *rt = var->grid->rt;
    slv_task task = {.desc = {.name = "slv_take_changes",
                              .function = do_nothing,
                              .gpu_function = do_nothing,
                              .uses = {slv_modifies(var)},
                              .any_box = true,
                              .repeatable = true},
                     .use_count = 1,
                     .grid = var->grid,
                     .stagger = var->stagger,
                     .told_unprotected = true};
    slv_graph graph = {rt, .name = task.desc.name, &task, &task, .task_count = 1};
    slv_refit(var->grid);
    if (!var->grid->hierarchy || !slv_refit_levels(var->grid->hierarchy))
        slv_run_own_graph(&graph, NULL);
}

static void take_particles(slv_var *var)
{
    slv_particles *set = var->particles;
    if (var != slv_particles_position(set) && var != slv_particles_alive(set) &&
        var != slv_particles_member(set))
        return;
    const slv_space space = var->grid->rt->device ? SLV_GPU : SLV_HOST;
    slv_particles_redistribute(&(slv_particle_work){set, .space = space}, 0,
                               "the program's own change");
}

static void take_change(slv_var *var, bool is_whole)
{
    slv_runtime *rt = var->grid->rt;
    const slv_hierarchy *hierarchy = var->grid->hierarchy;
    var->has_value = true;
    if (rt->dry)
        return;
    if (var->particles) {
        take_particles(var);
        return;
    }
    if (hierarchy && slv_levels_with_value(var) < slv_levels_in_use(hierarchy))
        slv_outdate_finer_values(var);
    if (var->stagger || (slv_finer_with_value(var) && var->centering != SLV_PER_PATCH))
        run_empty_task(var);

    /* A restart compares what the program starts from, and restores what it changes later. */
    var->evolved = var->evolved || rt->archive;
    if (rt->archive || !is_whole)
        return;
    slv_var_bring_to_host(var);
    if (!slv_agree(rt))
        slv_var_note_load(var);
}

/* The first change on any rank to a variable after this one, as twice its number, plus 1 unless it
 * is whole. */
static int next_change(slv_runtime *rt, int id)
{
    int first = INT_MAX;
    for (int n = 0; rt->changes && n < rt->changes->list.count; n++) {
        const change *each = &rt->changes->list.items[n];
        if (each->var->id > id)
            first = slv_min(first, 2 * each->var->id + !each->is_whole);
    }
    if (rt->ranks > 1)
        slv_meet(rt, &first, MPI_INT, MPI_MIN);
    return first;
}

static void forget_change(slv_changes *changes, const slv_var *var)
{
    for (int n = 0; changes && n < changes->list.count; n++)
        if (changes->list.items[n].var == var)
            changes->list.items[n] = changes->list.items[--changes->list.count];
}

slv_status slv_take_changes_for(slv_runtime *rt, slv_public_call call)
{
    slv_status status = slv_begin_call(rt, call);
    for (int next = 0, id = -1; !status && (next = next_change(rt, id)) != INT_MAX;) {
        id = next / 2;
        slv_var *var = find_variable(rt, id);
        assert(var);
        forget_change(rt->changes, var);
        take_change(var, next % 2 == 0);
        rt->runs++; /* so a run that is paused fills its ghosts and second slots anew */
        status = slv_agree(rt);
    }
    return status;
}

slv_status slv_take_changes(slv_runtime *rt)
{
    return slv_take_changes_for(rt, (slv_public_call){.name = __func__});
}

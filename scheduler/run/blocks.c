#include "scheduler/run/blocks.h"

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

typedef struct loan {
    slv_var *var;
    slv_space space;
    bool writes;
    slv_block_view *blocks;
    int capacity;
    int count;
    slv_arena arena;
} loan;

static void release_changes(void *object)
{
    slv_arena_free(&((slv_changes *)object)->arena);
}

static void note_change(void *context)
{
    const slv_var *var = context;
    slv_changes *changes = var->grid->rt->changes;
    SLV_FOR_EACH (known, changes->list)
        if (known->var == var)
            return;
    SLV_APPEND(&changes->arena, changes->list, (change){var, !var->has_value});
}

static bool lend_array(const loan *it, slv_array *array)
{
    if (!slv_array_bring(it->var->grid->rt, array, it->space))
        return false;
    if (it->writes)
        array->valid = slv_space_bit(it->space);
    return true;
}

static void add_block(loan *it, const slv_var *var, slv_box box, slv_view view)
{
    if (it->count < it->capacity)
        it->blocks[it->count] =
            (slv_block_view){var->grid->depth, box, view, slv_geometry_of(var->grid, var->stagger)};
    it->count++;
}

static void lend_particles(loan *it)
{
    slv_var *var = it->var;
    const int64_t count = var->particles->all.end;
    if (count > INT_MAX)
        slv_fail(var->grid->rt, SLV_BAD_INPUT,
                 "slv_var_blocks: this rank has more than %d particles with \"%s\"", INT_MAX,
                 var->name);
    else if (count > 0 && lend_array(it, slv_values_of(var)))
        add_block(it, var, (slv_box){.hi = {(int)count, 1, 1}},
                  (slv_view){slv_value_at(var, it->space, 0),
                             .strides = {.row = var->components, .component = 1}});
}

static void lend_levels(void *context)
{
    loan *it = context;
    for (slv_var *var = it->var; var; var = slv_finer_with_value(var)) {
        SLV_FOR_EACH (block, var->grid->layout->own) {
            if (!lend_array(it, &var->field.arrays[block->array]))
                return;
            const slv_array array = slv_block_of(var, block);
            const slv_view view = slv_array_view(&array, it->space);
            add_block(it, var, slv_own_points(var, block), view);
            const slv_boxes orphans = slv_orphans_of(&it->arena, block, var->stagger);
            SLV_FOR_EACH (box, orphans)
                add_block(it, var, *box, view);
        }
    }
}

static const char *find_mistake(const slv_var *var, const slv_blocks_desc *desc)
{
    if (var->temporary && (desc->writes || !var->has_value))
        return "it is a temporary";
    if (!var->has_value && !desc->writes)
        return "it has no value, since no graph that has run computes it";
    return desc->on_gpu && !var->grid->rt->device ? "they are wanted on the GPU, but none is in use"
                                                  : NULL;
}

int slv_var_blocks(slv_var *var, const slv_blocks_desc *desc, slv_block_view *blocks, int capacity)
{
    if (!var)
        return 0;
    slv_runtime *rt = var->grid->rt;
    if (slv_failure(rt) || !slv_given(rt, desc, "slv_var_blocks", "descriptor") ||
        (capacity > 0 && !slv_given(rt, blocks, "slv_var_blocks", "place for the blocks")))
        return 0;
    const char *mistake = find_mistake(var, desc);
    if (mistake)
        slv_fail(rt, SLV_BAD_INPUT, "cannot give the blocks of \"%s\": %s", var->name, mistake);
    if (desc->writes && !rt->changes && !slv_failure(rt))
        rt->changes = slv_adopt(rt, sizeof *rt->changes, release_changes);
    if (slv_failure(rt) || (desc->writes && slv_work_in(rt, &rt->changes->arena, note_change, var,
                                                        "to write \"%s\"", var->name)))
        return 0;
    var->has_value = true;
    if (rt->dry)
        return 0;

    loan it = {var, desc->on_gpu ? SLV_GPU : SLV_HOST, desc->writes, blocks, .capacity = capacity};
    if (var->particles)
        lend_particles(&it);
    else
        slv_work_in(rt, &it.arena, lend_levels, &it, "for the blocks of \"%s\"", var->name);
    slv_arena_free(&it.arena);
    if (desc->on_gpu) /* new memory is cleared in a queue */
        rt->device->calls->wait(rt->device);
    return slv_device_status(rt) || slv_failure(rt) ? 0 : it.count;
}

slv_hold *slv_var_hold(slv_var *var, const slv_block_view *block)
{
    if (!var || !slv_given(var->grid->rt, block, "slv_var_hold", "block"))
        return NULL;
    for (slv_var *on_level = var; on_level && block->view.data; on_level = on_level->finer)
        for (int array = 0; array < SLV_MAX_ARRAYS; array++)
            for (slv_space space = 0; space < SLV_SPACES; space++)
                if (on_level->field.arrays[array].memory[space].data == block->view.data)
                    return slv_memory_hold(var->grid->rt, space,
                                           &on_level->field.arrays[array].memory[space]);
    slv_fail(var->grid->rt, SLV_BAD_INPUT, "slv_var_hold: that is no present block of \"%s\"",
             var->name);
    return NULL;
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

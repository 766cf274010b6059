#include "scheduler/emit/kept_source.h"

#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/device/modules.h"
#include "scheduler/execute/program.h"

#include <assert.h>

typedef SLV_LIST(intptr_t) facts;
typedef SLV_LIST(void *const *) places;

/* What was last written for one launch of a graph. */
typedef struct slv_kept_source {
    struct slv_kept_source *next;
    const slv_graph *graph;
    int number;

    slv_arena arena;
    facts facts;
    const slv_source *source;
    int branches;
    SLV_LIST(int) pointers; /* each is the number of a place */
    SLV_LIST(slv_group_reduction) results;
} slv_kept_source;

static void release(void *object)
{
    slv_arena_free(&((slv_kept_source *)object)->arena);
}

static slv_kept_source *kept_for_next_launch(slv_compiler *c)
{
    const int number = c->program->launches.count;
    slv_kept_source *it = c->hierarchy->kept_sources;
    while (it && (it->graph != c->graph || it->number != number))
        it = it->next;
    if (it)
        return it;
    it = slv_require(c, slv_adopt(c->rt, sizeof *it, release));
    *it = (slv_kept_source){c->hierarchy->kept_sources, c->graph, .number = number};
    return c->hierarchy->kept_sources = it;
}

static void add_facts(slv_compiler *c, facts *to, const intptr_t *values, int count)
{
    for (int n = 0; n < count; n++)
        SLV_APPEND(&c->scratch, *to, values[n]);
}

#define ADD_FACTS(c, to, ...) \
    add_facts(c, to, (intptr_t[]){__VA_ARGS__}, SLV_LENGTH(((intptr_t[]){__VA_ARGS__})))

/* All that the source follows from. Walls and constants are never changed in place, so their
 * addresses stand for them. */
static facts facts_of(slv_compiler *c, const slv_group *group)
{
    const int *ghosts = group->grid->layout->ghosts;
    facts all = {0};
    ADD_FACTS(c, &all, ghosts[0], ghosts[1], ghosts[2], group->marches, group->is_protected);
    SLV_FOR_EACH (member, group->members) {
        const slv_task *task = member->task;
        ADD_FACTS(c, &all, (intptr_t)task->desc.kernel, member->is_first);
        for (int axis = 0; axis < 3; axis++)
            ADD_FACTS(c, &all, member->region.lo[axis], member->region.hi[axis],
                      member->offsets.lo[axis], member->offsets.hi[axis], member->beyond[axis]);
        SLV_FOR_EACH_USE (use, task)
            ADD_FACTS(c, &all, use->access, (intptr_t)use->var, (intptr_t)use->scalar,
                      (intptr_t)use->constant, use->ghosts[0], use->ghosts[1], use->ghosts[2],
                      use->corners);
    }
    SLV_FOR_EACH (operand, group->operands) {
        ADD_FACTS(c, &all, operand->stored, operand->cleared);
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            ADD_FACTS(c, &all, (intptr_t)operand->var->walls[side]);
    }
    return all;
}

static void add_views(slv_compiler *c, places *to, const slv_view *views, int count)
{
    for (int n = 0; n < count; n++)
        SLV_APPEND(&c->scratch, *to, &views[n].data);
}

/* Where a launch may find the value of a pointer, in an order that is the same in each program. */
static places places_in(slv_compiler *c, const slv_group *group, slv_all_block_results results)
{
    places all = {0};
    SLV_FOR_EACH (member, group->members)
        add_views(c, &all, member->callee.views, member->task->use_count);
    SLV_FOR_EACH (operand, group->operands) {
        add_views(c, &all, &operand->array, 1);
        for (int side = 0; side < SLV_EVERY_WALL; side++)
            if (operand->walls[side])
                add_views(c, &all, operand->walls[side]->views,
                          operand->var->walls[side]->kernel->arg_count);
    }
    SLV_FOR_EACH (each, results)
        SLV_APPEND(&c->scratch, all, (void *const *)&(*each)->partials);
    return all;
}

/* The facts come last, so that a lack of memory leaves nothing half kept. */
static void keep(slv_compiler *c, slv_kept_source *it, const slv_group *group,
                 const slv_launch_plan *plan, facts known)
{
    slv_group_launch launch = {0};
    const slv_all_block_results results = slv_write_source(c, group, plan, &launch);
    const places all = places_in(c, group, results);
    slv_arena *arena = &it->arena;
    slv_arena_free(arena);
    *it = (slv_kept_source){it->next, it->graph, it->number, .arena.escape = &c->escape,
                            .branches = launch.shape.branches};
    it->source = slv_require(c, slv_keep_source(c->rt, &launch.source));
    SLV_FOR_EACH (each, results)
        SLV_APPEND(arena, it->results, (*each)->reduction);
    SLV_FOR_EACH (pointer, launch.pointers) {
        int place = 0;
        while (place < all.count && all.items[place] != *pointer)
            place++;
        assert(place < all.count);
        SLV_APPEND(arena, it->pointers, place);
    }
    SLV_FOR_EACH (fact, known)
        SLV_APPEND(arena, it->facts, *fact);
}

#ifndef NDEBUG
static bool is_up_to_date(slv_compiler *c, const slv_kept_source *it, const slv_group *group,
                          const slv_launch_plan *plan)
{
    slv_group_launch launch = {0};
    slv_write_source(c, group, plan, &launch);
    return strcmp(launch.source.text, it->source->text) == 0;
}
#endif

slv_all_block_results slv_source_for(slv_compiler *c, const slv_group *group,
                                     const slv_launch_plan *plan, slv_group_launch *launch)
{
    if (!group->grid->hierarchy)
        return slv_write_source(c, group, plan, launch);
    slv_kept_source *it = kept_for_next_launch(c);
    const facts known = facts_of(c, group);
    if (!it->facts.items || known.count != it->facts.count ||
        memcmp(known.items, it->facts.items, (size_t)known.count * sizeof *known.items) != 0)
        keep(c, it, group, plan, known);
    assert(is_up_to_date(c, it, group, plan));

    launch->source = *it->source;
    launch->shape = (slv_launch_shape){plan->threads, plan->blocks, .branches = it->branches};
    slv_all_block_results results = {0};
    SLV_FOR_EACH (reduction, it->results) {
        SLV_APPEND(&c->scratch, results, SLV_NEW(c->arena, slv_block_results, 1));
        results.items[results.count - 1]->reduction = *reduction;
    }
    const places all = places_in(c, group, results);
    SLV_FOR_EACH (place, it->pointers) {
        assert(all.items && *place < all.count);
        SLV_APPEND(c->arena, launch->pointers, all.items[*place]);
    }
    return results;
}

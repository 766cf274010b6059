#include "scheduler/compile/skew/unroll.h"

#include "runtime/runtime.h"
#include "scheduler/compile/emit.h"
#include "scheduler/compile/reductions.h"
#include "scheduler/compile/skew/rules.h"
#include "scheduler/compile/skew/tiling.h"
#include "scheduler/execute/leap.h"

enum {
    LONGEST_BODY = 64,
    MOST_PASSES = 8
};

/* A slot that a leap leaves as it was, so that it can be undone: all writes go to a stand-in. */
typedef struct kept_slot {
    slv_slot *slot;
    slv_slot *stand_in;
    int from_pass; /* NOT_YET until it is written */
} kept_slot;

enum {
    NOT_YET = -1
};

typedef struct unrolling {
    slv_slot_pairs versions;
    SLV_LIST(kept_slot) kept;
    slv_steps *passes;
} unrolling;

static kept_slot *find_kept(const unrolling *u, const slv_slot *slot)
{
    SLV_FOR_EACH (kept, u->kept)
        if (kept->slot == slot)
            return kept;
    return NULL;
}

static void keep(slv_compiler *c, unrolling *u, slv_slot *slot)
{
    if (find_kept(u, slot))
        return;
    slv_slot *stand_in = SLV_NEW(c->arena, slv_slot, 1);
    stand_in->like = slot->like;
    if (slot->buffers[0])
        stand_in->buffers[0] = slv_buffer_like(c, *slot->buffers[0]->array, slot->buffers[0]->name);
    SLV_APPEND(c->arena, u->kept, (kept_slot){slot, stand_in, NOT_YET});
}

/* The slot that plays this one's part in a pass. */
static slv_slot *slot_in_pass(const unrolling *u, slv_slot *slot, int pass)
{
    for (int n = 0; pass % 2 && n < u->versions.count; n++) {
        const slv_slot_pair pair = u->versions.items[n];
        if (slot == pair.old_slot || slot == pair.new_slot)
            return slot == pair.old_slot ? pair.new_slot : pair.old_slot;
    }
    return slot;
}

/* A pass needs the old versions, and what it modifies in place. It makes all else anew. */
static void keep_inputs(slv_compiler *c, unrolling *u, slv_steps body)
{
    SLV_FOR_EACH (pair, u->versions)
        keep(c, u, pair->old_slot);
    SLV_FOR_EACH (step, body) {
        for (int n = 0; step->task && n < step->binding_count; n++) {
            slv_slot *slot = step->bindings[n].slot;
            const slv_var *var = step->bindings[n].var;
            if (step->task->desc.uses[n].access == SLV_MODIFIES &&
                slot_in_pass(u, slot, 1) == slot && !(var->temporary && !c->loop->repeat))
                keep(c, u, slot);
        }
    }
}

/* The stand-in gets the points that the step is not about to compute. */
static void hand_over(slv_compiler *c, slv_steps *steps, const kept_slot *kept,
                      const slv_step *step, int n)
{
    const slv_binding *write = &step->bindings[n];
    slv_step copy = {SLV_STEP_COPY,      SLV_ON_CPU,
                     step->store,        SLV_NEW(c->arena, slv_binding, 2),
                     .binding_count = 2, .name = slv_phrase(c, "carry %s", write->var->name)};
    copy.bindings[0] = (slv_binding){write->var, kept->stand_in, .writes = true, .discards = true};
    copy.bindings[1] = (slv_binding){.var = write->var, .slot = kept->slot};
    slv_boxes_add(c->arena, &copy.points, slv_var_box(write->var));
    if (!step->task || step->task->desc.uses[n].access == SLV_COMPUTES) {
        const slv_boxes computed = slv_points_of_step(c, step);
        SLV_FOR_EACH (box, computed)
            slv_boxes_remove(c->arena, &copy.points, *box);
    }
    if (copy.points.count > 0 && !write->discards)
        SLV_APPEND(c->arena, *steps, copy);
}

static void add_step(slv_compiler *c, unrolling *u, slv_step step, int pass)
{
    const slv_binding *declared = step.bindings;
    step.bindings = SLV_NEW(c->arena, slv_binding, step.binding_count);
    for (int n = 0; n < step.binding_count; n++) {
        slv_binding *binding = &step.bindings[n];
        *binding = declared[n];
        binding->slot = slot_in_pass(u, binding->slot, pass);
        kept_slot *kept = find_kept(u, binding->slot);
        if (kept && kept->from_pass == NOT_YET && binding->writes) {
            kept->from_pass = pass;
            hand_over(c, &u->passes[pass], kept, &step, n);
        }
        if (kept && kept->from_pass != NOT_YET)
            binding->slot = kept->stand_in;
    }
    SLV_APPEND(c->arena, u->passes[pass], step);
}

static unrolling unroll(slv_compiler *c, slv_steps body, slv_slot_pairs versions, int passes)
{
    unrolling u = {versions, .passes = SLV_NEW(c->arena, slv_steps, passes)};
    if (slv_until_of(c))
        keep_inputs(c, &u, body);
    for (int pass = 0; pass < passes; pass++)
        SLV_FOR_EACH (step, body)
            add_step(c, &u, *step, pass);
    return u;
}

static void emit_plan(slv_compiler *c, slv_leap *leap, const unrolling *u,
                      const slv_skewing *skewing, slv_tile_shape shape)
{
    slv_begin_plan(c);
    slv_buffer *const cells = c->cells;
    slv_pass_state *passes = SLV_NEW(c->arena, slv_pass_state, leap->most_passes);
    leap->tables = SLV_NEW(c->arena, slv_array, leap->most_passes);
    for (int pass = 0; pass < leap->most_passes; pass++) {
        leap->tables[pass] = c->program->cells;
        slv_enter_pass(
            c, &(slv_pass_state){.cells = slv_buffer_new(c, &leap->tables[pass], "scalars", true)});
        slv_will_write(c, c->cells, SLV_HOST, true);
        slv_begin_tallies(c, u->passes[pass]);
        passes[pass] = (slv_pass_state){c->cells, c->tallies};
    }
    slv_emit_skewed(c, skewing, shape, passes, &leap->passes);
    for (int pass = 0; pass < leap->most_passes; pass++) {
        slv_enter_pass(c, &passes[pass]);
        if (pass + 1 < leap->most_passes && c->tallies.count > 0)
            slv_settle_complete(c);
    }
    leap->plan = slv_end_plan(c);
    c->cells = cells;
}

void slv_emit_leap(slv_compiler *c, slv_steps body, slv_slot_pairs versions)
{
    const int64_t allowed = slv_most_skewed_passes(c, body);
    if (allowed > 1 && body.count > LONGEST_BODY)
        slv_note_obstacle(&c->program->why_no_leap, "it has over 64 kernels and copies");
    if (allowed < 2 || body.count > LONGEST_BODY)
        return;
    const int64_t forced = c->rt->options.skew.passes;
    const int64_t wanted = forced ? forced : MOST_PASSES;
    const int most = (int)(allowed < wanted ? allowed : wanted);

    slv_leap *leap = SLV_NEW(c->arena, slv_leap, 1);
    slv_tile_shape best = {.cost = HUGE_VAL};
    for (int passes = 2; passes <= most; passes++) {
        const slv_skewing skewing = slv_skew(c, unroll(c, body, versions, passes).passes, passes);
        const slv_tile_shape shape = slv_choose_shape(&skewing);
        if (shape.pays && !leap->fewest_passes)
            leap->fewest_passes = passes;
        if (shape.pays && (forced || slv_is_better_shape(&shape, &best))) {
            best = shape;
            leap->most_passes = passes;
        }
    }
    if (!leap->most_passes) {
        slv_note_obstacle(&c->program->why_no_leap, SLV_TOO_LARGE_TO_SKEW);
        return;
    }

    const unrolling u = unroll(c, body, versions, leap->most_passes);
    const slv_skewing skewing = slv_skew(c, u.passes, leap->most_passes);
    struct slv_sketch *const sketch = c->sketch;
    c->sketch = NULL; /* the drawing is of one pass */
    emit_plan(c, leap, &u, &skewing, best);
    c->sketch = sketch;
    SLV_FOR_EACH (kept, u.kept) {
        slv_buffer *stand_in = kept->stand_in->buffers[0];
        if (!stand_in || kept->from_pass == NOT_YET)
            continue;
        stand_in->spaces = 0; /* the first leap finds it memory, if there is any to spare */
        SLV_APPEND(c->arena, leap->stand_ins,
                   (slv_stand_in){kept->slot->buffers[0]->array, stand_in->array, kept->from_pass});
    }
    leap->has_room = !slv_until_of(c);
    c->loop->leap = leap;
    c->program->has_inner_leap = c->program->has_inner_leap || c->loop->repeat;
}

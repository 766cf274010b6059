#include "scheduler/emit/source/members.h"

#include "scheduler/emit/source/reads.h"
#include "scheduler/emit/source/ring.h"

enum {
    MOST_STORES_PUT_OFF = 24
};

/* A member at one offset from the thread's place. */
typedef struct evaluation {
    slv_writer *w;
    const slv_member *member;
    int number; /* the member's */
    int at[3];
    int instance;                /* in the names of its results */
    slv_version *const *results; /* by use */
    bool is_inside;              /* it is known to read nothing beyond a wall */
} evaluation;

/* In a march, whether the thread's tile needs these offsets at the thread's place. t0 and t1 are
 * that place in the tile, n0 and n1 the tile's size, and it goes from plane k0 to before k1. */
static const char *is_needed(const evaluation *it, slv_box offsets)
{
    slv_writer *w = it->w;
    if (w->produces ? slv_box_contains(offsets, w->group->offsets) : w->along < 0)
        return "1";
    const int along = w->plan->along;
    const char *tests = slv_words(w, "x%d%+d >= k0%+d && x%d%+d < k1%+d", along, it->at[along],
                                  offsets.lo[along], along, it->at[along], offsets.hi[along] - 1);
    for (int axis = 0; axis < along; axis++)
        tests = slv_words(w, "%s && t%d >= %d && t%d < n%d%+d", tests, axis,
                          offsets.lo[axis] - it->at[axis], axis, axis,
                          offsets.hi[axis] - 1 - it->at[axis]);
    return tests;
}

static const char *result_of(const evaluation *it, int use)
{
    return slv_words(it->w, "v%d_%d", it->results[use]->number, it->instance);
}

/* The use by which a member reads what the pass before left of a variable, or -1. */
static int earlier_version_in(const slv_task *task, const slv_var *whole)
{
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->var && slv_use_reads(use) && (use->var == whole || use->var->version_of == whole))
            return n;
    }
    return -1;
}

/* Of a result, before the body has run, and so also outside the task's region. */
static const char *first_value(const evaluation *it, int use, int component)
{
    slv_writer *w = it->w;
    const slv_member *member = it->member;
    const slv_operand *operand = &w->group->operands.items[member->subjects[use]];
    if (member->task->desc.uses[use].access == SLV_MODIFIES)
        return slv_input_at_point(w, member, use, it->at, component);
    if (operand->carried < 0)
        return "0";
    const int read = earlier_version_in(member->task, operand->var->version_of);
    return read >= 0 ? slv_input_at_point(w, member, read, it->at, component)
                     : slv_element_at(w, operand->carried, it->at, component);
}

static void begin_result(const evaluation *it, int use)
{
    slv_writer *w = it->w;
    const slv_var *var = it->member->task->desc.uses[use].var;
    if (w->along < 0)
        SLV_SAY(w, "%s %s[%d];\n", slv_type_name(var->type), result_of(it, use), var->components);
    for (int c = 0; c < var->components; c++) {
        const char *value = first_value(it, use, c);
        SLV_SAY(w, "%s[%d] = %s;\n", result_of(it, use), c, value);
    }
}

static const char *argument_for(const evaluation *it, int n)
{
    slv_writer *w = it->w;
    const slv_use *use = &it->member->task->desc.uses[n];
    if (use->var)
        return slv_use_writes(use)
                   ? slv_words(w, "{%s, 0, 0, 0, %d}", result_of(it, n), use->var->components)
                   : slv_gather_input(w, it->member, n, it->at, !it->is_inside);
    if (use->access != SLV_REDUCES)
        return slv_words(w, "{%s}", slv_value_of_use(w, use, &it->member->callee.views[n]));
    SLV_SAY(w, "double term%d = %s;\n", n, slv_identity_of(use->scalar));
    return slv_words(w, "{&term%d}", n);
}

/* Whether the point is one of the tile's own, whose results are stored and whose terms count. */
static const char *is_own(const evaluation *it)
{
    const unsigned stagger = it->member->task->stagger;
    const int beyond[] = {slv_staggered(stagger, 0), slv_staggered(stagger, 1),
                          slv_staggered(stagger, 2)};
    if (it->w->along < 0 && (it->at[0] | it->at[1] | it->at[2]))
        return NULL;
    return slv_words(it->w, "%s && %s", is_needed(it, SLV_NO_OFFSET),
                     slv_is_near_block(it->w, it->at, beyond));
}

/* The points of its region from which a member reads no ghosts that the group must make. */
static slv_box inside_of(const slv_group *group, const slv_member *member)
{
    slv_box box = member->region;
    for (int n = 0; n < member->task->use_count; n++) {
        const slv_use *use = &member->task->desc.uses[n];
        for (int axis = 0; use->var && slv_use_reads(use) && axis < 3; axis++) {
            const int *depths =
                &group->operands.items[member->subjects[n]].depths[2 * (size_t)axis];
            box.lo[axis] = slv_max(box.lo[axis], member->region.lo[axis] + depths[0]);
            box.hi[axis] = slv_min(box.hi[axis], member->region.hi[axis] - depths[1]);
        }
    }
    return box;
}

/* NULL for never. */
static const char *is_called(const evaluation *it)
{
    const char *in_region = slv_is_within(
        it->w, it->is_inside ? inside_of(it->w->group, it->member) : it->member->region, it->at);
    return in_region ? slv_words(it->w, "%s && %s && %s", is_needed(it, it->member->offsets),
                                 in_region, slv_is_near_block(it->w, it->at, it->member->beyond))
                     : NULL;
}

static void call_body(const evaluation *it, const char *test)
{
    slv_writer *w = it->w;
    const slv_task *task = it->member->task;
    if (!test)
        return;
    SLV_SAY(w, "if (%s) {\n", slv_test_of(w, "%s", test));
    const char *arguments = "";
    for (int n = 0; n < task->use_count; n++)
        arguments = slv_words(w, "%s%s, ", arguments, argument_for(it, n));
    SLV_SAY(w, "const slv_point_arg args[] = {%s};\n%sargs);\n", arguments,
            slv_call_of(w, task->desc.kernel, task->stagger, it->at));
    for (int n = 0; n < task->use_count; n++) {
        const slv_use *use = &task->desc.uses[n];
        if (use->access != SLV_REDUCES || !is_own(it))
            continue;
        const char **total = &w->terms[it->member->subjects[n]];
        *total = *total ? *total : slv_words(w, "total%d", w->names++);
        SLV_SAY(w, "if (%s) %s = merge(%d, %s, term%d);\n",
                slv_test_of(w, "%s && %s", is_own(it), SLV_OF_PART(w, counts)), *total,
                (int)use->scalar->reduction, *total, n);
    }
    SLV_SAY(w, "}\n");
}

static void pin_walls(const evaluation *it, int use, const slv_var *var)
{
    for (slv_side side = 0; side < SLV_EVERY_WALL && var->stagger; side++) {
        for (int c = 0; c < var->components; c++) {
            const slv_pin pin = slv_pin_from(var, side, c);
            const char *on_wall = slv_is_within(it->w, pin.points, it->at);
            if (on_wall)
                SLV_SAY(it->w, "if (%s) %s[%d] = (%s)%a;\n", slv_test_of(it->w, "%s", on_wall),
                        result_of(it, use), c, slv_type_name(var->type), pin.value);
        }
    }
}

/* Flips a bit of `value` if a fault is aimed at it. Cells are numbered in the order of their rows.
 */
static const char *strike(const evaluation *it, const slv_operand *operand, int component)
{
    slv_writer *w = it->w;
    if (!w->c->rt->options.faults.count || !slv_can_be_struck(operand))
        return "";
    int number = component;
    for (const slv_operand *earlier = w->group->operands.items; earlier < operand; earlier++)
        number += slv_can_be_struck(earlier) ? earlier->var->components : 0;
    const char *cell = "0LL";
    const char *is_cell = "1";
    for (int axis = 2; axis >= 0; axis--) {
        const char *cells =
            slv_words(w, "clamp(%s, 0, %s)", SLV_ALONG(w, size, axis), SLV_ALONG(w, room, axis));
        cell = slv_words(w, "(%s) * %s + x%d%+d", cell, cells, axis, it->at[axis]);
        is_cell = slv_words(w, "%s && x%d%+d < %s", is_cell, axis, it->at[axis], cells);
    }
    return slv_words(w, "if (%s) slv_strike(trial, &value, sizeof value, %s + %s, %d); ", is_cell,
                     SLV_OF_PART(w, first_cell), cell, number);
}

static void store(const evaluation *it, int use, const slv_operand *operand)
{
    slv_writer *w = it->w;
    const char *within = slv_is_within(w, operand->points, it->at);
    for (int c = 0; within && c < operand->var->components; c++, w->stored_values++) {
        const char *element = slv_element_at(w, it->member->subjects[use], it->at, c);
        slv_say_in(w, &w->stores, "if (%s) { %s value = %s[%d]; ",
                   slv_test_of(w, "!halted && %s && %s", is_own(it), within),
                   slv_type_name(operand->var->type), result_of(it, use), c);
        if (w->group->is_protected)
            slv_say_in(w, &w->stores,
                       "%sslv_sign(trial, &value, sizeof value); if (thread == THREAD) ",
                       strike(it, operand, c));
        slv_say_in(w, &w->stores, "%s = value; }\n", element);
    }
}

static void store_in_ring(const evaluation *it, int use, const slv_operand *operand)
{
    slv_writer *w = it->w;
    for (int c = 0; c < operand->var->components; c++, w->stored_values++)
        slv_say_in(w, &w->stores, "%s = %s[%d];\n",
                   slv_ring_element(w, it->member->subjects[use], it->at, c), result_of(it, use),
                   c);
}

static void begin_results(const evaluation *it)
{
    for (int n = 0; n < it->member->task->use_count; n++)
        if (it->results[n])
            begin_result(it, n);
}

static void end_results(const evaluation *it)
{
    for (int n = 0; n < it->member->task->use_count; n++) {
        if (!it->results[n])
            continue;
        const slv_operand *operand = &it->w->group->operands.items[it->member->subjects[n]];
        if (operand->last_member > it->number || operand->cleared || operand->var->version_of)
            pin_walls(it, n, operand->var);
        if (operand->stored && operand->last_writer == it->number && is_own(it))
            store(it, n, operand);
        if (operand->in_ring &&
            slv_last_producer_of(it->w->group, it->member->subjects[n]) == it->number)
            store_in_ring(it, n, operand);
    }
}

static void evaluate_at_offsets(evaluation it)
{
    const slv_box offsets = it.w->produces ? SLV_NO_OFFSET : it.member->offsets;
    SLV_FOR_BOX (offsets, i, j, k) {
        memcpy(it.at, (int[3]){i, j, k}, sizeof it.at);
        it.instance = slv_number_in(it.member->offsets, it.at);
        slv_load_inputs(it.w, it.member, it.at);
        begin_results(&it);
        call_body(&it, is_called(&it));
        end_results(&it);
    }
}

/* With one test for all of a thread's rows, and no walls, their arithmetic can overlap. */
static void evaluate_in_march(evaluation first)
{
    slv_writer *w = first.w;
    const int rows = w->group->rows;
    evaluation *all = SLV_NEW(&w->c->scratch, evaluation, rows);
    const char *all_called = rows > 1 ? "1" : NULL;
    for (int row = 0; row < rows; row++) {
        all[row] = first;
        all[row].is_inside = true;
        all[row].instance = all[row].at[1] = row;
        all[row].at[w->along] = first.member->offsets.hi[w->along] - 1;
        slv_load_inputs(w, first.member, all[row].at);
        const char *test = all_called ? is_called(&all[row]) : NULL;
        all_called = test ? slv_words(w, "%s && %s", all_called, test) : NULL;
    }
    slv_share_inputs(w, first.member, all->at);
    for (int row = 0; row < rows; row++)
        begin_results(&all[row]);
    SLV_SAY(w, "if (%s) {\n", all_called ? slv_test_of(w, "%s", all_called) : "0");
    for (int row = 0; row < rows && all_called; row++)
        call_body(&all[row], "1");
    SLV_SAY(w, "} else {\n");
    for (int row = 0; row < rows; row++) {
        all[row].is_inside = false;
        call_body(&all[row], is_called(&all[row]));
    }
    SLV_SAY(w, "}\n");
    for (int row = 0; row < rows; row++)
        end_results(&all[row]);
}

void slv_write_stores(slv_writer *w)
{
    SLV_SAY(w, "%s", slv_words_of(w, w->stores));
    w->stores = (slv_text){0};
    w->stored_values = 0;
}

void slv_write_member(slv_writer *w, int number)
{
    const slv_member *member = &w->group->members.items[number];
    const slv_task *task = member->task;
    slv_version *results[SLV_MAX_USES] = {0};
    for (int n = 0; n < task->use_count; n++) {
        if (!slv_use_writes(&task->desc.uses[n]))
            continue;
        results[n] = SLV_NEW(&w->c->scratch, slv_version, 1);
        *results[n] = (slv_version){w->names++, task->desc.uses[n].var, .writer = member};
        SLV_APPEND(&w->c->scratch, w->versions, results[n]);
    }
    (w->along < 0 ? evaluate_at_offsets
                  : evaluate_in_march)((evaluation){w, member, number, .results = results});
    for (int n = 0; n < task->use_count; n++)
        if (results[n])
            w->operands[member->subjects[n]].version = results[n];
    if (w->stored_values > MOST_STORES_PUT_OFF || w->along >= 0 || w->produced)
        slv_write_stores(w);
}

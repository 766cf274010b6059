#include "scheduler/emit/source/writer.h"

#include "runtime/base/text.h"

#include <inttypes.h>

/* A larger constant stays in memory. */
enum {
    LONGEST_LITERAL = 256
};

const char *slv_words(slv_writer *w, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *words = slv_vtext_in(&w->c->scratch, format, values);
    va_end(values);
    return words;
}

void slv_say_in(slv_writer *w, slv_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (const char *next = slv_vtext_in(&w->c->scratch, format, values); *next; next++)
        SLV_APPEND(&w->c->scratch, *text, *next);
    va_end(values);
}

const char *slv_words_of(slv_writer *w, slv_text text)
{
    return slv_words(w, "%.*s", text.count, text.count ? text.items : "");
}

const char *slv_pointer_to(slv_writer *w, void *const *source)
{
    SLV_APPEND(w->c->arena, w->launch->pointers, source);
    return slv_words(w, "GLOBAL(p[%d])", w->launch->pointers.count - 1 - w->first_pointer);
}

const char *slv_of_part(slv_writer *w, const char *field, int axis, int64_t value)
{
    if (!w->is_listed)
        return slv_words(w, "%" PRId64, value);
    return axis < 0 ? slv_words(w, "m.%s", field) : slv_words(w, "m.%s[%d]", field, axis);
}

const char *slv_is_near_block(slv_writer *w, const int offset[3], const int beyond[3])
{
    const char *tests = "1";
    for (int axis = 0; w->is_listed && axis < w->group->grid->info.dimensions; axis++)
        if (offset[axis] + slv_staggered(w->plan->staggers, axis) > beyond[axis] ||
            (w->along >= 0 && slv_staggered(w->plan->staggers, axis)))
            tests = slv_words(w, "%s && x%d%+d < m.room[%d]", tests, axis,
                              offset[axis] - beyond[axis], axis);
    return tests;
}

/* A coordinate, and the values that it can have. */
typedef struct coordinate {
    const char *text;
    int least, most;
} coordinate;

static coordinate local_coordinate(slv_writer *w, int axis, int offset)
{
    return (coordinate){slv_words(w, "x%d%+d", axis, offset), w->range.lo[axis] + offset,
                        w->range.hi[axis] - 1 + offset};
}

static coordinate wrapped(slv_writer *w, coordinate it, int period)
{
    if (it.least >= 0 && it.most < period)
        return it;
    const bool is_near = it.least >= -period && it.most < 2 * period;
    return (coordinate){slv_words(w, "%s(%s, %d)", is_near ? "wrap" : "modulo", it.text, period), 0,
                        period - 1};
}

/* The first cell is an argument, so that ranks with blocks of one shape share a source. */
static coordinate global_coordinate(slv_writer *w, int axis, int offset)
{
    const slv_grid_info *info = &w->group->grid->info;
    const slv_launch_part *part = w->plan->parts;
    const int first = w->is_listed ? 0 : part->first[axis];
    coordinate it = local_coordinate(w, axis, offset);
    if (w->is_listed ? axis < info->dimensions : part->room[axis] < info->cells[axis])
        it = (coordinate){slv_words(w, "m.first[%d]+%s", axis, it.text), it.least + first,
                          it.most + first};
    return info->periodic[axis] ? wrapped(w, it, info->cells[axis]) : it;
}

const char *slv_index_at(slv_writer *w, int axis, int offset)
{
    return global_coordinate(w, axis, offset).text;
}

const char *slv_is_within(slv_writer *w, slv_box box, const int offset[3])
{
    const char *tests = "1";
    for (int axis = 0; axis < 3; axis++) {
        const coordinate it = global_coordinate(w, axis, offset[axis]);
        if (it.most < box.lo[axis] || it.least >= box.hi[axis] || slv_box_empty(box))
            return NULL;
        if (it.least < box.lo[axis])
            tests = slv_words(w, "%s && %s >= %d", tests, it.text, box.lo[axis]);
        if (it.most >= box.hi[axis])
            tests = slv_words(w, "%s && %s < %d", tests, it.text, box.hi[axis]);
    }
    return tests;
}

const char *slv_test_of(slv_writer *w, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *rest = slv_vtext_in(&w->c->scratch, format, values);
    va_end(values);
    if (w->group->rows == 1 || strcmp(rest, "1") == 0)
        return rest;
    const char *tests[] = {"1", "1"}; /* fixed, and changing */
    const char *place = slv_words(w, "x%d", w->along);
    for (char *test = NULL; (test = strsep(&rest, "&"));) {
        const bool changes = strstr(test, place) != NULL;
        if (*test)
            tests[changes] = slv_words(w, "%s && %s", tests[changes], test);
    }
    int n = 0;
    while (n < w->fixed_tests.count && strcmp(w->fixed_tests.items[n], tests[0]) != 0)
        n++;
    if (n == w->fixed_tests.count)
        SLV_APPEND(&w->c->scratch, w->fixed_tests, tests[0]);
    return slv_words(w, "KEPT(%s ? passed%d : 0) & 1U << %d", tests[1], n / 32, n % 32);
}

static const char *place_in_array(slv_writer *w, int axis, int offset)
{
    const slv_grid *grid = w->group->grid;
    const coordinate it = local_coordinate(w, axis, offset);
    if (w->group->wraps && grid->info.periodic[axis])
        return wrapped(w, it, grid->info.cells[axis]).text;
    const int ghosts = grid->layout->ghosts[axis];
    const int last =
        w->is_listed ? grid->info.cells[axis] - 1 + ghosts : w->plan->parts->last[axis];
    return it.least >= -ghosts && it.most <= last
               ? it.text
               : slv_words(w, "clamp(%s, %d, %s)", it.text, -ghosts, SLV_ALONG(w, last, axis));
}

const char *slv_element_at(slv_writer *w, int operand, const int offset[3], int component)
{
    const slv_operand *it = &w->group->operands.items[operand];
    slv_operand_state *state = &w->operands[operand];
    if (!state->pointer) {
        const char *type = slv_type_name(it->var->type);
        state->pointer = slv_words(w, "a%d", w->names++);
        slv_say_in(w, &w->pointers, "%s *const %s = (%s *)%s + %s;\n", type, state->pointer, type,
                   slv_pointer_to(w, &it->array.data), SLV_OF_PART(w, origin));
    }
    const char *wide =
        !w->is_listed && w->plan->parts->component * (it->var->components + 1) > INT_MAX ? "LL"
                                                                                         : "";
    return slv_words(w, "%s[%s + (%s) * %s%s + (%s) * %s%s + %d * %s%s]", state->pointer,
                     place_in_array(w, 0, offset[0]), place_in_array(w, 1, offset[1]),
                     SLV_OF_PART(w, row), wide, place_in_array(w, 2, offset[2]),
                     SLV_OF_PART(w, plane), wide, component, SLV_OF_PART(w, component), wide);
}

/* A ring leaves too little of the cache for it to last from plane to plane. */
static const char *scalar_in_register(slv_writer *w, const slv_use *use, slv_view *view)
{
    int n = 0;
    while (n < w->scalars.count && (w->scalars.items[n]->scalar != use->scalar ||
                                    w->scalars.items[n]->access != use->access))
        n++;
    if (n == w->scalars.count) {
        SLV_APPEND(&w->c->scratch, w->scalars, use);
        slv_say_in(w, &w->pointers, "double s%d = *(const double *)%s;\n", n,
                   slv_pointer_to(w, &view->data));
    }
    return slv_words(w, "&s%d", n);
}

const char *slv_value_of_use(slv_writer *w, const slv_use *use, slv_view *view)
{
    if (use->scalar && w->group->producers)
        return scalar_in_register(w, use, view);
    if (use->scalar || use->constant_size > LONGEST_LITERAL)
        return slv_pointer_to(w, &view->data);
    const int name = w->names++;
    SLV_SAY(w, "__attribute__((aligned(16))) const unsigned char c%d[] = {", name);
    for (size_t n = 0; n < use->constant_size; n++)
        SLV_SAY(w, "%d,", ((const unsigned char *)use->constant)[n]);
    SLV_SAY(w, "};\n");
    return slv_words(w, "(void *)c%d", name);
}

const char *slv_call_of(slv_writer *w, const slv_kernel *kernel, unsigned stagger,
                        const int offset[3])
{
    slv_source *source = &w->launch->source;
    int n = 0;
    while (n < source->kernels.count && source->kernels.items[n] != kernel)
        n++;
    if (n == source->kernels.count)
        SLV_APPEND(w->c->arena, source->kernels, kernel);
    w->staggers |= 1U << stagger;
    return slv_words(w, "%s_at_point_(&geometry%u, %s, %s, %s, ", kernel->name, stagger,
                     slv_index_at(w, 0, offset[0]), slv_index_at(w, 1, offset[1]),
                     slv_index_at(w, 2, offset[2]));
}

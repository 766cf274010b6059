#include "scheduler/emit/source/writer.h"

#include <inttypes.h>
#include <stdio.h>

/* A larger constant stays in memory. */
enum {
    LONGEST_LITERAL = 256
};

static char *words_from(slv_writer *w, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));

static char *words_from(slv_writer *w, const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    char *words = SLV_NEW(&w->c->scratch, char, size);
    vsnprintf(words, size, format, again);
    va_end(again);
    return words;
}

const char *slv_words(slv_writer *w, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *words = words_from(w, format, values);
    va_end(values);
    return words;
}

void slv_say_in(slv_writer *w, slv_text *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    for (const char *next = words_from(w, format, values); *next; next++)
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

/* The block's first cell is an argument, so that ranks with blocks of one shape share a source. */
static coordinate global_coordinate(slv_writer *w, int axis, int offset)
{
    const slv_grid_info *info = &w->group->grid->info;
    const int first = w->cells.lo[axis];
    coordinate it = local_coordinate(w, axis, offset);
    if (slv_box_length(w->cells, axis) < info->cells[axis])
        it = (coordinate){slv_words(w, "first[%d]+%s", axis, it.text), it.least + first,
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

static const char *place_in_array(slv_writer *w, const slv_operand *operand, int axis, int offset)
{
    const slv_grid_info *info = &w->group->grid->info;
    const coordinate it = local_coordinate(w, axis, offset);
    if (w->group->wraps && info->periodic[axis])
        return wrapped(w, it, info->cells[axis]).text;
    const int least = operand->array_box.lo[axis] - w->cells.lo[axis];
    const int most = operand->array_box.hi[axis] - 1 - w->cells.lo[axis];
    return it.least >= least && it.most <= most
               ? it.text
               : slv_words(w, "clamp(%s, %d, %d)", it.text, least, most);
}

const char *slv_element_at(slv_writer *w, int operand, const int offset[3], int component)
{
    const slv_operand *it = &w->group->operands.items[operand];
    slv_operand_state *state = &w->operands[operand];
    const slv_strides strides = it->array.strides;
    if (!state->pointer) {
        const char *type = slv_type_name(it->var->type);
        const int *first = w->cells.lo;
        state->pointer = slv_words(w, "a%d", w->names++);
        SLV_SAY(w, "%s *const %s = (%s *)%s + %" PRId64 ";\n", type, state->pointer, type,
                slv_pointer_to(w, &it->array.data),
                slv_offset(&it->array, first[0], first[1], first[2]));
    }
    const char *wide = strides.component * (it->var->components + 1) > INT_MAX ? "LL" : "";
    return slv_words(w, "%s[%s + (%s) * %" PRId64 "%s + (%s) * %" PRId64 "%s + %" PRId64 "%s]",
                     state->pointer, place_in_array(w, it, 0, offset[0]),
                     place_in_array(w, it, 1, offset[1]), strides.row, wide,
                     place_in_array(w, it, 2, offset[2]), strides.plane, wide,
                     component * strides.component, wide);
}

const char *slv_value_of_use(slv_writer *w, const slv_use *use, slv_view *view)
{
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

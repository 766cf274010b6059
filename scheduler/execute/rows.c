#include "scheduler/execute/rows.h"

enum {
    BUFFER_BYTES = 16384,   /* unless one row of the task needs more */
    CACHED_BYTES = 2 << 20, /* prefetching from a smaller array only costs time */
    LINE = 64
};

typedef uint32_t __attribute__((may_alias)) word;
typedef uint64_t __attribute__((may_alias)) long_word;

typedef struct buffer {
    slv_rows rows; /* first, so that either leads to the other */
    slv_reach reach;
    int components;
    int64_t size;   /* of a value */
    int64_t margin; /* values before that of a row's first point */
    int capacity;   /* rows of the variable, in each plane */
    char *data;

    int first_row; /* of those that it holds */
    int end_row;
} buffer;

SLV_FUNCTION void move(void *restrict to, int64_t at, const void *restrict from, int64_t index,
                       int64_t size)
{
    if (size == sizeof(word))
        ((word *)to)[at] = ((const word *)from)[index];
    else
        ((long_word *)to)[at] = ((const long_word *)from)[index];
}

/* Both of these take the values from `first`, which is not positive, up to `end`. */
SLV_FUNCTION void repeat(void *restrict to, const void *restrict from, int first, int end,
                         int ratio, int64_t size)
{
    for (int64_t x = first; x < end; x++)
        for (int copy = 0; copy < ratio; copy++)
            move(to, x * ratio + copy, from, x, size);
}

SLV_FUNCTION void deal(void *restrict to, const void *restrict from, int first, int end, int ratio,
                       int64_t run, int64_t size)
{
    const int bits = ratio / 2;
    for (int x = first; x < 0; x++)
        move(to, (x & (ratio - 1)) * run + (x >> bits), from, x, size);
    for (int64_t x = 0; x < end >> bits; x++)
        for (int rest = 0; rest < ratio; rest++)
            move(to, rest * run + x, from, x * ratio + rest, size);
    for (int x = end & -ratio; x < end; x++)
        move(to, (x & (ratio - 1)) * run + (x >> bits), from, x, size);
}

/* Inlined for each ratio and size. */
SLV_FUNCTION void fill_as(const buffer *b, const slv_view *view, slv_box box, int k, int finer,
                          int64_t size)
{
    const slv_strides to_strides = b->rows.steps.strides;
    const slv_strides from_strides = view->strides;
    const int64_t run = b->rows.steps.run;
    const int i = slv_anchor(box.lo[0], finer);
    const int first = -b->reach.below[0];
    const int end = slv_anchor(box.hi[0] - 1, finer) - i + 1 + b->reach.above[0];
    const int rows = b->end_row - b->first_row;
    const int planes = b->reach.below[2] + 1 + b->reach.above[2];
    const int64_t start =
        slv_offset(view, i, b->first_row, slv_anchor(k, view->finer[2]) - b->reach.below[2]);
    for (int c = 0; c < b->components; c++) {
        for (int plane = 0; plane < planes; plane++) {
            char *to =
                b->data + (b->margin + c * to_strides.component + plane * to_strides.plane) * size;
            const char *from =
                (const char *)view->data +
                (start + c * from_strides.component + plane * from_strides.plane) * size;
            for (int row = 0; row < rows; row++) {
                if (finer > 0)
                    deal(to, from, first, end, 1 << finer, run, size);
                else
                    repeat(to, from, first, end, 1 << -finer, size);
                to += to_strides.row * size;
                from += from_strides.row * size;
            }
        }
    }
}

SLV_FUNCTION void fill_sized(const buffer *b, const slv_view *view, slv_box box, int k,
                             int64_t size)
{
    if (view->finer[0] == 1)
        fill_as(b, view, box, k, 1, size);
    else if (view->finer[0] == 2)
        fill_as(b, view, box, k, 2, size);
    else if (view->finer[0] == -1)
        fill_as(b, view, box, k, -1, size);
    else
        fill_as(b, view, box, k, -2, size);
}

static __attribute__((noinline)) void fill(buffer *b, const slv_view *view, slv_box box,
                                           int first_row, int k)
{
    b->first_row = first_row;
    b->end_row = slv_min(first_row + b->capacity,
                         slv_anchor(box.hi[1] - 1, view->finer[1]) + 1 + b->reach.above[1]);
    if (b->size == sizeof(word))
        fill_sized(b, view, box, k, sizeof(word));
    else
        fill_sized(b, view, box, k, sizeof(long_word));
}

/* Asks for the finer rows of a later fill, so that they arrive while the body computes. */
SLV_FUNCTION void prefetch(const buffer *b, const slv_view *view, const slv_box *box, int j, int k)
{
    j += b->capacity;
    if (j >= box->hi[1]) {
        j -= slv_box_length(*box, 1);
        k++;
    }
    const int64_t bytes = (slv_box_length(*box, 0) << view->finer[0]) * b->size;
    const int row = slv_anchor(j, view->finer[1]);
    const int plane = slv_anchor(k, view->finer[2]) + b->reach.above[2];
    for (int dk = 0; dk < 1 << slv_max(view->finer[2], 0); dk++) {
        for (int dj = 0; dj < 1 << slv_max(view->finer[1], 0); dj++) {
            const char *start =
                (const char *)view->data +
                b->size * slv_offset(view, box->lo[0] << view->finer[0], row + dj, plane - dk);
            for (int64_t done = 0; done < bytes; done += LINE)
                __builtin_prefetch(start + done, 0, 2);
        }
    }
}

static void *find(const slv_view *view, const slv_box *box, int j, int k)
{
    buffer *b = (buffer *)view->rows;
    const int row = slv_anchor(j, view->finer[1]);
    if (j == box->lo[1] || row + b->reach.above[1] >= b->end_row)
        fill(b, view, *box, row - b->reach.below[1], k);
    if (view->finer[0] > 0 && view->strides.component * b->size > CACHED_BYTES)
        prefetch(b, view, box, j, k);
    const slv_strides strides = b->rows.steps.strides;
    const int into_repeats = box->lo[0] & ((1 << b->rows.steps.repeat_bits) - 1);
    return b->data + b->size * (b->margin + into_repeats + (row - b->first_row) * strides.row +
                                b->reach.below[2] * strides.plane);
}

static int64_t whole_lines(int64_t values, int64_t size)
{
    return (values * size + LINE - 1) / LINE * LINE / size;
}

static slv_rows *rows_for(slv_arena *arena, const slv_var *var, const slv_stencil *stencil,
                          int width)
{
    const slv_reach reach = stencil->far;
    const int64_t size = (int64_t)slv_type_size(var->type);
    slv_steps_across steps = {.deal_bits = slv_max(stencil->finer[0], 0),
                              .repeat_bits = slv_max(-stencil->finer[0], 0)};
    const int64_t margin = whole_lines(reach.below[0] << steps.repeat_bits, size);
    steps.run = whole_lines(margin + width + ((reach.above[0] + 2) << steps.repeat_bits), size);

    const int planes = reach.below[2] + 1 + reach.above[2];
    steps.strides.row = steps.run << steps.deal_bits;
    const int64_t fitting = BUFFER_BYTES / (steps.strides.row * planes * var->components * size);
    const int capacity = slv_max((int)fitting, reach.below[1] + 1 + reach.above[1]);
    steps.strides.plane = steps.strides.row * capacity;
    steps.strides.component = steps.strides.plane * planes;
    steps.strides = slv_strides_on(var->grid, steps.strides);

    buffer *b = slv_arena_take(arena, sizeof *b + LINE, LINE);
    *b = (buffer){{steps, find},
                  reach,
                  var->components,
                  size,
                  margin,
                  capacity,
                  .data = slv_arena_take(
                      arena, (size_t)(steps.strides.component * var->components * size), LINE)};
    return &b->rows;
}

void slv_view_across(slv_arena *arena, slv_view *view, const slv_var *var,
                     const slv_stencil *stencil, int width)
{
    for (int axis = 0; axis < 3; axis++)
        view->finer[axis] = (signed char)stencil->finer[axis];
    view->rows = stencil->finer[0] ? rows_for(arena, var, stencil, width) : NULL;
}

#include "runtime/comm/merge.h"

#include <selvedge/detail/sweep.h>
#include <string.h>

/* A double holds any float or int, and rounding a sum of floats twice gives what once would. */
#define MERGE_EACH(type, reduction)                   \
    for (size_t n = 0; n < bytes / sizeof(type); n++) \
    ((type *)into)[n] = (type)slv_merge(reduction, ((type *)into)[n], ((const type *)from)[n])

/* With a constant reduction, each loop vectorises. */
SLV_FUNCTION void merge_as(slv_reduction reduction, slv_type type, void *restrict into,
                           const void *restrict from, size_t bytes)
{
    if (type == SLV_DOUBLE)
        MERGE_EACH(double, reduction);
    else if (type == SLV_FLOAT)
        MERGE_EACH(float, reduction);
    else if (reduction != SLV_REDUCE_SUM)
        MERGE_EACH(int, reduction);
    else
        for (size_t n = 0; n < bytes / sizeof(unsigned); n++)
            ((unsigned *)into)[n] += ((const unsigned *)from)[n];
}

static void add_up(const void *type, void *into, const void *from, size_t bytes)
{
    merge_as(SLV_REDUCE_SUM, *(const slv_type *)type, into, from, bytes);
}

static void keep_least(const void *type, void *into, const void *from, size_t bytes)
{
    merge_as(SLV_REDUCE_MIN, *(const slv_type *)type, into, from, bytes);
}

static void keep_most(const void *type, void *into, const void *from, size_t bytes)
{
    merge_as(SLV_REDUCE_MAX, *(const slv_type *)type, into, from, bytes);
}

slv_merger slv_merger_for(slv_type type, slv_reduction reduction)
{
    static const slv_type types[] = {SLV_DOUBLE, SLV_FLOAT, SLV_INT};
    return (slv_merger){reduction == SLV_REDUCE_MIN   ? keep_least
                        : reduction == SLV_REDUCE_MAX ? keep_most
                                                      : add_up,
                        &types[type]};
}

void slv_append_copy(slv_arena *arena, slv_operations *list, void *into, const void *from,
                     size_t bytes)
{
    if (bytes > 0 && into != from)
        SLV_APPEND(arena, *list, (slv_operation){into, from, bytes, false});
}

void slv_append_merge(slv_arena *arena, slv_operations *list, void *into, const void *from,
                      size_t bytes)
{
    if (bytes > 0)
        SLV_APPEND(arena, *list, (slv_operation){into, from, bytes, true});
}

void slv_operate(slv_operations list, slv_merger merger)
{
    SLV_FOR_EACH (each, list) {
        if (each->merges)
            merger.function(merger.context, each->into, each->from, each->bytes);
        else
            memcpy(each->into, each->from, each->bytes);
    }
}

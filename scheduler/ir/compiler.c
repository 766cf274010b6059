#include "scheduler/ir/compiler.h"

enum {
    NAMES_SHOWN = 3
};

_Noreturn void slv_refuse(slv_compiler *c, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    slv_vfail(c->rt, SLV_BAD_INPUT, "", format, values);
    va_end(values);
    longjmp(c->escape, 1);
}

void *slv_require(slv_compiler *c, void *result)
{
    if (!result)
        longjmp(c->escape, 1);
    return result;
}

const char *slv_phrase(slv_compiler *c, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = slv_vtext_in(c->arena, format, values);
    va_end(values);
    return text;
}

const char *slv_list_name(slv_compiler *c, const char *list, int index, const char *name)
{
    if (index == 0 || index > NAMES_SHOWN)
        return index ? list : name;
    return slv_phrase(c, "%s, %s", list, index < NAMES_SHOWN ? name : "...");
}

const char *slv_name_on(slv_compiler *c, const slv_grid *grid, const char *name)
{
    return grid->hierarchy ? slv_phrase(c, "%s, level %d", name, grid->depth) : name;
}

void slv_ask_for_deep_ghosts(slv_compiler *c, const slv_grid *grid, const int depth[3])
{
    int *wished = ((slv_grid *)grid)->wishes.deep_ghosts;
    for (int axis = 0; axis < 3 && grid->layout->own.count > 0; axis++) {
        const bool ends_at_walls =
            !grid->info.periodic[axis] &&
            slv_box_length(grid->layout->own.items->cells, axis) == grid->info.cells[axis];
        if (ends_at_walls || depth[axis] <= grid->layout->ghosts[axis])
            continue;
        wished[axis] = slv_max(wished[axis], depth[axis]);
        c->program->lacks_ghosts = true;
    }
}

void slv_fingerprint(slv_compiler *c, const void *data, size_t size)
{
    for (size_t n = 0; n < size; n++)
        c->fingerprint = c->fingerprint * 1000003 + ((const unsigned char *)data)[n];
}

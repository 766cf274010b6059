#include "common/slab.h"

#include <stdlib.h>
#include <string.h>

#include "common/jacobi.h"
#include "common/memory.h"

enum {
    LINE_DOUBLES = CACHE_LINE / sizeof(double),
    PAGE_DOUBLES = 512
};

static void fill_plane(const slab *fields, int variable, int k)
{
    double *plane = slab_plane(fields, variable, 0, k);
    const int cells = fields->cells;
    for (int j = 0; j <= cells; j++)
        for (int i = 0; i <= cells; i++)
            plane[i + j * fields->row] = jacobi_start(cells, variable, i, j, k);
    memcpy(slab_plane(fields, variable, 1, k), plane, fields->plane * sizeof *plane);
}

slab slab_create(const bench_case *given, int part, int parts)
{
    if (parts >= given->cells)
        bench_die("%d cells are too few for %d slabs", given->cells, parts);
    slab made = {.cells = given->cells,
                 .variables = given->variables,
                 .first_plane = slab_cut(given->cells, part, parts),
                 .end_plane = slab_cut(given->cells, part + 1, parts),
                 .row = (int64_t)(given->cells / LINE_DOUBLES + 1) * LINE_DOUBLES};
    made.plane = made.row * (made.cells + 1);

    /* Arrays lie half a page apart, or a load would wait for the store at its page offset. */
    const int64_t pages = made.plane * (made.end_plane - made.first_plane + 2) / PAGE_DOUBLES + 1;
    made.array = pages * PAGE_DOUBLES + PAGE_DOUBLES / 2;
    made.data = bench_allocate(made.array * 2 * made.variables + SLAB_LOOKAHEAD, sizeof(double));

    for (int variable = 0; variable < made.variables; variable++)
        for (int k = made.first_plane - 1; k <= made.end_plane; k++)
            fill_plane(&made, variable, k);
    return made;
}

void slab_destroy(slab *fields)
{
    free(fields->data);
}

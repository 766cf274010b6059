#include "ghia.h"

#include <math.h>

enum {
    SAMPLES = 15
};

/* u along y, and v along x. Places are in 128ths of a side. */
static const struct sample {
    int place;
    double velocity;
} table[2][SAMPLES] = {{{7, -0.18109},
                        {8, -0.20196},
                        {9, -0.22220},
                        {13, -0.29730},
                        {22, -0.38289},
                        {36, -0.27805},
                        {58, -0.10648},
                        {64, -0.06080},
                        {79, 0.05702},
                        {94, 0.18719},
                        {109, 0.33304},
                        {122, 0.46604},
                        {123, 0.51117},
                        {124, 0.57492},
                        {125, 0.65928}},
                       {{8, 0.27485},
                        {9, 0.29012},
                        {10, 0.30353},
                        {12, 0.32627},
                        {20, 0.37095},
                        {29, 0.33075},
                        {30, 0.32235},
                        {64, 0.02526},
                        {103, -0.31966},
                        {110, -0.42665},
                        {116, -0.51550},
                        {121, -0.39188},
                        {122, -0.33714},
                        {123, -0.27669},
                        {124, -0.21388}}};

static bool has_cell(const slv_level_info *level, int i, int j)
{
    for (const slv_box *box = level->blocks; box < level->blocks + level->block_count; box++)
        if (i >= box->lo[0] && i < box->hi[0] && j >= box->lo[1] && j < box->hi[1])
            return true;
    return false;
}

/* Between the four nearest faces, on the finest level that has them. */
static double velocity_at(slv_var *var, int axis, double place)
{
    const slv_grid *grid = slv_var_describe(var).grid;
    for (int depth = slv_grid_describe(grid).levels - 1; depth >= 0; depth--) {
        const slv_level_info level = slv_grid_describe_level(grid, depth);
        const int cells = level.grid.cells[0];
        const double along = cells / 2.0;
        const double across = place * cells - 0.5;
        const double x = axis ? across : along;
        const double y = axis ? along : across;
        const int i = (int)fmin(fmax(x, 0), cells - 2);
        const int j = (int)fmin(fmax(y, 0), cells - 2);
        double v[2][2];
        if (has_cell(&level, i, j) && has_cell(&level, i + 1, j + 1) &&
            slv_var_read_level(var, depth, (slv_box){{i, j, 0}, {i + 2, j + 2, 1}}, v) == SLV_OK)
            return (j + 1 - y) * ((i + 1 - x) * v[0][0] + (x - i) * v[0][1]) +
                   (y - j) * ((i + 1 - x) * v[1][0] + (x - i) * v[1][1]);
    }
    return HUGE_VAL;
}

double distance_from_ghia(slv_var *const velocity[2])
{
    double distance = 0;
    for (int axis = 0; axis < 2; axis++)
        for (const struct sample *it = table[axis]; it < table[axis] + SAMPLES; it++)
            distance = fmax(distance, fabs(velocity_at(velocity[axis], axis, it->place / 128.0) -
                                           it->velocity));
    return distance;
}

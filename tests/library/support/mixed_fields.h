/* Grids of several shapes, each with irregular fields of many centerings and types. */
#ifndef TESTS_SUPPORT_MIXED_FIELDS_H
#define TESTS_SUPPORT_MIXED_FIELDS_H

#include "support/models.h"

enum {
    MIXED_SHAPES = 5
};

/* In the order of `vars`. */
enum {
    MIXED_PAIR, /* two doubles on cells */
    MIXED_FLOAT,
    MIXED_INT,
    MIXED_NODES,
    MIXED_FACES,
    MIXED_EDGES,
    MIXED_VARS
};

typedef struct mixed {
    slv_runtime *rt;
    slv_grid *grid;
    slv_grid_info info;
    bool cylindrical;
    slv_var *vars[MIXED_VARS];
    slv_graph *fill; /* gives them the same values again */
} mixed;

/* With a GPU, only that has the values. A lone runtime gets other patches. */
mixed make_mixed(slv_runtime *rt, int shape);

/* All the points of a variable on a level, as slv_var_read_level gives them. */
typedef struct level_values {
    slv_level_info level;
    slv_box points;
    int stagger[3];
    double *values; /* the caller frees them */
} level_values;

level_values read_level(slv_var *var, int level);

/* Indices wrap around on periodic axes. */
double value_in(const level_values *all, const int index[3], int component);

bool level_has_cell(const slv_level_info *level, const int cell[3]);
double volume_of_cell(const mixed *of, const slv_grid_info *level, const int cell[3]);

/* Calls `check` for each shape, and on rank 0 again with a lone runtime. What it returns, such as a
 * checksum of its results, must be the same there and on every rank. */
void check_every_shape(uint64_t (*check)(const mixed *it));

uint64_t hash_doubles(uint64_t hash, const double *values, int64_t count);

#define assert_near(actual, expected, tolerance) \
    check_near(__FILE__, __LINE__, actual, expected, tolerance)
void check_near(const char *file, int line, double actual, double expected, double tolerance);

#endif

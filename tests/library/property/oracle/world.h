/* All that a scenario has computed so far, and what happens between its levels. */
#ifndef TESTS_PROPERTY_ORACLE_WORLD_H
#define TESTS_PROPERTY_ORACLE_WORLD_H

#include "property/oracle/field.h"

typedef struct world {
    const scenario *s;
    int levels;       /* that have cells */
    const bool *mask; /* see cell_in_mask; NULL for level 0 alone */
    field fields[MESHES][MOST_VARIABLES];
    double scalars[SCALARS];
    int64_t passes[MOST_GRAPHS];
    particle_state *particles;
    slv_particles_info census;
} world;

void begin_world(world *w, const scenario *s);
void free_world(world *w);

/* A mask says which cells each level has. This is a cell's place in one. */
size_t cell_in_mask(const scenario *s, int level, const int cell[3]);
size_t mask_size(const scenario *s);

/* The cell may lie across a periodic wall. None lies beyond another. */
bool has_cell(const world *w, int mesh, const int cell[3]);
bool is_covered(const world *w, int mesh, const int cell[3]);

/* Whether a point of any centering gives terms to reductions. */
bool counts(const world *w, int mesh, const int point[3]);

/* The mask must outlive the next regrid. */
void regrid(world *w, const bool *mask);

/* Into a level, from the next. */
void average_down(const world *w, int level, variable_set variables);

/* What slv_var_read_level gives. NaN for a patch that the level lacks. */
double value_read(const world *w, int mesh, int variable, const int point[3], int c);

#endif

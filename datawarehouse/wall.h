/* How boundary conditions turn into copies. */
#ifndef SLV_DATAWAREHOUSE_WALL_H
#define SLV_DATAWAREHOUSE_WALL_H

#include "datawarehouse/mesh/stencil.h"
#include "datawarehouse/variable.h"

/* Whether the wall's ghosts are made from their mirror images. */
static inline bool slv_mirrors(const slv_var *var, slv_side side)
{
    const slv_wall_desc *wall = var->walls[side];
    return wall && wall->kind != SLV_ZERO_GHOSTS && wall->kind != SLV_NEVER_READ;
}

static inline bool slv_wall_has_value(const slv_wall_desc *wall)
{
    return wall &&
           (wall->kind == SLV_DIRICHLET || wall->kind == SLV_NEUMANN || wall->kind == SLV_ROBIN);
}

/* A bit for each wall with SLV_ZERO_GHOSTS. Arrays start as zeros, and nothing ever writes there.
 */
unsigned slv_zero_walls(const slv_var *var);

/* Whether the wall's kernel reads variables, beyond its mirror image. */
bool slv_wall_reads(const slv_wall_desc *wall);

/* A bit for each such wall of a variable. */
unsigned slv_reading_walls(const slv_var *var);

/* One layer of ghosts beyond a wall, in some neighbouring components that it treats alike. */
typedef struct slv_wall_layer {
    const slv_wall_desc *wall;
    slv_box ghosts;
    int to_mirror[3];
    double scale; /* unless the wall has a kernel: ghost = scale * mirror + shift */
    double shift;
    int component; /* the first */
    int components;
} slv_wall_layer;

typedef SLV_LIST(slv_wall_layer) slv_wall_layers;

/* The layer at a depth from 1, over the extent that `ghosts` has along the other axes. It has as
 * many components as it can, from `component` on. */
slv_wall_layer slv_wall_layer_from(const slv_var *var, slv_box ghosts, slv_side side, int depth,
                                   int component);

/* The layers that the walls of one axis fill among these ghosts. Their mirror images are in the
 * domain, or beyond the walls of earlier axes only. */
slv_wall_layers slv_wall_layers_of(slv_arena *arena, const slv_var *var, slv_boxes ghosts,
                                   int axis);

/* The points on a wall that take a value, in as many components as have the same. Those that a
 * later wall sets are left out. */
typedef struct slv_pin {
    slv_box points; /* may be empty */
    double value;
    int components;
} slv_pin;

slv_pin slv_pin_from(const slv_var *var, slv_side side, int component);

/* How far points reach beyond a wall; 0 or less if they do not. */
int slv_beyond_wall(const slv_var *var, slv_box points, slv_side side);

/* Whether a wall's kernel reads a scalar, so that its ghosts may change in every pass. */
bool slv_walls_vary(const slv_var *var);

/* Whether it has a wall kernel and a periodic axis. In a tile that reaches across that axis, the
 * kernel would need two indices for one ghost. */
bool slv_has_ambiguous_walls(const slv_var *var);

/* A box around the points of the domain that these reads need, or their ghosts are made from. */
slv_box slv_points_behind(const slv_var *var, slv_stencils stencils);

#endif

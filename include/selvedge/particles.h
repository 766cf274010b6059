/** @file
 * Particles, and the variables that have a value for each. docs/guides/particles.md is their
 * manual. */
#ifndef SELVEDGE_PARTICLES_H
#define SELVEDGE_PARTICLES_H

#include <selvedge/task.h>
#include <selvedge/variable.h>

SLV_BEGIN_C

/** Of one set of particles, its own three included. */
#define SLV_MAX_PARTICLE_VARS 64

/** A set of particles on a grid. */
typedef struct slv_particles slv_particles;

/** The argument of slv_particles_create. */
typedef struct slv_particles_desc {
    /** Required, and unique. It names files: at most 64 letters, digits, '_' and '-'. */
    const char *name;

    /** A particle beyond a wall is removed, and counted as escaped. Without this it is a failure,
     *  as a position that is not finite always is. */
    bool may_escape;

    /** For the particles, the walls of each axis lie so many cells inside the grid's. The cells
     *  between are there for their shape functions to reach. */
    int extra_cells[3];

    /** Makes it a family of so many members, such as materials: see slv_particles_member. */
    int members;
} slv_particles_desc;

/** On all ranks. `born` is the sum of the other three. */
typedef struct slv_particles_info {
    int64_t count;   /**< that there are now */
    int64_t born;    /**< so far */
    int64_t died;    /**< were removed since a task set "alive" to 0 */
    int64_t escaped; /**< were removed beyond a wall */
} slv_particles_info;

/** Declares a set of particles. It is empty until a task with `births` has run, or
 *  slv_particles_add or slv_particles_load fills it. */
SLV_API slv_particles *slv_particles_create(slv_grid *grid, const slv_particles_desc *desc);

/** Declares a variable with a value for each particle, which is 0 until a task sets it. It has no
 *  centering, and cannot be a temporary. */
SLV_API slv_var *slv_particles_add_var(slv_particles *particles, const slv_var_desc *desc);

/** "position": 3 doubles. After a task writes it, each particle goes to the rank that owns its
 *  place, on the finest level there, however far that is. Coordinates on axes that the grid lacks
 *  are only carried along. */
SLV_API slv_var *slv_particles_position(const slv_particles *particles);

/** "alive": an int that is 1. A particle dies at the end of the task that sets it to 0. */
SLV_API slv_var *slv_particles_alive(const slv_particles *particles);

/** "number": a double. At birth it counts from 0 among those born of one scalar, cell or parent, in
 *  the same way on any layout. */
SLV_API slv_var *slv_particles_number(const slv_particles *particles);

/** "member": an int that says to which member of a family each particle belongs, and so what it
 *  gets of a use with slv_each. It is 0 until a task sets it, and any value outside 0 to members -
 * 1 is a failure. NULL if the set is no family. */
SLV_API slv_var *slv_particles_member(const slv_particles *particles);

/** A variable's values for some particles, in its own type. Each particle's components follow each
 *  other. */
typedef struct slv_particle_values {
    slv_var *var;       /**< one of the set's */
    const void *values; /**< `count` times its components */
} slv_particle_values;

/** Gives birth to `count` particles from this rank's arrays, which may be none, and sends each to
 *  its owner. The list must have the position, and ends with an entry of zeros. Unless it has them
 *  too, `number` counts from 0 through the ranks in turn, and the other variables are 0. After a
 *  failure the set is as it was. Collective. */
SLV_API slv_status slv_particles_add(slv_particles *particles, int64_t count,
                                     const slv_particle_values *list);

/** The same from an HDF5 group that has a dataset "position", and any others that are named as
 *  variables are, with a row for each particle. If `group` is NULL, the file is one of particles
 *  that a run wrote, or a checkpoint with a set of this name, or has the datasets at its root.
 *  Collective. */
SLV_API slv_status slv_particles_load(slv_particles *particles, const char *file,
                                      const char *group);

/** The same region, of which the runtime may skip the points that lie more than `ghosts` from every
 *  cell that holds a particle as the pass starts. With slv_each, only the member's own particles
 *  count. What the task computes, which must be temporaries, is unspecified at those points. On a
 *  task over these particles, the same holds for its scatters from zero. docs/guides/families.md
 *  has the rules. */
SLV_API slv_region slv_near_particles(slv_region region, slv_particles *particles, int ghosts);

/** The counts so far, which every rank knows. */
SLV_API slv_particles_info slv_particles_describe(const slv_particles *particles);

SLV_END_C

#endif

/* What the runtime and a compiled particle kernel know of each other. Not for direct use. */
#ifndef SELVEDGE_DETAIL_SWARM_H
#define SELVEDGE_DETAIL_SWARM_H

#include <selvedge/detail/sweep.h>

typedef struct slv_range {
    int64_t first;
    int64_t end;
} slv_range;

/* On a refined grid a particle's home is its block, on the finest level over it. That is the level
 * in these low bits of an int, and above them the block's index among the rank's own. */
#define SLV_LEVEL_BITS 4
#define SLV_NO_HOME (-1)

typedef struct slv_homes {
    const int *of;               /* by particle; NULL if the piece has them all, in one block */
    const slv_placing *placings; /* by block */
    int level;
} slv_homes;

/* -1 if the particle is on another level. */
SLV_FUNCTION int slv_block_of_particle(const slv_homes *homes, int64_t particle)
{
    if (!homes->of)
        return 0;
    const int home = homes->of[particle];
    return (home & ((1 << SLV_LEVEL_BITS) - 1)) == homes->level ? home >> SLV_LEVEL_BITS : -1;
}

/* The particles of a piece, whose box holds the cells of all that are on its level. In a particle
 * variable, each particle's components follow each other. */
typedef struct slv_swarm {
    const slv_range *all; /* on the host, and read as the sweep starts: it changes between passes */
    int part;             /* which of `parts` nearly equal ones this is */
    int parts;
    const double *position;
    unsigned own_uses; /* a bit for each argument that is a particle variable */
    slv_homes homes;
    const int *member;    /* by particle; NULL unless the next is set */
    unsigned member_uses; /* a bit for each argument of which a particle gets its own member */
} slv_swarm;

/* Parts meet between cache lines. */
static inline int64_t slv_start_of_part(slv_range all, int part, int parts)
{
    const int64_t start = (all.end - all.first) / parts * part & ~(int64_t)31;
    return part == parts ? all.end : all.first + start;
}

static inline slv_range slv_range_of(const slv_swarm *swarm)
{
    const slv_range range = {slv_start_of_part(*swarm->all, swarm->part, swarm->parts),
                             slv_start_of_part(*swarm->all, swarm->part + 1, swarm->parts)};
    return range;
}

/* Finds a position's cell, with the same rounding in kernels and in the runtime. */
typedef struct slv_locator {
    double lower[3];
    double cells_per_length[3];
    double first[3];
    double last[3];
} slv_locator;

static inline slv_locator slv_locator_of(const slv_geometry *geometry, slv_box cells)
{
    slv_locator made;
    for (int axis = 0; axis < 3; axis++) {
        made.lower[axis] = geometry->lower[axis];
        made.cells_per_length[axis] = 1 / geometry->spacing[axis];
        made.first[axis] = cells.lo[axis];
        made.last[axis] = cells.hi[axis] - 1;
    }
    return made;
}

/* It is one of the locator's cells whatever the position, so no kernel reads outside its arrays. */
SLV_FUNCTION int slv_locate(const slv_locator *locator, int axis, double coordinate)
{
    double cell = (coordinate - locator->lower[axis]) * locator->cells_per_length[axis];
    cell = cell > locator->first[axis] ? cell : locator->first[axis];
    return (int)(cell < locator->last[axis] ? cell : locator->last[axis]);
}

/* Gives an inspection its particle's cell and block. False if that is on another level. */
SLV_FUNCTION bool slv_inspect_particle(slv_inspection *inspection, const slv_locator *locator,
                                       const slv_swarm *swarm)
{
    const int block = slv_block_of_particle(&swarm->homes, inspection->particle);
    if (block < 0)
        return false;
    for (int axis = 0; axis < 3; axis++)
        inspection->point[axis] =
            slv_locate(locator, axis, swarm->position[3 * inspection->particle + axis]);
    inspection->placing = swarm->homes.of ? &swarm->homes.placings[block] : NULL;
    inspection->own_uses = swarm->own_uses;
    inspection->member_uses = swarm->member_uses;
    inspection->member = swarm->member ? swarm->member[inspection->particle] : 0;
    return true;
}

#endif

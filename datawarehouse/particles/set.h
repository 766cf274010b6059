/* A set of particles. Each rank has those that lie in its blocks, on all levels, in one array for
 * each variable. Which patch a particle is in follows from its position, and is stored nowhere. */
#ifndef SLV_DATAWAREHOUSE_PARTICLES_SET_H
#define SLV_DATAWAREHOUSE_PARTICLES_SET_H

#include "datawarehouse/variable.h"
#include "runtime/base/failure.h"
#include "runtime/device/particle_job.h"

/* Memory that only grows, and whose contents last for one operation. */
typedef struct slv_scratch {
    slv_memory memory;
    size_t bytes;
} slv_scratch;

typedef enum slv_occasion {
    SLV_BEFORE_STEP,
    SLV_BEFORE_INIT,
    SLV_OCCASIONS
} slv_occasion;

/* What a set was, for undo.h. */
typedef struct slv_particle_backup {
    slv_scratch values[SLV_SPACES];
    slv_space space;
    uint64_t only; /* a bit for each variable that it has, or 0 if it has all the columns */
    int64_t count;
    slv_particles_info totals;
} slv_particle_backup;

struct slv_particles {
    slv_grid *grid;
    slv_particles *next; /* in the runtime */
    const char *name;
    bool may_escape;
    int extra_cells[3];
    int members;                     /* 0 unless it is a family */
    slv_var *vars[SLV_MOST_COLUMNS]; /* the user's, then old values, and the homes */
    int var_count;
    int old_count; /* only within a pass */

    slv_range all;     /* of this rank, from 0 */
    slv_range newborn; /* those of the latest birth, until they are redistributed */
    int64_t capacity;
    slv_particles_info totals;
    int *bounds; /* see bounds.h, and for their layout SLV_BOUNDS */

    slv_scratch lists[SLV_SPACES];
    slv_scratch tallies; /* on the host, as are the next two */
    slv_scratch outbox;
    slv_scratch inbox;
    slv_scratch sources[SLV_SPACES];

    /* On a refined grid. */
    slv_level_map map;
    slv_array mapped_patches;
    uint64_t mapped_at; /* the runtime's count of declarations */

    slv_particle_backup backups[SLV_OCCASIONS];

    /* In a step that may yet be rejected: how many were lost, and this rank's word on its own. */
    int64_t lost;
    slv_status loss;
    char loss_message[SLV_MESSAGE_SIZE];
};

/* The arrays that have a value for each particle: its variables, the old values that it carries
 * along, and on a refined grid its home. */
static inline int slv_column_count(const slv_particles *set)
{
    return set->var_count + set->old_count + (set->grid->hierarchy != NULL);
}

static inline slv_var *slv_homes_of(const slv_particles *set)
{
    return set->vars[set->var_count + set->old_count];
}

static inline slv_array *slv_values_of(slv_var *var)
{
    return &var->field.arrays[0];
}

/* Where a particle's value is. */
static inline char *slv_value_at(slv_var *var, slv_space space, int64_t particle)
{
    return (char *)slv_values_of(var)->memory[space].data + (size_t)particle * slv_bytes_each(var);
}

/* Of one particle, in all its columns. */
size_t slv_particle_bytes(const slv_particles *set);

/* A variable like this one, for its old values. It is no column yet. NULL is a recorded failure. */
slv_var *slv_particles_new_copy(const slv_var *var);

/* The array, without memory, that holds a variable for this many particles. */
slv_array slv_particle_array(const slv_var *var, int64_t capacity);

/* How many of something the ranks before this one have. Collective. */
int64_t slv_count_on_earlier_ranks(slv_runtime *rt, int64_t own);

/* These return false after a recorded failure. The second leaves the values valid only there. */
bool slv_particles_bring(slv_particles *set, slv_space space);
bool slv_particles_claim(slv_particles *set, slv_space space);

/* Makes room for `count` particles on this rank, of a set that is claimed in `space`. Returns an
 * agreed status. Collective. */
slv_status slv_particles_make_room(slv_particles *set, slv_space space, int64_t count);

/* NULL is a recorded failure. */
void *slv_scratch_take(slv_runtime *rt, slv_scratch *scratch, slv_space space, size_t bytes);

#endif

/* Variables and scalars. */
#ifndef SLV_DATAWAREHOUSE_VARIABLE_H
#define SLV_DATAWAREHOUSE_VARIABLE_H

#include "datawarehouse/field.h"

#include <selvedge/coarse_fine.h>
#include <selvedge/wall.h>

enum {
    SLV_MAX_COMPONENTS = 1024,
    SLV_MAX_SCALARS = 1024
};

struct slv_var {
    slv_grid *grid;
    struct slv_particles *particles; /* NULL for a variable of the grid itself */
    const int64_t *particle_count;   /* theirs, on all ranks */
    slv_var *next;
    int id;
    const char *name;
    slv_centering centering;
    unsigned stagger;
    slv_type type;
    int components;
    const char *const *component_names; /* NULL if they have none */
    bool temporary;
    const slv_wall_desc *walls[SLV_EVERY_WALL]; /* NULL for no condition */
    slv_var *stage_of;
    double stage_time;
    slv_var *version_of; /* in a group of several passes: it holds what one pass makes of that */

    /* On an adapted grid. */
    slv_var *finer;      /* the same on the next level */
    slv_var *base;       /* on a finer level: the user's variable */
    slv_scalar **totals; /* for the history, by component; NULL unless it is conserved */

    /* Of a user's variable; each may be NULL. */
    const slv_interpolation_desc *interpolation;
    const slv_admissible_desc *admissible;
    slv_var *face_field[3]; /* that it is a part of, and whose divergence is kept */

    /* For checkpoints. */
    bool allows_not_finite;
    bool evolved;         /* a step or a callback of this job has written it */
    bool evolved_earlier; /* one of an earlier job has */
    bool saw_not_finite;  /* on this rank, in the file that is being written */
    bool loaded;          /* from a file, by the program and not by a callback */
    uint64_t loaded_checksum;

    bool has_value;
    slv_field field; /* the latest version; a temporary has none of its own */
};

typedef enum slv_scalar_role {
    SLV_USERS,
    SLV_TOTAL,
    SLV_TIME,
    SLV_DT,
    SLV_DT_CUT,
    SLV_REJECTION
} slv_scalar_role;

struct slv_scalar {
    slv_runtime *rt;
    slv_scalar *next;
    int id;
    const char *name;
    slv_scalar_role role;
    slv_reduction reduction;
    double value;
    const char *failure;
    bool listed; /* in the history */
    bool binned; /* a reproducible sum */
    bool over_substeps;
    bool internal;
    bool evolved;        /* a step or a callback has changed it */
    bool fresh;          /* the latest callback has reduced or set it */
    bool of_step;        /* the present run's step reduces it */
    double given;        /* the last value that the program set outside a run */
    int levels_heard;    /* of an adapted grid: those that its value takes into account */
    int levels_moved;    /* since then, a cell has gained or lost at most so many */
    int subcycling_runs; /* under way, with this as their dt.from */
};

/* What was cut off the last step to land on the end time. The next step grows from their sum. */
slv_scalar *slv_dt_cut(slv_runtime *rt);

/* The descriptor is not checked. NULL is a recorded failure. */
slv_scalar *slv_add_scalar(slv_runtime *rt, const slv_scalar_desc *desc, slv_scalar_role role);

/* Fills in the count of components, and puts the runtime's copies in place of their names. False is
 * a recorded failure. */
bool slv_resolve_components(slv_runtime *rt, slv_var_desc *desc);

typedef struct slv_component_text {
    char text[SLV_MESSAGE_SIZE];
} slv_component_text;

/* Such as "u[density]", or "u[0]" without names. Just "u" if it has only one, without a name. */
slv_component_text slv_component_label(const slv_var *var, int component);

const char *slv_type_name(slv_type type);
const char *slv_centering_name(slv_centering centering); /* such as "x faces" */

static inline bool slv_is_on_edges(const slv_var *var)
{
    return var->centering >= SLV_EDGE_X && var->centering <= SLV_EDGE_Z;
}

/* Of one point, or one particle. */
static inline size_t slv_bytes_each(const slv_var *var)
{
    return slv_type_size(var->type) * (size_t)var->components;
}

/* False after a recorded failure. */
bool slv_var_bring_to_host(slv_var *var);

/* Where its arrays start in a page. If all started at one place, they would fight over cache sets.
 */
static inline size_t slv_page_offset_of(const slv_var *var)
{
    return (size_t)var->id * 5 * SLV_ALIGNMENT;
}

/* Looks for the first NaN or infinity in a variable, and words where it is. Collective. */
bool slv_var_find_not_finite(slv_var *var, char *where, size_t size);

/* Notes what slv_var_load has given it, so that a restart can tell other data. Collective. */
void slv_var_note_load(slv_var *var);

#endif

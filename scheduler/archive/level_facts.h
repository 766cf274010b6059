/* The facts of a grid's refinement in a checkpoint, and which of them a restart may change. */
#ifndef SLV_SCHEDULER_ARCHIVE_LEVEL_FACTS_H
#define SLV_SCHEDULER_ARCHIVE_LEVEL_FACTS_H

#include <jansson.h>
#include <selvedge/core.h>

typedef enum slv_change {
    SLV_OF_RESOLUTION, /* every saved value is kept, and so are the equations */
    SLV_OF_PHYSICS,
    SLV_OF_SHAPE /* the saved arrays would not fit */
} slv_change;

void slv_describe_levels(json_t *facts, const slv_grid *grid, const char *name);

bool slv_is_fact_of_levels(const char *key);

/* For two texts of such a fact that differ. One that is absent is NULL. */
slv_change slv_change_of_levels(const char *key, const char *saved, const char *present);

#endif

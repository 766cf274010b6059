/* What happens to particles between two plans, while no task runs. */
#ifndef SLV_SCHEDULER_EXECUTE_MIGRATION_H
#define SLV_SCHEDULER_EXECUTE_MIGRATION_H

#include "datawarehouse/particles/births.h"
#include "scheduler/execute/program.h"

typedef enum slv_migration_kind {
    SLV_BIRTHS,
    SLV_MOVES,
    SLV_CHANGE_OF_DEVICE, /* only ends a plan: a transfer within one would need a fixed size */
    SLV_NEW_LEVELS,       /* moves, in a program's first pass */

    /* These enclose the tasks from a variable's first writer to the last that reads it as old. */
    SLV_KEEP_OLD,
    SLV_DROP_OLD,

    /* These open and close a pass that may be rejected. */
    SLV_BACKUP,
    SLV_ROLLBACK,

    SLV_SORTING, /* before a pass, if it is due */
    SLV_BOUNDING /* before a pass with tasks that skip points far from the particles */
} slv_migration_kind;

typedef struct slv_migration {
    slv_migration_kind kind;
    const slv_label *label;
    slv_particle_work work;

    slv_births births;
    int count_entry; /* of births from a scalar, or SLV_NO_ENTRY */

    const char *after;
    bool of_newborn;     /* the others are on their ranks already */
    bool *is_done;       /* for new levels */
    uint64_t only;       /* of a backup: see undo.h */
    slv_var *var, *copy; /* of old values */
} slv_migration;

/* False if any rank failed. Collective. */
bool slv_migrate(const slv_program *program, const slv_migration *migration);

#endif

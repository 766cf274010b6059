/* What happens to particles between two plans, while no task runs. */
#ifndef SLV_SCHEDULER_EXECUTE_TURNOVER_H
#define SLV_SCHEDULER_EXECUTE_TURNOVER_H

#include "datawarehouse/particles/births.h"
#include "scheduler/program.h"

typedef enum slv_turnover_kind {
    SLV_TURN_BIRTHS,
    SLV_TURN_SETTLING,
    SLV_TURN_DEVICE /* only ends a plan: a transfer within one would need a fixed size */
} slv_turnover_kind;

typedef struct slv_turnover {
    slv_turnover_kind kind;
    const slv_label *label;
    slv_particle_work work;

    slv_births births;
    int count_cell; /* of births from a scalar, or SLV_NO_CELL */

    const char *after;
    bool of_newborn; /* the others are settled already */
} slv_turnover;

/* False if any rank failed. Collective. */
bool slv_run_turnover(const slv_program *program, const slv_turnover *turnover);

#endif

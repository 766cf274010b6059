/* Chooses the device of a task. */
#ifndef SLV_SCHEDULER_IR_WHERE_H
#define SLV_SCHEDULER_IR_WHERE_H

#include "scheduler/ir/slot.h"

/* Refuses a task that can run on neither. */
slv_where slv_where_of(slv_compiler *c, const slv_task *task);

#endif

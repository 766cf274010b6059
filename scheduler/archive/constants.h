/* A task's constant in a manifest. Its padding and its pointers differ from one job to the next,
 * and must not count as a change. */
#ifndef SLV_SCHEDULER_ARCHIVE_CONSTANTS_H
#define SLV_SCHEDULER_ARCHIVE_CONSTANTS_H

#include "runtime/base/failure.h"

#include <jansson.h>
#include <selvedge/detail/sweep.h>
#include <selvedge/task.h>

typedef enum slv_likeness {
    SLV_ALIKE,
    SLV_UNSURE, /* only bytes differ that may be padding */
    SLV_UNLIKE
} slv_likeness;

typedef struct slv_comparison {
    slv_likeness likeness;
    slv_short_text saved; /* the first part that differs */
    slv_short_text present;
} slv_comparison;

/* A new object, or a number for one double. NULL is a lack of memory. `arg` is the kernel's, or
 * NULL for a patch function. */
json_t *slv_constant_record(const slv_use *use, const slv_arg *arg);

slv_comparison slv_compare_constants(const json_t *saved, const json_t *present);

#endif

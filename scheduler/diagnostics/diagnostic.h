/* What bins, probes and extracts have in common. An extract is a slice or a coarsened copy. */
#ifndef SLV_SCHEDULER_DIAGNOSTICS_DIAGNOSTIC_H
#define SLV_SCHEDULER_DIAGNOSTICS_DIAGNOSTIC_H

#include "datawarehouse/files/dataset.h"
#include "runtime/runtime.h"

#include <selvedge/diagnostics.h>

/* Of a cell. A position that misses a point or a face by less has only been rounded. */
#define SLV_POSITION_SLACK 1e-9

/* Of a position in the name of a file or a column. */
#define SLV_POSITION_DIGITS 12

typedef enum slv_diagnostic_kind {
    SLV_BINS_KIND,
    SLV_PROBE_KIND,
    SLV_EXTRACT_KIND
} slv_diagnostic_kind;

/* Each kind's struct starts with this. */
typedef struct slv_diagnostic {
    struct slv_diagnostic *next;
    slv_diagnostic_kind kind;
    slv_grid *grid;
    const char *title; /* for messages */
    const char *label; /* in the names of its files; NULL if it has none */
    slv_vars fields;
    slv_vars inputs; /* the fields, and then any others that it reads */
    slv_interval every;
    bool from_flag;

    /* The archive's. */
    int64_t last_step; /* that was written; -1 for none */
    double due_time;
} slv_diagnostic;

typedef struct slv_diagnostic_desc {
    slv_diagnostic_kind kind;
    const char *title;
    const char *prefix; /* of the label */
    const char *name;   /* the rest of it, or NULL for no label */
    slv_vars fields;
    slv_var *others[2];
    slv_interval every;
} slv_diagnostic_desc;

/* Whether a public call can go on. One that `is_written` cannot be declared during a run, which
 * has opened its files by then. */
bool slv_may_declare(const slv_grid *grid, const void *desc, const char *call, bool is_written);

/* A descriptor's list. One that is too long is a recorded failure. */
slv_vars slv_listed_fields(slv_runtime *rt, slv_var *const *fields, const char *title);

/* Checks the descriptor, and adds a zeroed object of `size` bytes to the runtime's list. NULL is a
 * recorded failure. */
void *slv_declare_diagnostic(slv_grid *grid, const slv_diagnostic_desc *desc, size_t size,
                             void (*release)(void *object));

/* Records a failure unless all its inputs have values, and begins the public call. Returns an
 * agreed status. Collective. */
slv_status slv_require_inputs(const slv_diagnostic *it, const char *call);

/* Records a failure unless the position lies in the domain. */
void slv_check_position(const slv_grid *grid, int axis, double position, const char *title);

#endif

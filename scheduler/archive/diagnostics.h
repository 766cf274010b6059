/* When a run writes its diagnostics. Steps are those of the folder, as in its files' names. */
#ifndef SLV_SCHEDULER_ARCHIVE_DIAGNOSTICS_H
#define SLV_SCHEDULER_ARCHIVE_DIAGNOSTICS_H

#include "scheduler/archive/archive.h"

/* Whether the program has declared any that are to be written. */
bool slv_declares_diagnostics(const slv_runtime *rt);

/* Has the step keep the temporaries that the output or a diagnostic reads. May record a failure. */
void slv_save_temporaries(slv_archive *archive);

/* Adds those of the flags, once the step is compiled. May record a failure. */
void slv_start_diagnostics(slv_archive *archive);

/* Takes up the history and the files of bins, without the rows after `step`. For rank 0. */
void slv_open_tables(slv_archive *archive, int64_t step);
void slv_flush_tables(slv_archive *archive);
void slv_close_tables(slv_archive *archive);

/* How far the run may go before one is due. Either is huge if none will be. */
int64_t slv_steps_to_diagnostics(const slv_archive *archive, int64_t step);
double slv_time_of_diagnostics(const slv_archive *archive);

typedef enum slv_occasion {
    SLV_AT_START,
    SLV_AFTER_STEP,
    SLV_AT_END
} slv_occasion;

/* Writes those that are due. Those without an interval are if `with_fields`. Collective. */
void slv_write_diagnostics(slv_archive *archive, int64_t step, slv_occasion occasion,
                           bool with_fields);

#endif

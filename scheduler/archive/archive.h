/* Which files a run writes, and when. Steps are counted from the start of the run. */
#ifndef SLV_SCHEDULER_ARCHIVE_ARCHIVE_H
#define SLV_SCHEDULER_ARCHIVE_ARCHIVE_H

#include "datawarehouse/files/folder.h"
#include "datawarehouse/files/history.h"
#include "datawarehouse/files/series.h"
#include "scheduler/archive/restart.h"
#include "scheduler/execute/program.h"

#include <selvedge/run.h>

/* One for each runtime, since a program's runs share a folder and number their steps together. */
typedef struct slv_archive {
    slv_runtime *rt;
    slv_moment start; /* of the present run */
    bool in_run;
    slv_restart restart;

    /* The checkpoint's step, while a restart in its own folder has made no further one. Until then
     * it cuts nothing that the folder has of later steps. Otherwise -1. */
    int64_t uncut_after;

    const char *asked_folder;
    slv_folder folder;
    slv_history history;
    const slv_scalar *newest_scalar; /* when the history chose its columns */
    const struct slv_diagnostic *newest_probe;
    slv_series series;
    int64_t last_output;

    /* The present run's. */
    slv_problem problem;
    slv_files_desc files; /* with the flags applied */
    bool timed;
    bool writes_output;
    bool replays;         /* it writes nothing: it leads up to a restarted run, or is a --trial */
    int64_t resumed_step; /* in the restart's own folder; -1 if that is not being continued */
    int64_t last_checkpoint;
    bool catches_signals; /* for this run alone */
    double output_time;   /* when each is next due; infinity for never */
    double checkpoint_time;
} slv_archive;

/* Why the descriptor cannot be used, or NULL. */
const char *slv_mistake_in_files(const slv_runtime *rt, const slv_files_desc *files, bool timed);

/* Begins a run. NULL for one within another's callback, which writes nothing, or without memory.
 * Sets `*first_step` if it brought back a checkpoint. Collective. */
slv_archive *slv_archive_begin(slv_graph *graph, const slv_run_desc *run,
                               slv_status (*run_once)(slv_graph *), int64_t *first_step);

/* Settles what is due when, once the step is compiled. It opens no file, and may record a failure.
 */
void slv_archive_schedule(slv_archive *archive, bool timed);

/* What keeps the run from making several steps at once, or NULL. */
const char *slv_archive_due_each_step(const slv_archive *archive);

/* Opens the folder, and writes what is due before the first step. Collective. */
slv_status slv_archive_start(slv_archive *archive, int64_t steps);

/* How far the run may go without slv_archive_write: some steps, and a time or 0. */
int64_t slv_archive_steps_left(const slv_archive *archive, int64_t steps);
double slv_archive_pause_time(const slv_archive *archive);

/* Adds a row to the history, if one is wanted. It neither communicates nor waits. */
void slv_archive_note(slv_archive *archive, const slv_program *program, int64_t steps);

/* Writes what is due after a step, or at the end if there is a reason to stop. Returns whether
 * that included a checkpoint. `interrupted` is a stop by a signal or by --max-wall-time.
 * `called_back` says that the step had a callback. Collective if anything is due. */
bool slv_archive_write(slv_archive *archive, int64_t steps, slv_stop_reason reason,
                       bool interrupted, bool called_back);

/* Writes a checkpoint now, unless this step has one. Returns whether it did. Collective. */
bool slv_archive_checkpoint(slv_archive *archive, int64_t steps);

/* Flushes the history, after a failure too. */
void slv_archive_end(slv_archive *archive, int64_t steps);

#endif

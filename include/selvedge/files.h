/** @file
 * Output, checkpoints, and starting values from files. docs/guides/output.md and
 * docs/guides/restart.md give the flags that override what is set here. */
#ifndef SELVEDGE_FILES_H
#define SELVEDGE_FILES_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** The most variables that `fields` can list. */
#define SLV_MAX_OUTPUT_FIELDS 32
/** How many checkpoints stay, unless the program or a flag says otherwise. */
#define SLV_DEFAULT_CHECKPOINTS_KEPT 3

/** What slv_finish returns after a run that stopped early and left a checkpoint. */
#define SLV_EXIT_RESTARTABLE 75

/** Something is due after each step that reaches a multiple of either. 0 is never. */
typedef struct slv_interval {
    int64_t steps; /**< counted from the start */
    double time;   /**< simulated */
} slv_interval;

/** What a run writes. With all of it zero and no flag, that is nothing. */
typedef struct slv_files_desc {
    /** Gets the history and the last step's fields. If it exists, the next free name of
     *  FOLDER.001, FOLDER.002 and so on is taken. The default is PROGRAM.out. */
    const char *folder;

    slv_interval output; /**< also writes the fields at the start, and at these intervals */

    /** Counts as Uintah does: fields are written after step 1 and at each interval from there, and
     *  neither at the start nor at the end. */
    bool output_from_step_one;

    /** The default is each variable with a value. Each grid's go to a file of their own. The last
     *  place stays NULL, or the run is refused. */
    slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1];
    bool no_fields; /**< writes only the history and checkpoints */

    /** Steps between the history's rows; 1 by default. If it is given, each row makes the host wait
     *  for the GPU. */
    int64_t history_every;

    slv_interval checkpoint; /**< with either interval, the last step gets a checkpoint too */
    int checkpoints_kept;    /**< SLV_DEFAULT_CHECKPOINTS_KEPT by default */

    /** What the runtime cannot see of the problem, such as data behind a pointer or in a callback.
     *  A checkpoint with other words is refused. */
    const char *problem;
} slv_files_desc;

/** Gives the variable the values of a field in an output file, or of any numeric HDF5 dataset of
 *  its shape: z, y, x and components, where lengths of 1 may be left out. `field` is a variable's
 *  name or a dataset's path; NULL is this variable's name. An adapted grid takes in the file's
 * levels, and any other its level 0. A value that the variable cannot hold is refused, and so is a
 * field of another domain. Collective. */
SLV_API slv_status slv_var_load(slv_var *var, const char *file, const char *field);

SLV_END_C

#endif

/** @file
 * Running graphs: once, or step after step. */
#ifndef SELVEDGE_RUN_H
#define SELVEDGE_RUN_H

#include <float.h>
#include <selvedge/files.h>

SLV_BEGIN_C

/** A `max_growth` under which the time step never grows, since 0 is no limit. */
#define SLV_NO_GROWTH DBL_MIN

/** How long each step is. The rules apply in this order, and a limit of 0 is no limit.
 *  With neither `value` nor `from`, time stands still. */
typedef struct slv_dt_rule {
    double value;       /**< a fixed length */
    slv_scalar *from;   /**< in place of `value`: a scalar, as the last step or `init` left it */
    double factor;      /**< multiplies either; 1 by default */
    double max_growth;  /**< at most (1 + max_growth) times the step before, had that not landed */
    double min;         /**< raised to this */
    double max;         /**< cut to this */
    double early_max;   /**< cut to this while the time is at most early_until */
    double early_until; /**< a simulated time */

    /** Cut so as not to pass end_time. If that would leave a last step of under a thousandth of
     * this one, the two share what is left. */
    bool land_on_end;

    /** Uintah's rule: a time that is short of end_time takes another step, however little is left.
     *  By default, a time that is short only by rounding has reached it. */
    bool strict_end;
} slv_dt_rule;

/** The most patches of a grid that is balanced. */
#define SLV_MAX_BALANCED_PATCHES (1 << 22)

/** Moves patches between the ranks when that should save time. Either field turns it on. */
typedef struct slv_balance_desc {
    int64_t every; /**< steps between reviews; 20 by default */

    /** A patch costs the sum of its values of this variable, in any unit. Without it, the tasks on
     *  the step's largest grid and its relatives are timed. */
    slv_var *costs;
} slv_balance_desc;

/** Why a run ended. */
typedef enum slv_stop_reason {
    SLV_NOT_STOPPED,    /**< it goes on, as a callback sees it */
    SLV_STOP_CONVERGED, /**< `until` fell to `below` */
    SLV_STOP_END_TIME,  /**< it reached `end_time` */
    SLV_STOP_MAX_STEPS, /**< it made `max_steps` */
    SLV_STOP_WALL_TIME, /**< `max_seconds` or --max-wall-time passed */
    SLV_STOP_SIGNAL,    /**< SIGUSR1 or SIGTERM came */
    SLV_STOP_FAILED     /**< see slv_failure */
} slv_stop_reason;

/** What a run has done. */
typedef struct slv_run_result {
    int64_t steps;               /**< of this run, those before a restart included */
    int64_t first_step;          /**< the step that a restart went on from, or 0 */
    double time;                 /**< simulated */
    slv_stop_reason stop_reason; /**< why it ended */
    double seconds;              /**< wall time in the steps, without `init`, callbacks and files */
    double compile_seconds;      /**< wall time to build the plans, that of `init` included */
    const char *folder;          /**< where its files are, or NULL; it lives until slv_finish */

    int64_t regrids;       /**< of an adapted grid, whether or not its patches changed */
    double regrid_seconds; /**< the part of `seconds` in them, and in compiling after them */

    int64_t moves;    /**< of patches between the ranks: see slv_balance_desc */
    double imbalance; /**< the highest cost of a rank over the mean, at the last review; else 0 */

    /** The descriptor's, with the flags applied. */
    slv_files_desc files;
    double max_seconds; /**< likewise */

    /** It was cut short, and --restart goes on from its checkpoint. Later calls of slv_run make no
     *  steps and return SLV_STOPPED, and slv_finish returns SLV_EXIT_RESTARTABLE. */
    bool stopped_early;
} slv_run_result;

/** Called on every rank between steps. It may read variables, set scalars and run other graphs.
 *  Anything but SLV_OK ends the run on every rank. */
typedef slv_status slv_step_callback(const slv_run_result *so_far, void *user);

/** The run ends at the first limit that it meets. It needs at least one. */
typedef struct slv_run_desc {
    slv_graph *init; /**< is run once, before the first step; a restart skips it */

    int64_t max_steps;  /**< counted from the start, before any restart */
    double end_time;    /**< no step starts at or after this time */
    slv_scalar *until;  /**< a reduction of the graph */
    double below;       /**< the run ends after the first step that leaves until <= below */
    double max_seconds; /**< of wall time; a run that writes files then stops early */

    slv_dt_rule dt;           /**< the length of each step */
    slv_files_desc files;     /**< output and checkpoints */
    slv_balance_desc balance; /**< off by default */

    slv_step_callback *callback; /**< is called between steps */
    int64_t callback_every; /**< steps; 1 by default. Each call makes the host wait for the GPU */
    void *user;             /**< for the callback */

    /** Shows progress and the time left on standard output: a bar on a terminal, and otherwise
     *  a line every ten seconds. */
    bool show_progress;
} slv_run_desc;

/** Runs the graph step after step. What one step computes is the next step's old data.
 *  A reduction that comes out as NaN is a failure. `result` may be NULL. Collective. */
SLV_API slv_status slv_run(slv_graph *graph, const slv_run_desc *desc, slv_run_result *result);

/** Runs one pass of the graph and leaves the time and the files alone. Collective. */
SLV_API slv_status slv_run_once(slv_graph *graph);

/** While this is on, on any rank, slv_run takes its present step for its last, and ends with
 *  SLV_STOP_SIGNAL. Later runs go on as usual. Any thread or a signal handler may call it. */
SLV_API void slv_interrupt(slv_runtime *rt, bool on);

/** "converged", "end_time", "max_steps", "wall_time", "signal", "failed" or "not_stopped". */
SLV_API const char *slv_stop_reason_name(slv_stop_reason reason);

SLV_END_C

#endif

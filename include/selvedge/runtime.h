/** @file
 * Starting and ending the runtime, command-line flags, and failures. */
#ifndef SELVEDGE_RUNTIME_H
#define SELVEDGE_RUNTIME_H

#include <selvedge/core.h>

SLV_BEGIN_C

/** Where tasks run. */
typedef enum slv_device_choice {
    SLV_DEVICE_AUTO,  /**< the GPU if every rank has one */
    SLV_DEVICE_CPU,   /**< the CPU's threads alone */
    SLV_DEVICE_GPU,   /**< fails without one */
    SLV_DEVICE_HYBRID /**< the GPU and the CPU threads share the patches, by measured speed */
} slv_device_choice;

/** One of the program's own flags. Set exactly one target; it is left alone unless given. */
typedef struct slv_flag {
    const char *name;  /**< without the dashes; NULL ends a table */
    const char *value; /**< stands for the value in --help; for a choice, "one|two|three" */
    const char *help;  /**< its line in --help */

    bool *on;          /**< needs no value, and --NAME=off clears it */
    int64_t *integer;  /**< a whole number, which may be written as 1e6 */
    int *triple;       /**< three ints, given as N or N,N,N */
    double *real;      /**< any number */
    int *choice;       /**< the word's position in `value` */
    const char **text; /**< any word */

    double min;    /**< the least that a number may be */
    double max;    /**< the most; 0 is no limit */
    bool positive; /**< refuses 0 itself */
    int repeats;   /**< `text` is an array of so many NULLs, and each use takes the next */

    /** `text` is FILE or FILE:PART, which the program reads. A run that is repeated from its
     *  used_settings.yaml then finds that file from any folder, as it does the operand's. */
    bool reads_file;
    bool unsaved; /**< keeps it out of used_settings.yaml, as suits a file that the run writes */
} slv_flag;

/** The argument of slv_start. */
typedef struct slv_runtime_desc {
    /** The command line, if the runtime is to parse it. It must outlive the runtime. */
    int argc;
    char **argv;           /**< its words */
    const slv_flag *flags; /**< beside the runtime's own, or in place of one with that name */
    const char **operand;  /**< receives the one word that is no flag; NULL refuses such a word */

    /** What --help prints above the flags. Unless it starts with "usage:", such a line goes before
     *  it, with the name that the program was called by. */
    const char *usage;

    /** Defaults, which SLV_THREADS and SLV_DEVICE override, then --config's file, then flags. */
    int threads;
    slv_device_choice device; /**< likewise, with SLV_DEVICE and --device */

    /** SIGUSR1 and SIGTERM end a run after its present step or temporal block, with a checkpoint.
     *  Without this or --stop-on-signal, they do so only in a run that is asked for checkpoints,
     *  and only if the program has no handler of its own. */
    bool stop_on_signal;

    /** The address of an MPI_Comm, which is duplicated. The default is MPI_COMM_WORLD. */
    const void *comm;
} slv_runtime_desc;

/** What is running, with every default resolved. */
typedef struct slv_runtime_info {
    int rank;                 /**< this one, from 0 */
    int ranks;                /**< in the job */
    int threads;              /**< of this rank */
    const char *device;       /**< "cpu", "gpu" or "hybrid" */
    const char *gpu_name;     /**< "" without one */
    const char *gpu_messages; /**< "nccl", "direct" or "staged"; "" without a GPU */
    const char *protect;      /**< "off", "partial" or "full" */
    bool reproducible;        /**< under --reproducible */
    int64_t seed;             /**< of --seed, for the program's own random numbers too */
    bool rehearsal;    /**< under --trial or --dry-run, a program should write no files either */
    const char *skew;  /**< "auto" or "off" */
    const char *cache; /**< the folder of --cache, or its default; "" if there is none */
} slv_runtime_info;

/** Starts a runtime, and MPI unless the caller has (with MPI_THREAD_FUNNELED or more).
 *  Collective. A failed start still returns a runtime, which holds the failure. */
SLV_API slv_runtime *slv_start(const slv_runtime_desc *desc);

/** Prints the failure, if any, on one rank, frees everything, and ends MPI if slv_start began it.
 *  Returns the exit status for main: 0, 1 after a failure on any rank, or SLV_EXIT_RESTARTABLE.
 *  Collective. */
SLV_API int slv_finish(slv_runtime *rt);

/** The ranks, threads and device in use. */
SLV_API slv_runtime_info slv_runtime_describe(const slv_runtime *rt);

/** Zeroed memory that slv_finish frees, for the handles of a library on top of this one. */
SLV_API void *slv_allocate(slv_runtime *rt, size_t size);

/** Records a failure of the program's own, unless there is one already, and returns the status
 *  that stuck. One rank may call it alone: the others learn of it in their next collective call. */
SLV_API slv_status slv_fail(slv_runtime *rt, slv_status status, const char *format, ...)
    SLV_PRINTF(3);

/** Makes a failure on any rank the failure of all, and returns it. Collective. */
SLV_API slv_status slv_agree(slv_runtime *rt);

/** The same, as the start of a collective call of a library on top of this one. It fails, and names
 *  the calls, unless every rank gives the same `call` and `subject`. The subject is the name of
 * what the call works on, or NULL. Every collective call of Selvedge starts so. Collective. */
SLV_API slv_status slv_agree_on(slv_runtime *rt, const char *call, const char *subject);

/** The failure that this rank knows of, or SLV_OK. */
SLV_API slv_status slv_failure(const slv_runtime *rt);

/** The message of that failure, or "". */
SLV_API const char *slv_failure_message(const slv_runtime *rt);

/** Forgets the failure, so that the program can go on or report it in its own words. Variables
 *  that a failed run was writing hold unspecified values, and so may any after SLV_NO_MEMORY or
 *  SLV_DEVICE_FAILED. A failure of slv_start cannot be forgotten, nor can any once a rank has
 *  called slv_finish. Collective. */
SLV_API void slv_failure_clear(slv_runtime *rt);

SLV_END_C

#endif

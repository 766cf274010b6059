/* The runtime object: everything that a process holds outside its grids and graphs. */
#ifndef SLV_RUNTIME_RUNTIME_H
#define SLV_RUNTIME_RUNTIME_H

#include "runtime/base/failure.h"
#include "runtime/device/device.h"
#include "runtime/device/fault_counts.h"
#include "runtime/device/memory.h"
#include "runtime/device/recycler.h"
#include "runtime/host/topology.h"
#include "runtime/host/workers.h"
#include "runtime/settings/mode_record.h"
#include "runtime/settings/options.h"
#include "runtime/settings/report_file.h"
#include "runtime/settings/trial.h"

#include <mpi.h>
#include <selvedge/run.h>
#include <selvedge/runtime.h>

struct slv_runtime {
    slv_failure_record failure;
    slv_options options;

    /* How the layers above take part in slv_agree. */
    struct {
        /* Keeps the program's own collectives going meanwhile; NULL if there are none. */
        void (*poll)(slv_runtime *rt);
        void (*catch_up)(slv_runtime *rt); /* ends their rounds, after an agreed failure */
        /* Finds the least of each value, and tells the ledger; NULL without one. */
        void (*meet_timed)(slv_runtime *rt, int64_t *values, int count);
        int64_t meetings;                   /* that this rank has begun: see slv_meet */
        const struct slv_public_call *call; /* that the present one begins, or NULL */
    } agreement;

    bool started; /* slv_start got to its end */
    bool started_mpi;
    MPI_Comm comm;
    MPI_Comm machine; /* the ranks that share this one's memory */
    int rank;
    int ranks;
    bool dry; /* those two are of a job that is not running, and `comm` has one rank */

    const char *system_root; /* in place of /, for a test to pose as another machine; or NULL */
    slv_placement placement;
    slv_workers *workers;
    slv_device *device;     /* NULL on the CPU */
    bool direct_messages;   /* MPI is given device memory */
    double host_bytes_left; /* by the last slv_memory_check, once all that it let in is touched */
    slv_memory finding;     /* the slv_finding of the checks on the device */
    struct slv_known_module *modules;
    unsigned lacks; /* a bit for each slv_lack that has been told */
    slv_pool pool;
    slv_recycler recycler;
    struct slv_network *network;
    struct slv_links *links;           /* NULL unless the GPUs send to each other by themselves */
    struct slv_request_list *requests; /* NULL before the first slv_collective_create */
    slv_fault_record faults;
    struct slv_ledger *ledger; /* NULL unless time is being watched */
    slv_trial trial;
    slv_mode_record modes;
    slv_report_state reports;
    bool times_tiles; /* for the balancer */

    double started_at; /* by slv_seconds */
    bool catches_signals;
    atomic_bool interrupted; /* see slv_interrupt */
    bool restarted;
    slv_stop_reason stopped_early;
    bool stop_overdue;           /* a signal or the time limit came as a run ended by itself */
    struct slv_archive *archive; /* the scheduler's; NULL before the first run */

    struct slv_owned *owned;
    slv_scalar *scalars;
    slv_graph *graphs;
    struct slv_grid *grids; /* the newest first */
    struct slv_particles *particles;
    struct slv_diagnostic *diagnostics; /* the oldest first */
    struct slv_changes *changes;        /* NULL until slv_var_blocks is first asked to write */
    int subjects;                       /* variables and scalars, which are numbered together */
    uint64_t kernels;                   /* that tasks and walls have been given */
    uint64_t runs;
    int run_depth;         /* a callback may run graphs too */
    bool stepping;         /* a call of slv_run is past its `init`, so what changes now is state */
    uint64_t declarations; /* grows with any change that outdates compiled graphs */
};

/* A zeroed object that lives until slv_finish, which first calls `release` on it if that is given.
 * NULL is a recorded failure. */
void *slv_adopt(slv_runtime *rt, size_t size, void (*release)(void *object));
void *slv_adopt_aligned(slv_runtime *rt, size_t size); /* to a cache line */
const char *slv_adopt_text(slv_runtime *rt, const char *text);
void slv_free_adopted(slv_runtime *rt);

/* An all-reduce of one value between plans. Ranks that have yet to get here may be waiting for one
 * of the program's own collectives, so those move meanwhile. */
void slv_meet(slv_runtime *rt, void *value, MPI_Datatype type, MPI_Op operation);

/* The same for several values. `attend` is called while it waits, and is NULL on all ranks or none.
 */
void slv_meet_while(slv_runtime *rt, void *values, int count, MPI_Datatype type, MPI_Op operation,
                    void (*attend)(void *context), void *context);

double slv_seconds(void);

#endif

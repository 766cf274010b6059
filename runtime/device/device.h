/* What the runtime asks of a GPU. Every decision is made above this interface, so that a fake
 * device can test them all.
 *
 * Work goes into numbered queues and runs later, in order within a queue. Calls that enqueue report
 * nothing: the first failure sticks in `failure`, and after it all work counts as done.
 */
#ifndef SLV_RUNTIME_DEVICE_DEVICE_H
#define SLV_RUNTIME_DEVICE_DEVICE_H

#include "runtime/base/arena.h"
#include "runtime/device/clock.h"
#include "runtime/device/copy.h"
#include "runtime/device/particle_job.h"
#include "runtime/host/cache.h"

#include <assert.h>
#include <selvedge/detail/binned.h>
#include <selvedge/detail/sweep.h>

enum {
    SLV_QUEUES = 16,
    SLV_MAX_FOLDS = 16,
    SLV_MAX_CLOCK_ENTRIES = 4096
};

typedef struct slv_device slv_device;
typedef struct slv_event slv_event;
typedef struct slv_recording slv_recording;
typedef struct slv_bin_job slv_bin_job;
typedef struct slv_edits slv_edits;

/* Merges partial results, in an order that is the same every time. */
typedef struct slv_fold {
    slv_reduction reduction;
    int64_t count;
    const double *partials;
    double *result;
    bool binned;     /* the partial results are slv_binned */
    bool keeps_bins; /* and so is the result */

    /* There is a partial result for each rank, and they merge in the order of comm/tree.h. */
    bool of_ranks;
    int64_t stride; /* in doubles, between the passes' partials if so, and else between results */
} slv_fold;

/* In doubles. */
SLV_FUNCTION int slv_partial_width(bool binned)
{
    return binned ? sizeof(slv_binned) / sizeof(double) : 1;
}

/* From one pass's partial results to the next's, in doubles. */
SLV_FUNCTION int64_t slv_doubles_in_pass(const slv_fold *fold)
{
    return fold->of_ranks ? fold->stride : fold->count * slv_partial_width(fold->binned);
}

/* One level of the ranks' tree, in place, shared among threads. `span` is 0 for the lowest, and
 * then 1, 2, 4 and so on while this returns true. The result ends up first. */
SLV_FUNCTION bool slv_merge_ranks(slv_reduction reduction, double *values, int ranks, int span,
                                  int thread, int threads)
{
    int power = 1;
    while (power <= ranks / 2)
        power *= 2;
    const int extra = ranks - power;
    const int step = span ? 2 * span : 1;
    for (int part = thread * step; part < (span ? power : extra); part += threads * step) {
        const int other = part + span;
        const int left = part + (part < extra ? part : extra);
        const int right = span ? other + (other < extra ? other : extra) : left + 1;
        values[left] = slv_merge(reduction, values[left], values[right]);
    }
    return step < power;
}

static inline slv_binned slv_fold_bins_on_host(const slv_fold *fold)
{
    slv_binned sum = {0};
    for (int64_t n = 0; n < fold->count; n++)
        slv_binned_merge(&sum, ((const slv_binned *)fold->partials)[n]);
    return sum;
}

static inline double slv_fold_on_host(const slv_fold *fold)
{
    if (fold->binned)
        return slv_binned_value(slv_fold_bins_on_host(fold));
    double value = slv_identity(fold->reduction);
    for (int64_t n = 0; n < fold->count; n++)
        value = slv_merge(fold->reduction, value, fold->partials[n]);
    return value;
}

typedef struct slv_folds {
    slv_fold folds[SLV_MAX_FOLDS];
    int count;
    const int *halted;

    /* Above 1, the partials of that many passes follow each other, and may be overwritten. A result
     * is that of the last pass, or NaN if any is. */
    int passes;
    bool keeps_passes; /* each has a result of its own, which is on its way to the other ranks */

    /* If given, the clock ticks afterwards, once for each pass. It and the results lie within these
     * entries. */
    slv_clock *clock;
    double *entries;
    int entry_count;
} slv_folds;

/* Counts and logs all passes but the last, whose results are in place of their first partials.
 * `entries` may be a copy of the folds'. */
SLV_FUNCTION void slv_log_earlier_passes(const slv_folds *all, slv_clock *clock, double *entries)
{
    for (int pass = 0; pass < all->passes - 1; pass++) {
        for (const slv_fold *fold = all->folds; fold < all->folds + all->count; fold++)
            entries[fold->result - all->entries] =
                fold->partials[pass * slv_doubles_in_pass(fold)] + 0.0;
        slv_clock_count_pass(clock, entries);
        slv_clock_log_pass(clock, entries);
        if (clock->dt_entry != SLV_NO_ENTRY)
            slv_clock_choose_dt(clock, entries);
    }
}

/* What the GPUs of one job know each other by. */
typedef struct slv_job_name {
    char bytes[128];
} slv_job_name;

/* Those between two ranks are matched in order, and have no tags. */
typedef struct slv_device_message {
    void *buffer;
    size_t bytes;
    int peer;
    bool is_sent;
} slv_device_message;

/* Merges one block into another element by element, with the bits of slv_merger_for. */
typedef struct slv_block_merge {
    void *into;
    const void *from;
    size_t bytes;
    slv_type type;
    slv_reduction reduction;
} slv_block_merge;

/* A kernel to be linked at run time. The text is C, to which the device adds:
 *
 *   FUNCTION, CONSTANT, SHARED   the storage of a function, a constant, and a thread block's array
 *   RING(name, doubles)          declares a thread block's array of `ring_bytes`
 *   KERNEL(threads, blocks)      the head of the kernel, which gets `arguments a`
 *   BEGIN(), SYNC()              its first statement, and a barrier of the thread block
 *   SYNC_APART()                 a barrier that its warps may reach at different statements
 *   THREAD, BLOCK, BRANCH        a thread's numbers
 *   BODY(name, n)                declares the body of kernels[n], which takes slv_point_args
 *   GLOBAL(pointer), INFINITE    a pointer to the device's memory, and HUGE_VAL
 *   KEPT(bits)                   the same, which the compiler is not to work out again
 *   PREFETCH(pointer)            asks for a line of memory, and does not wait
 *   merge, fold                  an slv_reduction of two values, and of a thread block's
 *
 * If it is protected, a thread block takes turns as in detail/guard.h. These all get 64 bytes:
 *
 *   slv_open_trial               with the slv_guard, and the thread block's part of the GPU
 *   slv_begin_turn               returns the thread whose points are to be computed
 *   slv_strike, slv_sign         take a result; the first with its point and its number there
 *   slv_end_turn                 is a barrier, and returns 0 if there is another turn */
typedef struct slv_source {
    const char *text;
    SLV_LIST(const slv_kernel *) kernels;
    bool is_protected;
    size_t ring_bytes;
} slv_source;

/* As slv_merge. */
#define SLV_SOURCE_MERGE                                      \
    "FUNCTION double merge(int kind, double a, double b) {\n" \
    "  return kind == 1 ? a + b : (kind == 3 ? b > a : b < a) || b != b ? b : a;\n}\n"
static_assert(SLV_REDUCE_SUM == 1 && SLV_REDUCE_MAX == 3, "the source has these numbers");

typedef struct slv_module slv_module;

typedef struct slv_launch_shape {
    int threads, blocks, branches; /* each branch has so many blocks */
    size_t argument_bytes;
} slv_launch_shape;

typedef struct slv_device_calls {
    void (*close)(slv_device *device);

    /* Zeroed memory, or NULL. Pinned memory is the host's, but copies and folds reach it too. */
    void *(*allocate)(slv_device *device, size_t bytes, bool pinned);
    void (*release)(slv_device *device, void *memory, bool pinned);
    void (*clear)(slv_device *device, void *memory, size_t bytes); /* in queue 0 */
    size_t (*free_bytes)(slv_device *device);

    bool (*can_run)(slv_device *device, const slv_kernel *kernel);
    int64_t (*count_partials)(slv_device *device, const slv_kernel *kernel, const slv_sweep *sweep);

    /* `halted` is as in slv_sweep. */
    void (*sweep)(slv_device *device, int queue, const slv_kernel *kernel, const slv_sweep *sweep);
    void (*spot_check)(slv_device *device, int queue, const slv_kernel *kernel,
                       const slv_spot_check *check);

    /* Either all the copies are listed, or they fit in a launch, which reads their boxes at once.
     */
    void (*copy)(slv_device *device, int queue, const slv_copy *copies, int count,
                 const int *halted);
    void (*fold)(slv_device *device, int queue, const slv_folds *folds);
    void (*edit)(slv_device *device, const slv_edits *edits); /* in queue 0 */
    void (*merge)(slv_device *device, int queue, const slv_block_merge *merge);
    void (*particles)(slv_device *device, int queue, const slv_particle_job *job);
    void (*fill_bins)(slv_device *device, int queue, const slv_bin_job *job);
    void (*copy_bytes)(slv_device *device, int queue, void *to, const void *from, size_t bytes);

    /* Sets `mpi_aware`. NULL if that is known from the start. */
    void (*ask_mpi)(slv_device *device);

    /* Links to the other ranks' devices; all NULL in a build without them. One rank names the job,
     * and then all connect. These two may fail without harm to the device, and then say why. */
    bool (*name_job)(slv_job_name *name, char *why_not, size_t size);
    bool (*connect)(slv_device *device, const slv_job_name *name, int rank, int ranks,
                    char *why_not, size_t size);

    /* The ranks enqueue these in one order, and each must follow the last, whatever its queue. They
     * heed no `halted`, and cannot be in a loop. The second adds up all ranks' 64-bit integers. */
    void (*exchange)(slv_device *device, int queue, const slv_device_message *messages, int count);
    void (*add_words)(slv_device *device, int queue, void *to, const void *from, size_t words);

    /* Ends those that wait for a peer, and all later ones do nothing. It does not block. */
    void (*disconnect)(slv_device *device);

    /* For fusion. `link` and `load` may fail without harm to the device, and then say why. */
    bool (*can_link)(slv_device *device, const slv_kernel *kernel);
    int (*count_registers)(slv_device *device, const slv_kernel *kernel);
    slv_bytes (*link)(slv_device *device, const slv_source *source, char *why_not, size_t size);
    slv_module *(*load)(slv_device *device, const slv_source *source, slv_bytes image,
                        char *why_not, size_t size);
    void (*unload)(slv_device *device, slv_module *module);
    void (*launch)(slv_device *device, int queue, slv_module *module, slv_launch_shape shape,
                   void *arguments);

    /* These write the device's nanoseconds to its memory: the start and end of the next sweep,
     * copy or fold, or the moment that a queue gets here. */
    void (*time_next)(slv_device *device, uint64_t *stamps);
    void (*stamp)(slv_device *device, int queue, uint64_t *stamp);

    /* Opens a named range for the vendor's profiler, or closes the last if the name is NULL. */
    void (*annotate)(slv_device *device, const char *name);

    /* What a patch function enqueues on; `check` notices a launch of its that failed. */
    void *(*stream)(slv_device *device, int queue);
    void (*check)(slv_device *device);

    /* Makes what is added to one queue wait for what is now in another. */
    void (*order)(slv_device *device, int earlier_queue, int later_queue);

    /* Between these two, work is recorded and not run. It starts and ends in queue 0. */
    void (*begin_recording)(slv_device *device);
    slv_recording *(*end_recording)(slv_device *device);
    void (*replay)(slv_device *device, slv_recording *recording);
    void (*discard)(slv_device *device, slv_recording *recording);

    /* In a recording, what comes between these two is repeated while slv_clocks_go_on says so. It
     * starts and ends in queue 0, and holds no other loop. */
    void (*begin_loop)(slv_device *device, slv_clocks clocks);
    void (*end_loop)(slv_device *device, slv_clocks clocks);

    /* An event marks the present end of queue 0. */
    slv_event *(*create_event)(slv_device *device);
    void (*mark)(slv_device *device, slv_event *event);
    bool (*reached)(slv_device *device, slv_event *event);
    void (*destroy_event)(slv_device *device, slv_event *event);

    /* Waits for queue 0. */
    void (*wait)(slv_device *device);
} slv_device_calls;

struct slv_device {
    const slv_device_calls *calls;
    char name[256];
    char linker[64];         /* all but the source that a linked image depends on */
    size_t shared_bytes;     /* the most that a linked kernel's ring may take */
    bool mpi_aware;          /* MPI says that it takes its memory */
    bool mpi_may_be_unaware; /* but it would say so too where it does not */
    char failure[256];       /* "" while all is well */

    /* Unless it is NULL, `wait` keeps calling this, which may disconnect. */
    void (*attend)(void *attendant);
    void *attendant;
};

typedef struct slv_driver {
    int (*count)(const char **why_none);
    bool (*pci_address)(int index, char *address, int size);
    slv_device *(*open)(int index, const char **why_not);
} slv_driver;

/* Defined in gpu/. */
extern const slv_driver slv_gpu_driver;

#endif

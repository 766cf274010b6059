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

/* Merges partial results, in an order that is the same every time. */
typedef struct slv_fold {
    slv_reduction reduction;
    int64_t count;
    const double *partials;
    double *result;
    bool binned;     /* the partial results are slv_binned */
    bool keeps_bins; /* and so is the result */
} slv_fold;

/* In doubles. */
SLV_FUNCTION int slv_partial_width(bool binned)
{
    return binned ? sizeof(slv_binned) / sizeof(double) : 1;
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

    /* If given, the clock ticks afterwards, once for each pass. It and the results lie within these
     * entries. */
    slv_clock *clock;
    double *entries;
    int entry_count;
} slv_folds;

/* A kernel to be linked at run time. The text is C, to which the device adds:
 *
 *   FUNCTION, CONSTANT, SHARED   the storage of a function, a constant, and a thread block's array
 *   KERNEL(threads, blocks)      the head of the kernel, which gets `arguments a`
 *   BEGIN(), SYNC()              its first statement, and a barrier of the thread block
 *   THREAD, BLOCK, BRANCH        a thread's numbers
 *   BODY(name, n)                declares the body of kernels[n], which takes slv_point_args
 *   GLOBAL(pointer), INFINITE    a pointer to the device's memory, and HUGE_VAL
 *   KEPT(bits)                   the same, which the compiler is not to work out again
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
    void (*particles)(slv_device *device, int queue, const slv_particle_job *job);
    void (*copy_bytes)(slv_device *device, int queue, void *to, const void *from, size_t bytes);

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
    char linker[64];   /* all but the source that a linked image depends on */
    bool mpi_aware;    /* MPI takes its memory */
    char failure[256]; /* "" while all is well */
};

typedef struct slv_driver {
    int (*count)(const char **why_none);
    bool (*pci_address)(int index, char *address, int size);
    slv_device *(*open)(int index, const char **why_not);
} slv_driver;

/* Defined in gpu/. */
extern const slv_driver slv_gpu_driver;

#endif

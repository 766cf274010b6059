/* The device interface on CUDA: queues are streams, and recordings are graphs. */
#include "gpu/cuda_kernels.h"
#include "gpu/cuda_link.h"
#include "gpu/cuda_nccl.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CUDA 13 dropped the suffixes of the versions that take edges. */
#if CUDART_VERSION < 13000
#define GET_CAPTURE_INFO cudaStreamGetCaptureInfo_v3
#define UPDATE_CAPTURE_DEPENDENCIES cudaStreamUpdateCaptureDependencies_v2
#define ADD_GRAPH_NODE cudaGraphAddNode_v2
#else
#define GET_CAPTURE_INFO cudaStreamGetCaptureInfo
#define UPDATE_CAPTURE_DEPENDENCIES cudaStreamUpdateCaptureDependencies
#define ADD_GRAPH_NODE cudaGraphAddNode
#endif

typedef struct cuda_device {
    slv_device base;
    cudaStream_t streams[2 * SLV_QUEUES]; /* a loop's body is captured from the second half */
    bool in_loop;
    cudaGraphConditionalHandle loop;
    cudaEvent_t handover;
    uint64_t *next_stamps;
    int architecture; /* such as 90 */
    slv_nccl *nccl;   /* NULL unless it is connected */
} cuda_device;

#define CHECK(device, call) check_result(device, call, #call)

static bool check_result(slv_device *device, cudaError_t error, const char *call)
{
    if (error != cudaSuccess && !device->failure[0])
        snprintf(device->failure, sizeof device->failure, "%s (seen in %.*s)",
                 cudaGetErrorString(error), (int)strcspn(call, "("), call);
    return error == cudaSuccess;
}

static cudaStream_t stream_of(slv_device *device, int queue)
{
    const cuda_device *cuda = (cuda_device *)device;
    return cuda->streams[queue + (cuda->in_loop ? SLV_QUEUES : 0)];
}

#ifdef SLV_HAS_NCCL
static bool connect_to_job(slv_device *device, const slv_job_name *name, int rank, int ranks,
                           char *why_not, size_t size)
{
    cuda_device *cuda = (cuda_device *)device;
    cuda->nccl = slv_nccl_open(device, name, rank, ranks, why_not, size);
    return cuda->nccl != NULL;
}

static void exchange(slv_device *device, int queue, const slv_device_message *messages, int count)
{
    slv_nccl_exchange(((cuda_device *)device)->nccl, stream_of(device, queue), messages, count);
}

static void add_words(slv_device *device, int queue, void *to, const void *from, size_t words)
{
    slv_nccl_add_words(((cuda_device *)device)->nccl, stream_of(device, queue), to, from, words);
}
#define IF_CONNECTED(device, call)       \
    if (((cuda_device *)(device))->nccl) \
    call(((cuda_device *)(device))->nccl)

static void disconnect(slv_device *device)
{
    IF_CONNECTED(device, slv_nccl_abort);
}
#else
#define IF_CONNECTED(device, call) (void)(device)
#endif

static void close_device(slv_device *device)
{
    cuda_device *cuda = (cuda_device *)device;
    IF_CONNECTED(device, slv_nccl_close);
    for (int queue = 0; queue < 2 * SLV_QUEUES && cuda->streams[queue]; queue++)
        CHECK(device, cudaStreamDestroy(cuda->streams[queue]));
    if (cuda->handover)
        CHECK(device, cudaEventDestroy(cuda->handover));
    free(cuda);
}

static void wait_for_queue(slv_device *device)
{
    while (device->attend && cudaStreamQuery(stream_of(device, 0)) == cudaErrorNotReady) {
        if (device->failure[0])
            return;
        device->attend(device->attendant);
        IF_CONNECTED(device, slv_nccl_watch);
    }
    CHECK(device, cudaStreamSynchronize(stream_of(device, 0)));
}

static void clear(slv_device *device, void *memory, size_t bytes)
{
    CHECK(device, cudaMemsetAsync(memory, 0, bytes, stream_of(device, 0)));
}

static void *allocate(slv_device *device, size_t bytes, bool pinned)
{
    void *memory = NULL;
    const cudaError_t error = pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    if (error == cudaErrorMemoryAllocation) {
        (void)cudaGetLastError(); /* the caller reports it, and the device goes on working */
        return NULL;
    }
    if (!check_result(device, error, "cudaMalloc"))
        return NULL;
    if (pinned)
        return memset(memory, 0, bytes);
    clear(device, memory, bytes);
    return memory;
}

static void release(slv_device *device, void *memory, bool pinned)
{
    check_result(device, pinned ? cudaFreeHost(memory) : cudaFree(memory), "cudaFree");
}

static size_t free_bytes(slv_device *device)
{
    size_t available = 0;
    size_t total = 0;
    CHECK(device, cudaMemGetInfo(&available, &total));
    return available;
}

static bool can_run(slv_device *device, const slv_kernel *kernel)
{
    (void)device;
    return kernel->gpu != NULL;
}

static int64_t count_partials(slv_device *device, const slv_kernel *kernel, const slv_sweep *sweep)
{
    (void)device;
    return kernel->gpu->count_blocks(sweep);
}

static void time_next(slv_device *device, uint64_t *stamps)
{
    ((cuda_device *)device)->next_stamps = stamps;
}

static uint64_t *take_stamps(slv_device *device)
{
    uint64_t *stamps = ((cuda_device *)device)->next_stamps;
    time_next(device, NULL);
    return stamps;
}

static void stamp(slv_device *device, int queue, uint64_t *at)
{
    CHECK(device, slv_cuda_stamp(stream_of(device, queue), at));
}

static void annotate(slv_device *device, const char *name)
{
    (void)device;
    if (name)
        nvtxRangePushA(name);
    else
        nvtxRangePop();
}

static void run_sweep(slv_device *device, int queue, const slv_kernel *kernel,
                      const slv_sweep *sweep)
{
    check_result(
        device,
        (cudaError_t)kernel->gpu->launch(sweep, stream_of(device, queue), take_stamps(device)),
        kernel->name);
}

static void run_spot_check(slv_device *device, int queue, const slv_kernel *kernel,
                           const slv_spot_check *check)
{
    check_result(device, (cudaError_t)kernel->gpu->check(check, stream_of(device, queue)),
                 kernel->name);
}

static bool can_link(slv_device *device, const slv_kernel *kernel)
{
    (void)device;
    return kernel->gpu->ir != NULL;
}

static int count_registers(slv_device *device, const slv_kernel *kernel)
{
    (void)device;
    return kernel->gpu->count_registers();
}

static slv_bytes link_source(slv_device *device, const slv_source *source, char *why_not,
                             size_t size)
{
    return slv_cuda_link(source, ((cuda_device *)device)->architecture, why_not, size);
}

#if CUDART_VERSION >= 12080
struct slv_module {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    size_t ring_bytes;
};

static void unload(slv_device *device, slv_module *module)
{
    if (module->library)
        CHECK(device, cudaLibraryUnload(module->library));
    free(module);
}

static slv_module *load(slv_device *device, const slv_source *source, slv_bytes image,
                        char *why_not, size_t size)
{
    slv_module *module = calloc(1, sizeof *module);
    struct cudaFuncAttributes built;
    cudaError_t error =
        module ? cudaLibraryLoadData(&module->library, image.data, NULL, NULL, 0, NULL, NULL, 0)
               : cudaErrorMemoryAllocation;
    error = error ? error : cudaLibraryGetKernel(&module->kernel, module->library, "fused");
    /* This loads it now, which could not be done while a stream is being captured. */
    error = error ? error : cudaFuncGetAttributes(&built, module->kernel);
    if (!error && (module->ring_bytes = source->ring_bytes))
        error = cudaFuncSetAttribute(module->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     (int)module->ring_bytes);
    if (!error)
        return module;
    snprintf(why_not, size, "a linked kernel cannot be loaded: %s", cudaGetErrorString(error));
    (void)cudaGetLastError(); /* the device goes on working */
    if (module)
        unload(device, module);
    return NULL;
}

static void launch(slv_device *device, int queue, slv_module *module, slv_launch_shape shape,
                   void *arguments)
{
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization,
                                   .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {{(unsigned)shape.blocks, (unsigned)shape.branches, 1},
                                       {(unsigned)shape.threads, 1, 1},
                                       module->ring_bytes,
                                       .stream = stream_of(device, queue),
                                       .attrs = &overlap,
                                       .numAttrs = ((cuda_device *)device)->architecture >= 90};
    CHECK(device, cudaLaunchKernelExC(&config, module->kernel, &arguments));
}
#define UNLOAD unload
#define LAUNCH launch
#else
#define UNLOAD NULL
#define LAUNCH NULL

static slv_module *load(slv_device *device, const slv_source *source, slv_bytes image,
                        char *why_not, size_t size)
{
    (void)device, (void)source, (void)image;
    snprintf(why_not, size, "that needs a build with CUDA 12.8 or later");
    return NULL;
}
#endif

static void run_copies(slv_device *device, int queue, const slv_copy *copies, int count,
                       const int *halted)
{
    CHECK(device,
          slv_cuda_copy(stream_of(device, queue), copies, count, halted, take_stamps(device)));
}

static void run_folds(slv_device *device, int queue, const slv_folds *folds)
{
    CHECK(device, slv_cuda_fold(stream_of(device, queue), folds, take_stamps(device)));
}

static void run_edits(slv_device *device, const slv_edits *edits)
{
    CHECK(device, slv_cuda_edit(stream_of(device, 0), edits));
}

static void run_merge(slv_device *device, int queue, const slv_block_merge *merge)
{
    CHECK(device, slv_cuda_merge(stream_of(device, queue), merge));
}

static void run_particle_job(slv_device *device, int queue, const slv_particle_job *job)
{
    CHECK(device, slv_cuda_particles(stream_of(device, queue), job));
}

static void fill_bins(slv_device *device, int queue, const slv_bin_job *job)
{
    CHECK(device, slv_cuda_fill_bins(stream_of(device, queue), job));
}

static void copy_bytes(slv_device *device, int queue, void *to, const void *from, size_t bytes)
{
    CHECK(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(device, queue)));
}

static void *stream(slv_device *device, int queue)
{
    return stream_of(device, queue);
}

static void check_launches(slv_device *device)
{
    check_result(device, cudaGetLastError(), "a patch function");
}

static void order(slv_device *device, int earlier_queue, int later_queue)
{
    cudaEvent_t handover = ((cuda_device *)device)->handover;
    CHECK(device, cudaEventRecord(handover, stream_of(device, earlier_queue)));
    CHECK(device, cudaStreamWaitEvent(stream_of(device, later_queue), handover, 0));
}

static void begin_recording(slv_device *device)
{
    CHECK(device, cudaStreamBeginCapture(stream_of(device, 0), cudaStreamCaptureModeThreadLocal));
}

static slv_recording *end_recording(slv_device *device)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    if (CHECK(device, cudaStreamEndCapture(stream_of(device, 0), &graph))) {
        CHECK(device, cudaGraphInstantiate(&runnable, graph, 0));
        CHECK(device, cudaGraphDestroy(graph));
    }
    return (slv_recording *)runnable;
}

/* Adds a while node at the end of what the stream has captured, and returns its body or NULL. */
static cudaGraph_t add_while_node(slv_device *device, cudaStream_t outer, slv_clocks clocks)
{
    cudaGraphConditionalHandle *loop = &((cuda_device *)device)->loop;
    enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = NULL;
    const cudaGraphNode_t *before = NULL;
    const cudaGraphEdgeData *edges = NULL;
    size_t count = 0;
    if (!CHECK(device, GET_CAPTURE_INFO(outer, &status, NULL, &graph, NULL, NULL, NULL)) ||
        !CHECK(device, cudaGraphConditionalHandleCreate(loop, graph, 0, 0)) ||
        !CHECK(device, slv_cuda_steer(outer, *loop, clocks, true)) ||
        !CHECK(device, GET_CAPTURE_INFO(outer, &status, NULL, NULL, &before, &edges, &count)))
        return NULL;
    struct cudaGraphNodeParams node_kind;
    memset(&node_kind, 0, sizeof node_kind);
    node_kind.type = cudaGraphNodeTypeConditional;
    node_kind.conditional.handle = *loop;
    node_kind.conditional.type = cudaGraphCondTypeWhile;
    node_kind.conditional.size = 1;
    cudaGraphNode_t node = NULL;
    if (!CHECK(device, ADD_GRAPH_NODE(&node, graph, before, edges, count, &node_kind)) ||
        !CHECK(device, UPDATE_CAPTURE_DEPENDENCIES(outer, &node, NULL, 1,
                                                   cudaStreamSetCaptureDependencies)))
        return NULL;
    return node_kind.conditional.phGraph_out[0];
}

/* After a failure the body joins the outer capture, which is never replayed. */
static void begin_loop(slv_device *device, slv_clocks clocks)
{
    cuda_device *cuda = (cuda_device *)device;
    cudaStream_t *inner = &cuda->streams[SLV_QUEUES];
    for (int queue = 0; queue < SLV_QUEUES; queue++)
        if (!inner[queue] &&
            !CHECK(device, cudaStreamCreateWithFlags(&inner[queue], cudaStreamNonBlocking)))
            return;
    cudaGraph_t body = add_while_node(device, stream_of(device, 0), clocks);
    cuda->in_loop =
        body && CHECK(device, cudaStreamBeginCaptureToGraph(inner[0], body, NULL, NULL, 0,
                                                            cudaStreamCaptureModeThreadLocal));
}

static void end_loop(slv_device *device, slv_clocks clocks)
{
    cuda_device *cuda = (cuda_device *)device;
    if (!cuda->in_loop)
        return;
    cudaGraph_t body = NULL;
    CHECK(device, slv_cuda_steer(stream_of(device, 0), cuda->loop, clocks, false));
    CHECK(device, cudaStreamEndCapture(stream_of(device, 0), &body));
    cuda->in_loop = false;
}

static void replay(slv_device *device, slv_recording *recording)
{
    if (!device->failure[0])
        CHECK(device, cudaGraphLaunch((cudaGraphExec_t)recording, stream_of(device, 0)));
}

static void discard(slv_device *device, slv_recording *recording)
{
    CHECK(device, cudaGraphExecDestroy((cudaGraphExec_t)recording));
}

static slv_event *create_event(slv_device *device)
{
    cudaEvent_t event = NULL;
    CHECK(device, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return (slv_event *)event;
}

static void mark(slv_device *device, slv_event *event)
{
    CHECK(device, cudaEventRecord((cudaEvent_t)event, stream_of(device, 0)));
}

static bool reached(slv_device *device, slv_event *event)
{
    const cudaError_t state = cudaEventQuery((cudaEvent_t)event);
    if (state == cudaErrorNotReady) {
        IF_CONNECTED(device, slv_nccl_watch);
        return device->attend && device->failure[0]; /* its peers may never send */
    }
    check_result(device, state, "a task");
    return true;
}

static void destroy_event(slv_device *device, slv_event *event)
{
    CHECK(device, cudaEventDestroy((cudaEvent_t)event));
}

/* Open MPI before 5 says only how it was built, and not whether the transport in use can. */
static void ask_mpi(slv_device *device)
{
#if defined(MPIX_GPU_SUPPORT_CUDA)
    int supported = 0;
    device->mpi_aware =
        MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    device->mpi_aware = MPIX_Query_cuda_support() == 1;
    device->mpi_may_be_unaware = OMPI_MAJOR_VERSION < 5;
#else
    device->mpi_aware = false;
#endif
}

static const slv_device_calls cuda_calls = {
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .free_bytes = free_bytes,
    .can_run = can_run,
    .count_partials = count_partials,
    .sweep = run_sweep,
    .spot_check = run_spot_check,
    .copy = run_copies,
    .fold = run_folds,
    .edit = run_edits,
    .merge = run_merge,
    .particles = run_particle_job,
    .fill_bins = fill_bins,
    .copy_bytes = copy_bytes,
    .ask_mpi = ask_mpi,
#ifdef SLV_HAS_NCCL
    .name_job = slv_nccl_name_job,
    .connect = connect_to_job,
    .exchange = exchange,
    .add_words = add_words,
    .disconnect = disconnect,
#endif
    .can_link = can_link,
    .count_registers = count_registers,
    .link = link_source,
    .load = load,
    .unload = UNLOAD,
    .launch = LAUNCH,
    .time_next = time_next,
    .stamp = stamp,
    .annotate = annotate,
    .stream = stream,
    .check = check_launches,
    .order = order,
    .begin_recording = begin_recording,
    .end_recording = end_recording,
    .replay = replay,
    .discard = discard,
    .begin_loop = begin_loop,
    .end_loop = end_loop,
    .create_event = create_event,
    .mark = mark,
    .reached = reached,
    .destroy_event = destroy_event,
    .wait = wait_for_queue,
};

static int count_devices(const char **why_none)
{
    /* Any driver of the same major version runs what nvcc made for its card. */
    static char too_old[160];
    int driver = 0;
    if (cudaDriverGetVersion(&driver) == cudaSuccess && driver / 1000 < CUDART_VERSION / 1000) {
        snprintf(too_old, sizeof too_old,
                 "the driver supports CUDA %d.%d, and this build needs one for CUDA %d.0 or later",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
        *why_none = driver ? too_old : "no NVIDIA driver is installed";
        return 0;
    }
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0)
        return count;
    *why_none = cudaGetErrorString(error == cudaSuccess ? cudaErrorNoDevice : error);
    return 0;
}

static bool pci_address(int index, char *address, int size)
{
    return cudaDeviceGetPCIBusId(address, size, index) == cudaSuccess;
}

static slv_device *open_device(int index, const char **why_not)
{
    cuda_device *cuda = calloc(1, sizeof *cuda);
    struct cudaDeviceProp properties;
    cudaError_t error = cuda ? cudaSetDevice(index) : cudaErrorMemoryAllocation;
    error = error ? error : cudaGetDeviceProperties(&properties, index);
    error = error ? error : slv_cuda_load_folds();
    error = error ? error : slv_cuda_load_copies();
    error = error ? error : cudaEventCreateWithFlags(&cuda->handover, cudaEventDisableTiming);
    for (int queue = 0; queue < SLV_QUEUES && !error; queue++)
        error = cudaStreamCreateWithFlags(&cuda->streams[queue], cudaStreamNonBlocking);
    if (error) {
        *why_not = cudaGetErrorString(error);
        if (cuda)
            close_device(&cuda->base);
        return NULL;
    }
    cuda->base.calls = &cuda_calls;
    snprintf(cuda->base.name, sizeof cuda->base.name, "%s", properties.name);
    cuda->base.shared_bytes = properties.sharedMemPerBlockOptin - 1024; /* the rest is for folds */
    cuda->architecture = 10 * properties.major + properties.minor;
    snprintf(cuda->base.linker, sizeof cuda->base.linker, "CUDA %d, sm_%d, %x", CUDART_VERSION,
             cuda->architecture, slv_cuda_link_version());
    return &cuda->base;
}

const slv_driver slv_gpu_driver = {count_devices, pci_address, open_device};

#include "gpu/cuda_link.h"

#include "gpu/division.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <nvJitLink.h>
#include <nvrtc.h>

__asm__(".pushsection .rodata\n.balign 16\nslv_trial_ir:\n.incbin \"" SLV_TRIAL_IR "\"\n"
        "slv_trial_ir_end:\n.popsection");
extern __attribute__((visibility("hidden"))) const char slv_trial_ir[], slv_trial_ir_end[];

static const char prelude[] =
    "#define FUNCTION static __device__ __forceinline__\n"
    "#define CONSTANT static __device__ const\n"
    "#define SHARED static __shared__\n"
    "#define THREAD ((int)threadIdx.x)\n"
    /* The branches for the same points follow each other, and find their inputs in the cache. */
    "#define ORDINAL (BRANCHES > 1 ? blockIdx.y * gridDim.x + blockIdx.x : blockIdx.x)\n"
    "#define BLOCK ((int)(ORDINAL / BRANCHES))\n"
    "#define BRANCH ((int)(ORDINAL % BRANCHES))\n"
    "#define SYNC() __syncthreads()\n"
    "#define SYNC_APART() asm volatile(\"barrier.sync 0;\" ::: \"memory\")\n"
    "#define RING(name, doubles) extern __shared__ double name[];\n"
    "#define INFINITE __longlong_as_double(0x7ff0000000000000)\n"
    "#define BODY(name, n) extern \"C\" __device__ void name(const void *, int, int, int, "
    "const void *);\n"
    "extern \"C\" __device__ void slv_open_trial(void *, const void *, float), "
    "slv_sign(void *, const void *, int), slv_strike(void *, void *, int, long long, int);\n"
    "extern \"C\" __device__ int slv_begin_turn(void *), slv_end_turn(void *);\n"
    "#define KERNEL(threads, blocks) extern \"C\" __global__ void "
    "__launch_bounds__(threads, blocks) fused(const __grid_constant__ arguments a)\n"
    "FUNCTION unsigned KEPT(unsigned v) { asm(\"\" : \"+r\"(v)); return v; }\n"
    "FUNCTION void *GLOBAL(void *p) { __builtin_assume(__isGlobal(p)); return p; }\n"
    "FUNCTION void PREFETCH(const void *p) {\n"
    "  asm volatile(\"prefetch.global.L2 [%0];\" :: \"l\"(p));\n"
    "}\n"
    /* As in slv_gpu::follow_previous_launch. */
    "FUNCTION void BEGIN() {\n"
    "#if __CUDA_ARCH__ >= 900\n"
    "  asm volatile(\"griddepcontrol.wait; griddepcontrol.launch_dependents;\" ::: \"memory\");\n"
    "#endif\n"
    "}\n" SLV_SOURCE_MERGE
    "FUNCTION void fold(int kind, double value, double *result, int wanted) {\n"
    "  __shared__ double of_warp[32];\n"
    "  for (int half = 16; half > 0; half /= 2)\n"
    "    value = merge(kind, value, __shfl_down_sync(~0U, value, half));\n"
    "  SYNC();\n"
    "  if (THREAD % 32 == 0) of_warp[THREAD / 32] = value;\n"
    "  SYNC();\n"
    "  if (THREAD > 0 || !wanted) return;\n"
    "  for (int warp = 1; warp < blockDim.x / 32; warp++)\n"
    "    value = merge(kind, value, of_warp[warp]);\n"
    "  *result = value;\n"
    "}\n";

unsigned slv_cuda_link_version(void)
{
    return libdeflate_crc32(libdeflate_crc32(CUDART_VERSION, prelude, sizeof prelude), slv_trial_ir,
                            (size_t)(slv_trial_ir_end - slv_trial_ir));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared names */
/* clang-format off */
#define FUNCTIONS(EACH)                                                                   \
    EACH(nvrtc, nvrtcCreateProgram) EACH(nvrtc, nvrtcCompileProgram)                      \
    EACH(nvrtc, nvrtcGetProgramLogSize) EACH(nvrtc, nvrtcGetProgramLog)                   \
    EACH(nvrtc, nvrtcGetLTOIRSize) EACH(nvrtc, nvrtcGetLTOIR)                             \
    EACH(nvrtc, nvrtcDestroyProgram) EACH(linker, nvJitLinkCreate)                        \
    EACH(linker, nvJitLinkAddData) EACH(linker, nvJitLinkComplete)                        \
    EACH(linker, nvJitLinkGetLinkedPtxSize) EACH(linker, nvJitLinkGetLinkedPtx)           \
    EACH(linker, nvJitLinkGetLinkedCubinSize) EACH(linker, nvJitLinkGetLinkedCubin)       \
    EACH(linker, nvJitLinkGetErrorLogSize) EACH(linker, nvJitLinkGetErrorLog)             \
    EACH(linker, nvJitLinkGetInfoLogSize) EACH(linker, nvJitLinkGetInfoLog)               \
    EACH(linker, nvJitLinkDestroy)
/* clang-format on */
#define DECLARE(library, name) __typeof__(name) *name;
#define FIND(library, name) found = found && (*(void **)&it->name = dlsym(library, #name));
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct job {
    FUNCTIONS(DECLARE)
    int architecture;
    char *log;
    size_t log_size;
} job;

/* A library stays loaded, so this is quick the next time. */
static void *open_library(const job *it, const char *name)
{
    char file[64];
    snprintf(file, sizeof file, "lib%s.so.%d", name, CUDART_VERSION / 1000);
    void *library = dlopen(file, RTLD_LAZY);
    if (!library)
        snprintf(it->log, it->log_size, "%s", dlerror());
    return library;
}

static bool find_functions(job *it)
{
    void *nvrtc = open_library(it, "nvrtc");
    void *linker = nvrtc ? open_library(it, "nvJitLink") : NULL;
    bool found = linker != NULL;
    FUNCTIONS(FIND)
    if (linker && !found)
        snprintf(it->log, it->log_size, "%s", dlerror());
    return found;
}

static slv_bytes room_for(size_t size)
{
    return (slv_bytes){calloc(size + 1, 1), size};
}

/* Frees the bytes unless they were fetched. */
static slv_bytes kept_if(bool fetched, slv_bytes bytes)
{
    if (fetched)
        return bytes;
    free(bytes.data);
    return (slv_bytes){0};
}

static void keep_log(const job *it, const char *who, slv_bytes log)
{
    snprintf(it->log, it->log_size, "%s says: %s", who, log.data ? log.data : "nothing");
    free(log.data);
}

static slv_bytes compile(const job *it, const char *text)
{
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=compute_%d", it->architecture);
    const char *const options[] = {architecture,   "-dlto", "-rdc=true",
                                   "--fmad=false", "-w",    "--pre-include=prelude"};
    nvrtcProgram program = NULL;
    size_t size = 0;
    slv_bytes ir = {0};
    if (it->nvrtcCreateProgram(&program, text, "group.cu", 1, &(const char *){prelude},
                               &(const char *){"prelude"}))
        return ir;
    if (!it->nvrtcCompileProgram(program, SLV_LENGTH(options), options) &&
        !it->nvrtcGetLTOIRSize(program, &size)) {
        ir = room_for(size);
        ir = kept_if(ir.data && !it->nvrtcGetLTOIR(program, ir.data), ir);
    } else if (!it->nvrtcGetProgramLogSize(program, &size)) {
        const slv_bytes log = room_for(size);
        keep_log(it, "NVRTC", kept_if(log.data && !it->nvrtcGetProgramLog(program, log.data), log));
    }
    return kept_if(!it->nvrtcDestroyProgram(&program), ir);
}

/* The kernels of one file share their IR. */
static bool add_kernels(const job *it, nvJitLinkHandle link, const slv_source *source)
{
    SLV_FOR_EACH (kernel, source->kernels) {
        const slv_gpu_loop *gpu = (*kernel)->gpu;
        const slv_kernel *const *first = source->kernels.items;
        while ((*first)->gpu->ir != gpu->ir)
            first++;
        if (first == kernel &&
            it->nvJitLinkAddData(link, NVJITLINK_INPUT_FATBIN, gpu->ir,
                                 (size_t)(gpu->ir_end - gpu->ir), (*kernel)->name))
            return false;
    }
    return !source->is_protected ||
           !it->nvJitLinkAddData(link, NVJITLINK_INPUT_FATBIN, slv_trial_ir,
                                 (size_t)(slv_trial_ir_end - slv_trial_ir), "trial");
}

/* With a source, the input is IR, and the result is PTX. Without, that becomes machine code. */
static slv_bytes link_once(const job *it, slv_bytes input, const slv_source *source)
{
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=sm_%d", it->architecture);
    const char *options[] = {architecture,
                             "-O3",
                             "-fma=0",
                             "-no-cache",
                             source ? "-lto" : "-verbose",
                             source ? "-ptx" : "-Xptxas=-v"};
    nvJitLinkHandle link = NULL;
    size_t size = 0;
    slv_bytes made = {0};
    if (it->nvJitLinkCreate(&link, SLV_LENGTH(options), options))
        return made;
    if (!it->nvJitLinkAddData(link, source ? NVJITLINK_INPUT_LTOIR : NVJITLINK_INPUT_PTX,
                              input.data, input.size, "group") &&
        (!source || add_kernels(it, link, source)) && !it->nvJitLinkComplete(link) &&
        !(source ? it->nvJitLinkGetLinkedPtxSize : it->nvJitLinkGetLinkedCubinSize)(link, &size)) {
        made = room_for(size);
        made = kept_if(made.data && !(source ? it->nvJitLinkGetLinkedPtx(link, made.data)
                                             : it->nvJitLinkGetLinkedCubin(link, made.data)),
                       made);
    }
    if (!(made.data ? it->nvJitLinkGetInfoLogSize : it->nvJitLinkGetErrorLogSize)(link, &size)) {
        const slv_bytes log = room_for(size);
        keep_log(it, "nvJitLink",
                 kept_if(log.data && !(made.data ? it->nvJitLinkGetInfoLog
                                                 : it->nvJitLinkGetErrorLog)(link, log.data),
                         log));
    }
    return kept_if(!it->nvJitLinkDestroy(&link), made);
}

slv_bytes slv_cuda_link(const slv_source *source, int architecture, char *log, size_t log_size)
{
    job it = {.architecture = architecture, .log = log, .log_size = log_size};
    snprintf(log, log_size, "NVRTC or nvJitLink failed, and did not say why");
    const slv_bytes ir = find_functions(&it) ? compile(&it, source->text) : (slv_bytes){0};
    const slv_bytes ptx = ir.data ? link_once(&it, ir, source) : ir;
    const slv_bytes faster = ptx.data ? slv_overlap_divisions(ptx.data) : ptx;
    const slv_bytes image = faster.data ? link_once(&it, faster, NULL) : faster;
    free(ir.data);
    free(ptx.data);
    free(faster.data);
    return image;
}

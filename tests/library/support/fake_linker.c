#include "support/fake_linker.h"

#include "scheduler/execute/group_node.h"
#include "support/fake_fibers.h"
#include "support/fake_memory.h"
#include "support/fake_queues.h"
#include "support/fake_trial.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a kernel knows of the thread that runs it. The prelude declares the same. */
typedef struct thread_place {
    int thread, threads, block, branch;
    void (*sync)(void);
    void (*body)(int kernel, const void *geometry, int i, int j, int k, const void *args);
    const struct fake_trial_calls *trial;
} thread_place;

static const char prelude[] =
    "const struct { int thread, threads, block, branch; void (*sync)(void);\n"
    "  void (*body)(int, const void *, int, int, int, const void *);\n"
    "  const struct { " FAKE_TRIAL_TEXT " } *trial; } *place;\n"
    "#define slv_open_trial place->trial->open\n"
    "#define slv_strike place->trial->strike\n#define slv_sign place->trial->sign\n"
    "#define slv_end_turn(room) place->trial->end(room, SYNC)\n"
    "#define slv_begin_turn(room) place->trial->begin(room, THREAD)\n"
    "#define FUNCTION static\n#define CONSTANT static const\n#define SHARED static\n"
    "#define THREAD place->thread\n#define BLOCK place->block\n#define BRANCH place->branch\n"
    "#define SYNC place->sync\n#define BEGIN()\n#define GLOBAL(p) p\n#define KEPT(v) (v)\n"
    "#define SYNC_APART SYNC\n#define RING(name, doubles) static double name[doubles];\n"
    "#define INFINITE __builtin_inf()\n#define PREFETCH __builtin_prefetch\n"
    "#define BODY(name, n) static void name(const void *g, int i, int j, int k, const void *a) "
    "{ place->body(n, g, i, j, k, a); }\n"
    "#define KERNEL(threads, blocks) static void fused(arguments a); "
    "void run(const void *p, const void *a) { place = p; fused(*(const arguments *)a); } "
    "static void fused(arguments a)\n" SLV_SOURCE_MERGE
    "static void fold(int kind, double value, double *result, int wanted) {\n"
    "  static double all[768];\n"
    "  SYNC(); all[THREAD] = value; SYNC();\n"
    "  for (int n = 1; THREAD == 0 && n < place->threads; n++) value = merge(kind, value, "
    "all[n]);\n"
    "  if (THREAD == 0 && wanted) *result = value;\n}\n";

struct slv_module {
    void *library;
    void (*run)(const thread_place *place, const void *arguments);
    bool has_barriers;
    const slv_kernel *kernels[];
};

/* A file in memory, which has a path while it is open. */
typedef struct memory_file {
    int descriptor;
    char path[64];
} memory_file;

static memory_file open_memory_file(void)
{
    memory_file file = {.descriptor = memfd_create("fused", 0)};
    if (file.descriptor < 0)
        fake_misuse("there is no file for a linked kernel");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

static bool compile(const char *source, const char *library)
{
    const char *const words[] = {C_COMPILER,          "-xc",   "-w", "-shared", "-fPIC",
                                 "-nostartfiles",     "-pipe", "-o", library,   source,
                                 "-ffp-contract=off", NULL};
    pid_t compiler = 0;
    int status = 1;
    return posix_spawn(&compiler, *words, NULL, NULL, (char *const *)words, environ) == 0 &&
           waitpid(compiler, &status, 0) == compiler && status == 0;
}

slv_bytes fake_link(slv_device *device, const slv_source *source, char *why_not, size_t size)
{
    (void)device;
    const memory_file text = open_memory_file();
    const memory_file library = open_memory_file();
    slv_bytes image = {0};
    if (dprintf(text.descriptor, "%s%s", prelude, source->text) < 0 ||
        !compile(text.path, library.path))
        fake_misuse("a fused kernel does not compile");
    image.size = (size_t)lseek(library.descriptor, 0, SEEK_END);
    image.data = malloc(image.size);
    if (!image.data || pread(library.descriptor, image.data, image.size, 0) < 0)
        snprintf(why_not, size, "there is no memory for it");
    close(text.descriptor);
    close(library.descriptor);
    return image;
}

slv_module *fake_load(slv_device *device, const slv_source *source, slv_bytes image, char *why_not,
                      size_t size)
{
    (void)device;
    if (strstr(source->text, "RING(") && source->ring_bytes == 0)
        fake_misuse("a fused kernel asks for no memory for its ring");
    const size_t list_bytes = (size_t)source->kernels.count * sizeof(void *);
    slv_module *module = calloc(1, sizeof *module + list_bytes);
    if (!module) {
        snprintf(why_not, size, "there is no memory for it");
        return NULL;
    }
    char path[] = P_tmpdir "/fused-XXXXXX"; /* the loader tells libraries apart by their paths */
    const int file = mkstemp(path);
    if (file < 0 || write(file, image.data, image.size) != (ssize_t)image.size || close(file) ||
        !(module->library = dlopen(path, RTLD_NOW)) || unlink(path))
        fake_misuse("a fused kernel cannot be loaded");
    *(void **)&module->run = dlsym(module->library, "run");
    module->has_barriers =
        strstr(source->text, "SYNC") || strstr(source->text, "fold(") || source->is_protected;
    if (list_bytes > 0)
        memcpy((void *)module->kernels, (const void *)source->kernels.items, list_bytes);
    return module;
}

void fake_unload(slv_module *module)
{
    dlclose(module->library);
    free(module);
}

/* Only the device's thread uses this. */
static struct {
    const slv_module *module;
    const void *arguments;
    thread_place place;
    int ended;
} now;

static void run_body(int number, const void *geometry, int i, int j, int k, const void *args)
{
    const slv_kernel *kernel = now.module->kernels[number];
    const slv_point_arg *given = args;
    slv_view views[SLV_MAX_USES];
    for (int n = 0; n < kernel->arg_count; n++) {
        views[n] = (slv_view){given[n].data, .strides = {given[n].row, given[n].plane,
                                                         slv_max(given[n].component, 1)}};
        views[n].components = given[n].components;
        views[n].origin = -slv_offset(&views[n], i, j, k);
    }
    const slv_piece piece = {slv_box_at(i, j, k), .views = views};
    kernel->cpu(&(slv_sweep){*(const slv_geometry *)geometry, &piece, .piece_count = 1});
}

static void run_thread(void)
{
    now.module->run(&now.place, now.arguments);
    now.ended++;
}

/* Every other block takes its threads backwards, to show up a barrier that is missing. */
static void run_block(void)
{
    const int threads = now.place.threads;
    for (now.ended = 0; now.ended == 0;) {
        for (int n = 0; n < threads; n++) {
            now.place.thread = now.place.block % 2 ? threads - 1 - n : n;
            if (now.module->has_barriers)
                fake_resume_fiber(now.place.thread, run_thread);
            else
                run_thread();
        }
    }
    if (now.ended < threads)
        fake_misuse("only some threads of a block come to a barrier");
}

typedef struct queued_launch {
    const slv_module *module;
    slv_launch_shape shape;
} queued_launch;

static bool run_launch(void *argument)
{
    queued_launch *it = argument;
    slv_group_arguments *arguments = (slv_group_arguments *)(it + 1);
    arguments->halted = fake_reach(arguments->halted, false);
    arguments->parts = fake_reach(arguments->parts, false);
    arguments->part_of_block = fake_reach(arguments->part_of_block, false);
    arguments->guard.counts = fake_reach(arguments->guard.counts, false);
    arguments->guard.sound = fake_reach(arguments->guard.sound, false);
    arguments->guard.stuck_task = fake_reach((void *)arguments->guard.stuck_task, true);
    for (size_t n = 0; n < (it->shape.argument_bytes - sizeof *arguments) / sizeof(void *); n++)
        arguments->pointers[n] = fake_reach(arguments->pointers[n], false);
    now.module = it->module;
    now.arguments = arguments;
    for (int branch = it->shape.branches - 1; branch >= 0; branch--) {
        for (int block = it->shape.blocks - 1; block >= 0; block--) {
            now.place = (thread_place){0,          it->shape.threads, block,      branch,
                                       fake_yield, run_body,          &fake_trial};
            run_block();
        }
    }
    return true;
}

void fake_enqueue_launch(void *stream, slv_module *module, slv_launch_shape shape,
                         const void *arguments)
{
    const queued_launch head = {module, shape};
    fake_enqueue_parts(stream, run_launch, &head, sizeof head, arguments, shape.argument_bytes);
}

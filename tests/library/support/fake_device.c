#include "support/fake_device.h"

#include "runtime/base/box.h"
#include "runtime/comm/merge.h"
#include "runtime/device/bin_job.h"
#include "runtime/device/edits.h"
#include "runtime/guard/careful.h"
#include "runtime/runtime.h"
#include "scheduler/execute/check.h"
#include "support/fake_linker.h"
#include "support/fake_links.h"
#include "support/fake_memory.h"
#include "support/fake_particles.h"
#include "support/fake_queues.h"

#include <selvedge/task.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY ((size_t)4 << 30)

typedef struct fake_device {
    slv_device base;
    fake_queues *queues;
    uint64_t *next_stamps;
} fake_device;

struct slv_event {
    uint64_t place;
};

static fake_queues *queues_of(slv_device *device)
{
    return ((fake_device *)device)->queues;
}

static void *stream(slv_device *device, int queue)
{
    return fake_stream(queues_of(device), queue);
}

static void check(slv_device *device)
{
    if (!device->failure[0] && fake_has_faulted(queues_of(device)))
        snprintf(device->failure, sizeof device->failure, "an illegal memory access");
}

static void close_device(slv_device *device)
{
    fake_queues_stop(queues_of(device));
    fake_close_links();
    if (fake_holds_memory())
        fake_misuse("it is closed with memory still allocated");
    free(device);
}

static void *allocate(slv_device *device, size_t bytes, bool pinned)
{
    check(device);
    if (device->failure[0])
        return NULL;
    return fake_allocate(bytes, pinned              ? FAKE_PINNED
                                : device->mpi_aware ? FAKE_UNTAGGED
                                                    : FAKE_TAGGED);
}

static void release(slv_device *device, void *memory, bool pinned)
{
    fake_drain(queues_of(device)); /* as cudaFree does */
    fake_release(memory, pinned);
}

typedef struct queued_bytes {
    void *to;
    const void *from; /* NULL for zeros */
    size_t bytes;
} queued_bytes;

static bool run_bytes(void *argument)
{
    const queued_bytes *it = argument;
    if (it->from)
        memcpy(fake_reach(it->to, true), fake_reach(it->from, true), it->bytes);
    else
        memset(fake_reach(it->to, false), 0, it->bytes);
    return true;
}

static void copy_bytes(slv_device *device, int queue, void *to, const void *from, size_t bytes)
{
    const queued_bytes queued = {to, from, bytes};
    fake_enqueue(stream(device, queue), run_bytes, &queued, sizeof queued);
}

static void clear(slv_device *device, void *memory, size_t bytes)
{
    copy_bytes(device, 0, memory, NULL, bytes);
}

static size_t free_bytes(slv_device *device)
{
    (void)device;
    return CAPACITY;
}

static bool can_run(slv_device *device, const slv_kernel *kernel)
{
    (void)device;
    return kernel->cpu != NULL;
}

static bool is_halted(const int *halted)
{
    return halted && *(const int *)fake_reach(halted, false);
}

static bool run_stamp(void *argument)
{
    *(uint64_t *)fake_reach(*(uint64_t **)argument, true) = (uint64_t)(1e9 * slv_seconds());
    return true;
}

static void stamp(slv_device *device, int queue, uint64_t *at)
{
    fake_enqueue(stream(device, queue), run_stamp, (const void *)&at, sizeof at);
}

static void time_next(slv_device *device, uint64_t *stamps)
{
    ((fake_device *)device)->next_stamps = stamps;
}

static void stamp_timed_work(slv_device *device, int queue, bool at_end)
{
    uint64_t *stamps = ((fake_device *)device)->next_stamps;
    if (stamps)
        stamp(device, queue, stamps + at_end);
    if (at_end)
        time_next(device, NULL);
}

static void annotate(slv_device *device, const char *name)
{
    (void)device;
    (void)name;
}

/* Each piece of a sweep plays a thread block, with a partial result of its own. */
static int64_t count_partials(slv_device *device, const slv_kernel *kernel, const slv_sweep *sweep)
{
    (void)device;
    (void)kernel;
    return sweep->piece_count;
}

typedef struct queued_piece {
    const slv_kernel *kernel;
    slv_geometry geometry;
    const int *halted;
    slv_box box;
    unsigned binned;
    slv_guard guard;
    int64_t first_point;
    fake_swarm swarm;
    slv_view views[];
} queued_piece;

static void reach_views(const slv_kernel *kernel, slv_view *views)
{
    for (int n = 0; n < kernel->arg_count; n++) {
        views[n].data = fake_reach(views[n].data, false);
        if (kernel->args[n].kind == SLV_ARG_SCATTER)
            views[n].scatter = fake_reach(views[n].scatter, false);
    }
}

static bool run_piece(void *argument)
{
    queued_piece *it = argument;
    if (is_halted(it->halted))
        return true;
    reach_views(it->kernel, it->views);
    const slv_sweep sweep = {
        .geometry = it->geometry,
        .pieces =
            &(slv_piece){.box = it->box, .views = it->views, .swarm = fake_reach_swarm(&it->swarm)},
        .piece_count = 1,
        .binned = it->binned,
        .guard = &it->guard};
    if (!slv_guard_is_active(&it->guard)) {
        it->kernel->cpu(&sweep);
        return true;
    }
    it->guard.counts = fake_reach(it->guard.counts, false);
    it->guard.sound = fake_reach(it->guard.sound, false);
    it->guard.stuck_task = fake_reach((void *)it->guard.stuck_task, true);
    char *scratch = malloc(slv_careful_scratch(it->kernel) + 1);
    if (!scratch)
        fake_misuse("there is no memory for a tile");
    slv_sweep_carefully(it->kernel, &sweep,
                        (slv_turns){.scratch = scratch, .points_done = it->first_point});
    free(scratch);
    return true;
}

static void enqueue_sweep(slv_device *device, int queue, const slv_kernel *kernel,
                          const slv_sweep *sweep)
{
    stamp_timed_work(device, queue, false);
    int64_t points = 0;
    for (int piece = 0; piece < sweep->piece_count; piece++) {
        slv_view views[SLV_MAX_USES];
        for (int n = 0; n < kernel->arg_count; n++) {
            const slv_arg_kind kind = kernel->args[n].kind;
            views[n] = slv_placed(sweep->pieces[kind <= SLV_ARG_INOUT ? piece : 0].views[n],
                                  sweep->pieces[piece].placing, n);
            if (kind == SLV_ARG_TERM)
                views[n].data = (double *)views[n].data +
                                (ptrdiff_t)piece * slv_partial_width(sweep->binned >> n & 1);
        }
        const queued_piece head = {kernel,        sweep->geometry,
                                   sweep->halted, sweep->pieces[piece].box,
                                   sweep->binned, sweep->guard ? *sweep->guard : (slv_guard){0},
                                   points,        fake_keep_swarm(sweep->pieces[piece].swarm)};
        points += slv_box_volume(head.box);
        fake_enqueue_parts(stream(device, queue), run_piece, &head, sizeof head, views,
                           (size_t)kernel->arg_count * sizeof *views);
    }
    stamp_timed_work(device, queue, true);
}

typedef struct queued_spot {
    const slv_kernel *kernel;
    slv_spot_check check;
    slv_sweep sweep;
    slv_spot spot;
    slv_box box;
    fake_swarm swarm;
    slv_allowance allowances[SLV_MAX_USES];
    slv_view views[];
} queued_spot;

static bool run_spot(void *argument)
{
    queued_spot *it = argument;
    slv_finding *finding = fake_reach(it->check.finding, true);
    if (is_halted(it->sweep.halted) || __atomic_load_n(&finding->subject, __ATOMIC_ACQUIRE))
        return true;
    reach_views(it->kernel, it->views);
    const slv_piece piece = {it->box, it->views, .swarm = fake_reach_swarm(&it->swarm)};
    it->spot.piece = &piece;
    slv_mistake mistake = {0};
    slv_check_spot(it->kernel, &it->sweep, it->allowances, &it->spot, &mistake);
    if (mistake.kind == SLV_NO_MISTAKE || mistake.kind == SLV_MISTAKE_NAN)
        return true;
    finding->mistake = mistake;
    __atomic_store_n(&finding->subject, it->check.subject, __ATOMIC_RELEASE);
    return true;
}

static void enqueue_spot_check(slv_device *device, int queue, const slv_kernel *kernel,
                               const slv_spot_check *check)
{
    for (const slv_spot *each = check->spots; each < check->spots + check->count; each++) {
        queued_spot head = {kernel, *check,           *check->sweep,
                            *each,  each->piece->box, .swarm = fake_keep_swarm(each->piece->swarm)};
        slv_view views[SLV_MAX_USES];
        for (int n = 0; n < kernel->arg_count; n++) {
            head.allowances[n] = check->allowances[n];
            views[n] = slv_placed(each->piece->views[n], each->piece->placing, n);
        }
        fake_enqueue_parts(stream(device, queue), run_spot, &head, sizeof head, views,
                           (size_t)kernel->arg_count * sizeof *views);
    }
}

/* As in a launch on a real GPU, boxes that are not listed are read at once. */
typedef struct queued_copies {
    const int *halted;
    int64_t count;
    slv_copy_box unlisted[SLV_MOST_UNLISTED_BOXES];
    slv_copy copies[];
} queued_copies;

/* A GPU makes them all at once. Backwards shows up any that relies on the one before. */
static bool run_copies(void *argument)
{
    queued_copies *it = argument;
    const slv_copy_box *unlisted = it->unlisted;
    for (slv_copy *copy = it->copies; copy < it->copies + it->count; copy++) {
        copy->boxes = copy->listing.blocks ? fake_reach(copy->listing.boxes, false) : unlisted;
        unlisted += copy->listing.blocks ? 0 : copy->box_count;
    }
    for (int64_t n = is_halted(it->halted) ? 0 : it->count; n-- > 0;) {
        slv_copy *copy = &it->copies[n];
        copy->to = fake_reach(copy->to, true);
        copy->from = fake_reach(copy->from, true);
        copy->later = fake_reach(copy->later, false);
        copy->extra = fake_reach(copy->extra, false);
        copy->measures = fake_reach(copy->measures, false);
        copy->entry = fake_reach(copy->entry, false);
        slv_copy_on_host(copy);
    }
    return true;
}

static void enqueue_copies(slv_device *device, int queue, const slv_copy *copies, int count,
                           const int *halted)
{
    queued_copies head = {halted, .count = count};
    int boxes = 0;
    for (const slv_copy *copy = copies; copy < copies + count && !copy->listing.blocks; copy++) {
        if (!slv_copies_fit_in_launch(slv_family_of(copy->kind), count, boxes + copy->box_count))
            fake_misuse("copies that are not listed do not fit in a launch");
        memcpy(head.unlisted + boxes, copy->boxes, (size_t)copy->box_count * sizeof *copy->boxes);
        boxes += copy->box_count;
    }
    stamp_timed_work(device, queue, false);
    fake_enqueue_parts(stream(device, queue), run_copies, &head, sizeof head, copies,
                       (size_t)count * sizeof *copies);
    stamp_timed_work(device, queue, true);
}

static bool run_bin_job(void *argument)
{
    slv_bin_job *job = argument;
    job->tiles = fake_reach(job->tiles, false);
    job->values.data = fake_reach(job->values.data, false);
    job->key.data = fake_reach(job->key.data, false);
    job->weight.data = fake_reach(job->weight.data, false);
    job->measures = fake_reach(job->measures, false);
    job->edges = fake_reach(job->edges, false);
    job->sums = fake_reach(job->sums, false);
    for (int n = job->tile_count; n-- > 0;)
        slv_fill_bins_on_host(job, &job->tiles[n]);
    return true;
}

static void enqueue_bin_job(slv_device *device, int queue, const slv_bin_job *job)
{
    fake_enqueue(stream(device, queue), run_bin_job, job, sizeof *job);
}

static double fold_pass(slv_fold fold, int pass, double *kept)
{
    if (fold.count > 0)
        fold.partials += pass * slv_doubles_in_pass(&fold);
    if (fold.keeps_bins)
        *(slv_binned *)kept = slv_fold_bins_on_host(&fold);
    if (!fold.of_ranks || fold.binned)
        return slv_fold_on_host(&fold);
    for (int span = 0;
         slv_merge_ranks(fold.reduction, (double *)fold.partials, (int)fold.count, span, 0, 1);)
        span = span ? 2 * span : 1;
    return *fold.partials;
}

static bool run_folds(void *argument)
{
    slv_folds *all = argument;
    if (is_halted(all->halted))
        return true;
    double results[SLV_MAX_FOLDS] = {0};
    for (int n = 0; n < all->count; n++) {
        slv_fold *fold = &all->folds[n];
        fold->partials = fake_reach(fold->partials, true);
        fold->result = fake_reach(fold->result, true);
        for (int pass = 0; pass < all->passes; pass++) {
            double *kept = fold->result + (all->keeps_passes ? pass * fold->stride : 0);
            const double value = fold_pass(*fold, pass, kept);
            results[n] = isnan(results[n]) ? results[n] : value;
            if (all->keeps_passes && !fold->keeps_bins)
                *kept = value;
            else if (all->passes > 1 && fold->count > 0)
                ((double *)fold->partials)[pass * slv_doubles_in_pass(fold)] = value;
        }
    }
    slv_clock *clock = fake_reach(all->clock, false);
    all->entries = fake_reach(all->entries, false);
    if (clock && clock->log.rows)
        slv_log_earlier_passes(all, clock, all->entries);
    for (int n = 0; n < all->count && !all->keeps_passes; n++)
        if (!all->folds[n].keeps_bins)
            *all->folds[n].result = results[n] + 0.0;
    if (clock)
        slv_clock_tick_times(clock, all->entries, clock->log.rows ? 1 : all->passes);
    return true;
}

static void enqueue_folds(slv_device *device, int queue, const slv_folds *folds)
{
    stamp_timed_work(device, queue, false);
    fake_enqueue(stream(device, queue), run_folds, folds, sizeof *folds);
    stamp_timed_work(device, queue, true);
}

static bool run_edits(void *argument)
{
    slv_edits *all = argument;
    all->entries = fake_reach(all->entries, false);
    slv_apply_edits(all);
    return true;
}

static void enqueue_edits(slv_device *device, const slv_edits *edits)
{
    fake_enqueue(stream(device, 0), run_edits, edits, sizeof *edits);
}

static bool run_merge(void *argument)
{
    const slv_block_merge *it = argument;
    const slv_merger merger = slv_merger_for(it->type, it->reduction);
    merger.function(merger.context, fake_reach(it->into, false), fake_reach(it->from, false),
                    it->bytes);
    return true;
}

static void enqueue_merge(slv_device *device, int queue, const slv_block_merge *merge)
{
    fake_enqueue(stream(device, queue), run_merge, merge, sizeof *merge);
}

/* Those of a kernel with little arithmetic. */
static int count_registers(slv_device *device, const slv_kernel *kernel)
{
    (void)device;
    (void)kernel;
    return 32;
}

static void unload(slv_device *device, slv_module *module)
{
    fake_drain(queues_of(device));
    fake_unload(module);
}

static void launch(slv_device *device, int queue, slv_module *module, slv_launch_shape shape,
                   void *arguments)
{
    stamp_timed_work(device, queue, false);
    fake_enqueue_launch(stream(device, queue), module, shape, arguments);
    stamp_timed_work(device, queue, true);
}

static void order(slv_device *device, int earlier_queue, int later_queue)
{
    fake_order(queues_of(device), earlier_queue, later_queue);
}

static void begin_recording(slv_device *device)
{
    fake_begin_recording(queues_of(device));
}

static slv_recording *end_recording(slv_device *device)
{
    return fake_end_recording(queues_of(device));
}

static void replay(slv_device *device, slv_recording *recording)
{
    fake_replay(queues_of(device), recording);
}

static void discard(slv_device *device, slv_recording *recording)
{
    (void)device;
    fake_discard(recording);
}

static void begin_loop(slv_device *device, slv_clocks clocks)
{
    (void)clocks;
    fake_begin_loop(queues_of(device));
}

static void end_loop(slv_device *device, slv_clocks clocks)
{
    fake_end_loop(queues_of(device), clocks);
}

static slv_event *create_event(slv_device *device)
{
    (void)device;
    return calloc(1, sizeof(slv_event));
}

static void mark(slv_device *device, slv_event *event)
{
    event->place = fake_present_end(queues_of(device));
}

static bool reached(slv_device *device, slv_event *event)
{
    const bool done = fake_reached(queues_of(device), event->place);
    check(device);
    return done;
}

static void destroy_event(slv_device *device, slv_event *event)
{
    (void)device;
    free(event);
}

static void wait_for_queue(slv_device *device)
{
    const uint64_t end = fake_present_end(queues_of(device));
    while (device->attend && !fake_reached(queues_of(device), end))
        device->attend(device->attendant);
    fake_wait_for(queues_of(device), end);
    check(device);
}

static const slv_device_calls fake_calls = {
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .free_bytes = free_bytes,
    .can_run = can_run,
    .count_partials = count_partials,
    .sweep = enqueue_sweep,
    .spot_check = enqueue_spot_check,
    .copy = enqueue_copies,
    .fold = enqueue_folds,
    .edit = enqueue_edits,
    .merge = enqueue_merge,
    .particles = fake_enqueue_particles,
    .fill_bins = enqueue_bin_job,
    .copy_bytes = copy_bytes,
    .name_job = fake_name_job,
    .connect = fake_connect,
    .exchange = fake_exchange,
    .add_words = fake_add_words,
    .disconnect = fake_disconnect,
    .can_link = can_run,
    .count_registers = count_registers,
    .link = fake_link,
    .load = fake_load,
    .unload = unload,
    .launch = launch,
    .time_next = time_next,
    .stamp = stamp,
    .annotate = annotate,
    .stream = stream,
    .check = check,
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

slv_device *fake_device_open(uint64_t seed, bool mpi_aware)
{
    fake_device *fake = calloc(1, sizeof *fake);
    if (!fake)
        return NULL;
    fake->base = (slv_device){.calls = &fake_calls,
                              .name = "fake",
                              .linker = "fake",
                              .shared_bytes = 226 << 10,
                              .mpi_aware = mpi_aware};
    fake->queues = fake_queues_start(seed);
    return &fake->base;
}

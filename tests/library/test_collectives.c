/* Collectives that a program starts itself, on its own buffers. */
#include "runtime/collectives/patterns.h"
#include "runtime/collectives/request_list.h"
#include "support/allocations.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/pretend.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CREATE(rt, ...) slv_collective_create(rt, &(slv_collective_desc){__VA_ARGS__})

enum {
    MOST_RANKS = 8,
    LONG_BLOCK = 20001, /* ints; MPI sends that many only once the receiver is ready */
    CAPACITY = MOST_RANKS * LONG_BLOCK
};

/* Two buffers of ints where the test runs, and a way to reach them. */
typedef struct buffers {
    slv_runtime *rt;
    int *send;
    int *receive;
    int *mirror;
} buffers;

static buffers take_buffers(slv_runtime *rt)
{
    const slv_space space = rt->device ? SLV_GPU : SLV_HOST;
    int *both = slv_pool_take(rt, space, 2 * sizeof(int) * CAPACITY);
    return (buffers){rt, both, both + CAPACITY,
                     slv_pool_take(rt, SLV_HOST, sizeof(int) * CAPACITY)};
}

static void copy_ints(slv_runtime *rt, int *to, const int *from, int count)
{
    if (!rt->device) {
        memcpy(to, from, (size_t)count * sizeof *to);
    } else if (count > 0) {
        rt->device->calls->copy_bytes(rt->device, 0, to, from, (size_t)count * sizeof *to);
        rt->device->calls->wait(rt->device);
    }
}

static slv_collective_desc describe(const buffers *it, slv_collective_kind kind, int count,
                                    int root)
{
    return (slv_collective_desc){
        .kind = kind,
        .root = root,
        .reduction = kind == SLV_COLLECTIVE_ALL_REDUCE ? SLV_REDUCE_SUM : SLV_NO_REDUCTION,
        .bytes = kind == SLV_COLLECTIVE_BARRIER ? 0 : (size_t)count * sizeof(int),
        .type = SLV_INT,
        .send = it->send,
        .receive = it->receive,
        .on_gpu = it->rt->device != NULL};
}

static int sent_by(int rank, int position, int round)
{
    return 1 + rank + 7 * position + 1000003 * round;
}

static int expected_at(const slv_collective_desc *desc, int position, int round)
{
    const int count = (int)(desc->bytes / sizeof(int));
    const bool from_root =
        desc->kind == SLV_COLLECTIVE_BROADCAST || desc->kind == SLV_COLLECTIVE_SCATTER;
    const bool dealt =
        desc->kind == SLV_COLLECTIVE_SCATTER || desc->kind == SLV_COLLECTIVE_ALL_TO_ALL;
    if (desc->kind != SLV_COLLECTIVE_ALL_REDUCE)
        return sent_by(from_root ? desc->root : position / count,
                       (dealt ? here.rank * count : 0) + position % count, round);
    int sum = 0;
    for (int rank = 0; rank < here.ranks; rank++)
        sum += sent_by(rank, position, round);
    return sum;
}

static void check_round(const buffers *it, const slv_collective_desc *desc,
                        slv_collective *collective, int round)
{
    const int count = (int)(desc->bytes / sizeof(int));
    const slv_block_counts blocks = slv_blocks_of(desc, here.rank, here.ranks);
    for (int n = 0; n < blocks.sent * count; n++)
        it->mirror[n] = sent_by(here.rank, n, round);
    copy_ints(it->rt, it->send, it->mirror, blocks.sent * count);
    const int64_t allocations = count_allocations();
    assert_int_equal(slv_collective_start(collective), SLV_OK);
    while (round % 2 && !slv_collective_test(collective))
        sched_yield();
    assert_int_equal(slv_collective_wait(collective), SLV_OK);
    assert_true(it->rt->device || count_allocations() == allocations); /* the fake allocates */
    copy_ints(it->rt, it->mirror, desc->receive, blocks.received * count);
    for (int n = 0; n < blocks.received * count; n++)
        if (it->mirror[n] != expected_at(desc, n, round))
            fail_msg("%s of %d from root %d: rank %d has %d at %d", slv_collective_name(desc->kind),
                     count, desc->root, here.rank, it->mirror[n], n);
}

static void check_collective(const buffers *it, slv_collective_desc desc)
{
    slv_collective *collective = slv_collective_create(it->rt, &desc);
    assert_fine(it->rt);
    check_round(it, &desc, collective, 0);
    check_round(it, &desc, collective, 1);
    slv_collective_free(collective);
}

static void every_kind_delivers_its_blocks(void)
{
    const buffers it = take_buffers(start("--max-message-bytes 50000"));
    for (slv_collective_kind kind = 0; kind <= SLV_COLLECTIVE_ALL_REDUCE; kind++) {
        check_collective(&it, describe(&it, kind, 1, 0));
        check_collective(&it, describe(&it, kind, LONG_BLOCK, here.ranks / 2));
        slv_collective_desc in_place = describe(&it, kind, LONG_BLOCK, here.ranks - 1);
        in_place.receive = it.send;
        if (kind == SLV_COLLECTIVE_BROADCAST || kind == SLV_COLLECTIVE_ALL_REDUCE)
            check_collective(&it, in_place);
    }
    finish(it.rt);
}

static void staging_reuses_its_buffers_and_is_skipped_where_mpi_can(void)
{
    const buffers it = take_buffers(start(""));
    const size_t before = it.rt->pool.bytes[SLV_HOST];
    for (int again = 0; again < 3; again++)
        check_collective(&it, describe(&it, SLV_COLLECTIVE_ALL_TO_ALL, 1000, 0));
    assert_int_equal(it.rt->pool.bytes[SLV_HOST] - before,
                     it.rt->direct_messages ? 0 : 2 * sizeof(int) * 1000 * (size_t)here.ranks);
    finish(it.rt);
}

/* Terms of many sizes, whose sum depends on the order. */
static void sum_on_gpu(const buffers *it, slv_type type, int count, bool tests, int *result)
{
    const int ints = count * (int)(slv_type_size(type) / sizeof(int));
    for (int n = 0; n < count; n++)
        slv_store_as(type, it->mirror, n, sin(n + 7 * here.rank) * (1 << (n + 5 * here.rank) % 20));
    copy_ints(it->rt, it->send, it->mirror, ints);
    slv_collective *sum = CREATE(it->rt, SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM,
                                 (size_t)ints * sizeof(int), type, it->send, it->send, true);
    spy.counts.exchanges = 0;
    traffic = (traffic_counts){0};
    slv_collective_start(sum);
    if (tests && here.rank == here.ranks - 1)
        slv_collective_test(sum);
    assert_int_equal(slv_collective_wait(sum), SLV_OK);
    assert_true(tests ? spy.counts.exchanges == 0 : spy.counts.exchanges && !traffic.starts);
    copy_ints(it->rt, it->mirror, it->send, ints);
    memcpy(result, it->mirror, (size_t)ints * sizeof(int));
    slv_collective_free(sum);
}

static void sums_have_the_same_bits_by_nccl_and_by_mpi(void)
{
    static int by_nccl[4002];
    static int by_mpi[4002];
    const buffers it = take_buffers(start(""));
    for (int n = 0; n < 4; n++) {
        sum_on_gpu(&it, n % 2 ? SLV_FLOAT : SLV_DOUBLE, n < 2 ? 3 : 2001, false, by_nccl);
        sum_on_gpu(&it, n % 2 ? SLV_FLOAT : SLV_DOUBLE, n < 2 ? 3 : 2001, true, by_mpi);
        assert_memory_equal(by_nccl, by_mpi, sizeof by_mpi);
    }
    finish(it.rt);
}

/* In turn they all wait at once, all run steps first, and differ in that. */
static void any_order_of_starts_and_steps_suits_nccl(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{4, 4, 8}, .patch = {4, 4, 1}}, 1);
    const buffers it = take_buffers(h.rt);
    slv_collective *both[2];
    for (int n = 0; n < 2; n++)
        both[n] = CREATE(h.rt, SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM + n,
                         sizeof(int), SLV_INT, it.send, it.receive + n, true);
    for (int round = 0; round < 3; round++) {
        *it.mirror = here.rank + round;
        copy_ints(h.rt, it.send, it.mirror, 1);
        spy.counts.exchanges = 0;
        for (int n = 0; n < 2; n++)
            slv_collective_start(both[(here.rank + n) % 2]);
        const bool steps_first = round == 1 || (round == 2 && here.rank == 0);
        if (steps_first)
            RUN(h.step, .max_steps = 2);
        for (int n = 0; n < 2; n++)
            slv_collective_wait(both[(here.rank + n) % 2]);
        assert_true(round > 0 || spy.counts.exchanges > 0);
        if (!steps_first)
            RUN(h.step, .max_steps = 2);
        copy_ints(h.rt, it.mirror, it.receive, 2);
        assert_int_equal(it.mirror[0], here.ranks * (here.ranks - 1) / 2 + here.ranks * round);
        assert_int_equal(it.mirror[1], round);
    }
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

static slv_status start_and_wait(const slv_patch *patch)
{
    slv_collective_start(patch->user);
    return slv_collective_wait(patch->user);
}

/* The ranks may have enqueued different parts of the step by then, so these must keep off NCCL. */
static void tasks_may_wait_for_gpu_memory_beside_nccl(void)
{
    const heat h =
        make_heat(start(""), &(slv_grid_desc){{4, 4, 4 * here.ranks}, .patch = {4, 4, 4}}, 1);
    const buffers it = take_buffers(h.rt);
    const slv_collective_desc desc = describe(&it, SLV_COLLECTIVE_ALL_GATHER, 1, 0);
    slv_collective *gather = slv_collective_create(h.rt, &desc);
    slv_graph *graph = slv_graph_create(h.rt, "gather");
    ADD(graph, .function = start_and_wait, .gpu_function = start_and_wait, .user = gather,
        .uses = {slv_computes(VARIABLE(h.grid, "v"))});
    spy.counts.exchanges = 0;
    RUN(graph, .max_steps = 2);
    assert_int_equal(spy.counts.exchanges, 0);
    ADD(h.step, .function = start_and_wait, .user = gather,
        .uses = {slv_computes(VARIABLE(h.grid, "w"))});
    RUN(h.step, .max_steps = 5);
    assert_equals_serial_run(&h, 1);
    check_round(&it, &desc, gather, 0);
    finish(h.rt);
}

static void floats_and_doubles_keep_their_extremes_and_nans(void)
{
    static float floats[2000];
    static double doubles[2000];
    slv_runtime *rt = start("");
    for (int n = 0; n < SLV_LENGTH(floats); n++)
        doubles[n] = floats[n] = n == here.rank ? NAN : (float)((n + here.rank) % here.ranks);
    slv_collective *both[] = {CREATE(rt, SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_MAX,
                                     sizeof floats, SLV_FLOAT, floats, floats),
                              CREATE(rt, SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_MIN,
                                     sizeof doubles, SLV_DOUBLE, doubles, doubles)};
    /* The ranks differ in which they start first, and in which they wait for first. */
    for (int n = 0; n < 2; n++)
        slv_collective_start(both[(here.rank + n) % 2]);
    for (int n = 0; n < 2; n++)
        slv_collective_wait(both[(here.rank + n) % 2]);
    for (int n = 0; n < SLV_LENGTH(floats); n++)
        assert_true(n < here.ranks ? isnan(floats[n]) && isnan(doubles[n])
                                   : (int)floats[n] == here.ranks - 1 && doubles[n] == 0);
    finish(rt);
}

/* Rank 1 waits within a task, and hangs unless rank 0, its leader, relays from within slv_run. */
static slv_status join_the_barrier(const slv_patch *patch)
{
    const slv_status started = slv_collective_start(patch->user);
    return here.rank == 1 ? slv_collective_wait(patch->user) : started;
}

static void a_collective_moves_on_while_tasks_run(void)
{
    slv_runtime *rt = start_on((cluster){"--tree-shape nodes", .ranks_per_machine = 2});
    slv_collective *barrier = CREATE(rt, .threads = 1);
    slv_graph *graph = slv_graph_create(rt, "meet");
    ADD(graph, .function = join_the_barrier, .user = barrier,
        .uses = {slv_computes(VARIABLE(GRID(rt, {here.ranks}, .patch = {1}), "u"))});
    assert_int_equal(slv_run_once(graph), SLV_OK);
    assert_int_equal(slv_collective_wait(barrier), SLV_OK);
    finish(rt);
}

static slv_status meet_all_patches(const slv_patch *patch)
{
    slv_collective *member = slv_collective_member(patch->user, patch->index[1] % 2);
    slv_collective_start(member);
    return slv_collective_wait(member);
}

/* The main thread may come to its wait before it has sent the halo that another rank needs. */
static void a_wait_within_a_task_keeps_the_halos_going(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_collective *barrier = CREATE(rt, .threads = 2);
    slv_grid *grid =
        GRID(rt, {16, 32 * here.ranks}, .patches = {1, 2 * here.ranks}, .periodic = {true, true});
    slv_var *u = VARIABLE(grid, "u");
    give_numbers(u);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(u)});
    ADD(step, .function = meet_all_patches, .user = barrier,
        .uses = {slv_reads_new(u, 1), slv_computes(VARIABLE(grid, "v"))});
    assert_int_equal(RUN(step, .max_steps = 300).steps, 300);
    finish(rt);
}

static void a_failed_rank_ends_the_waits_and_the_collective_survives(void)
{
    const buffers it = take_buffers(start_on((cluster){"", .ranks_per_machine = 2}));
    for (slv_collective_kind kind = 0; kind <= SLV_COLLECTIVE_ALL_REDUCE; kind++) {
        const slv_collective_desc desc = describe(&it, kind, kind % 2 ? LONG_BLOCK : 1, 0);
        slv_collective *collective = slv_collective_create(it.rt, &desc);
        if (here.rank == (int)kind % here.ranks)
            slv_fail(it.rt, SLV_SYSTEM_FAILED, "the disk is on fire");
        else
            while (!slv_collective_start(collective) && !slv_collective_wait(collective))
                continue;
        assert_int_equal(slv_failure(it.rt), SLV_SYSTEM_FAILED);
        slv_agree(it.rt);
        assert_failure(it.rt, SLV_SYSTEM_FAILED, "the disk is on fire");
        check_round(&it, &desc, collective, 0);
    }
    finish(it.rt);
}

static void a_failed_rank_may_go_straight_to_the_finish(void)
{
    const buffers it = take_buffers(start("--trace /dev/null")); /* which communicates there */
    const slv_collective_desc desc = describe(&it, SLV_COLLECTIVE_ALL_TO_ALL, LONG_BLOCK, 0);
    slv_collective *barrier = CREATE(it.rt, .kind = SLV_COLLECTIVE_BARRIER);
    slv_collective *swap = slv_collective_create(it.rt, &desc);
    if (here.rank == here.ranks - 1) {
        slv_fail(it.rt, SLV_BAD_INPUT, "on purpose");
    } else {
        slv_collective_start(swap);
        slv_collective_start(barrier);
        assert_int_equal(slv_collective_wait(swap), SLV_BAD_INPUT);
        slv_collective_free(swap);
        assert_string_equal(slv_failure_message(it.rt), "on purpose");
    }
    assert_int_equal(slv_finish(it.rt), 1);
}

/* Without pauses a deadlock is found in a few milliseconds, and a late rank is soon mistaken. */
static slv_collective *create_barrier_in_haste(slv_runtime *rt, int threads)
{
    slv_collective *barrier = CREATE(rt, .threads = threads);
    rt->requests->deadlock.pause = 0;
    return barrier;
}

static slv_status pass_barrier(slv_collective *barrier)
{
    slv_collective_start(barrier);
    return slv_collective_wait(barrier);
}

static void ranks_that_wait_for_different_collectives_fail(void)
{
    const buffers it = take_buffers(start_on((cluster){"", .ranks_per_machine = 2}));
    slv_collective *barrier = create_barrier_in_haste(it.rt, 0);
    const slv_collective_desc desc = describe(&it, SLV_COLLECTIVE_ALL_GATHER, LONG_BLOCK, 0);
    slv_collective *gather = slv_collective_create(it.rt, &desc);
    assert_int_equal(pass_barrier(here.rank == 1 ? gather : barrier), SLV_BAD_INPUT);
    slv_agree(it.rt);
    assert_failure(it.rt, SLV_BAD_INPUT, "rank 1 waits for its all-gather (collective 2)",
                   "but rank 0 waits for its barrier (collective 1) without having started that");
    check_round(&it, &desc, gather, 0);
    assert_int_equal(pass_barrier(barrier), SLV_OK);
    finish(it.rt);
}

static slv_status pass_barrier_on_rank_1(const slv_run_result *so_far, void *barrier)
{
    (void)so_far;
    return here.rank == 1 ? pass_barrier(barrier) : SLV_OK;
}

static void a_wait_for_a_rank_in_another_call_fails(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{4, 4, 6}, .patch = {4, 4, 2}}, 1);
    slv_collective *barrier = create_barrier_in_haste(h.rt, 0);
    if (here.rank == 1)
        assert_int_equal(pass_barrier(barrier), SLV_BAD_INPUT);
    assert_int_equal(slv_run_once(h.step), SLV_BAD_INPUT);
    assert_failure(h.rt, SLV_BAD_INPUT, "rank 1 waits for its barrier",
                   "rank 0 calls slv_run_once on");

    /* The same call on all ranks must not hide it. */
    if (here.rank == 1)
        pass_barrier(barrier);
    assert_int_equal(slv_agree(h.rt), SLV_BAD_INPUT);
    assert_failure(h.rt, SLV_BAD_INPUT, "rank 0 calls slv_agree");

    slv_run(h.step,
            &(slv_run_desc){.max_steps = 2, .callback = pass_barrier_on_rank_1, .user = barrier},
            NULL);
    assert_failure(h.rt, SLV_BAD_INPUT, "rank 1 waits for its barrier", "callback of slv_run");

    if (here.rank == 1) {
        slv_collective_start(barrier);
        while (!slv_collective_test(barrier))
            sched_yield();
        assert_non_null(strstr(slv_failure_message(h.rt), "calls slv_finish"));
    }
    assert_int_equal(slv_finish(h.rt), 1);
}

static slv_status meet_on_rank_1(const slv_patch *patch)
{
    return here.rank == 1 ? meet_all_patches(patch) : SLV_OK;
}

/* Rank 0 waits for a halo or for the end of the run, which the waiting tasks hold up. */
static void a_wait_within_a_task_for_a_rank_that_skips_it_fails(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_collective *barrier = create_barrier_in_haste(rt, 2);
    slv_grid *grid = GRID(rt, {4, 16}, .patches = {1, 4}, .periodic = {true, true});
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .function = meet_on_rank_1, .user = barrier, .uses = {slv_computes(u)});
    for (int with_halo = 0; with_halo < 2; with_halo++) {
        assert_int_equal(slv_run_once(step), SLV_BAD_INPUT);
        assert_failure(rt, SLV_BAD_INPUT, "rank 1 waits for its barrier", "rank 0 waits in a run");
        if (!with_halo)
            ADD(step, .function = meet_on_rank_1, .user = barrier,
                .uses = {slv_reads_new(u, 1), slv_computes(VARIABLE(grid, "v"))});
    }
    finish(rt);
}

static void be_late_on(int rank)
{
    if (here.rank == rank)
        usleep(20000);
}

/* The other patch's worker waits meanwhile. */
static slv_status meet_late(const slv_patch *patch)
{
    be_late_on(patch->index[1] == 1 ? 0 : -1);
    return meet_all_patches(patch);
}

static void *pass_barrier_late(void *barrier)
{
    be_late_on(0);
    pass_barrier(barrier);
    return NULL;
}

static void a_late_rank_or_thread_is_no_deadlock(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_collective *barrier = create_barrier_in_haste(rt, 0);
    slv_collective *of_threads = CREATE(rt, .threads = 2);
    be_late_on(1);
    assert_int_equal(pass_barrier(barrier), SLV_OK);

    /* A rank that only tests may give up, and start what the other waits for. */
    slv_collective *second = CREATE(rt, .kind = SLV_COLLECTIVE_BARRIER);
    if (here.rank == 0) {
        slv_collective_start(second);
        for (const double began = slv_seconds(); slv_seconds() - began < 0.02;)
            assert_false(slv_collective_test(second));
    }
    assert_int_equal(pass_barrier(barrier), SLV_OK);
    assert_int_equal(here.rank == 0 ? slv_collective_wait(second) : pass_barrier(second), SLV_OK);

    pthread_t other;
    assert_int_equal(
        pthread_create(&other, NULL, pass_barrier_late, slv_collective_member(of_threads, 1)), 0);
    assert_int_equal(pass_barrier(of_threads), SLV_OK);
    assert_int_equal(pthread_join(other, NULL), 0);

    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .function = meet_late, .user = of_threads,
        .uses = {slv_computes(VARIABLE(GRID(rt, {4, 16}, .patches = {1, 4}), "u"))});
    RUN(step, .max_steps = 2);
    finish(rt);
}

static void a_failed_gpu_sends_no_stale_data(void)
{
    const buffers it = take_buffers(start(""));
    const slv_collective_desc desc = describe(&it, SLV_COLLECTIVE_BROADCAST, 1, 0);
    slv_collective *broadcast = slv_collective_create(it.rt, &desc);
    if (here.rank == 0)
        snprintf(it.rt->device->failure, sizeof it.rt->device->failure, "it is only pretending");
    slv_collective_start(broadcast);
    assert_int_equal(slv_collective_wait(broadcast), SLV_DEVICE_FAILED);
    slv_agree(it.rt);
    it.rt->device->failure[0] = '\0';
    assert_failure(it.rt, SLV_DEVICE_FAILED, "GPU of rank 0", "only pretending");
    check_round(&it, &desc, broadcast, 0);
    finish(it.rt);
}

static void *start_elsewhere(void *collective)
{
    slv_collective_start(collective);
    return NULL;
}

static void misuse_is_refused_by_name(void)
{
    slv_runtime *rt = start("");
    char in[64];
    char out[64];
    const slv_collective_kind gather = SLV_COLLECTIVE_GATHER;
    const slv_collective_kind reduce = SLV_COLLECTIVE_ALL_REDUCE;
    const struct {
        slv_collective_desc desc;
        const char *phrase;
    } cases[] = {
        {{.kind = (slv_collective_kind)99}, "unknown kind 99"},
        {{.bytes = 8, .send = in, .receive = out}, "is the kind missing?"},
        {{gather, .root = 2, .bytes = 8}, "the root is 2, but the ranks are 0 to 1"},
        {{gather, .send = in, .receive = out}, "has 0 bytes"},
        {{gather, .bytes = SIZE_MAX}, "it takes 1 to 64 GiB"},
        {{gather, .root = 1, .bytes = 8, .send = in}, "needs a receive buffer on rank 1"},
        {{gather, .bytes = 8, .send = in + 15, .receive = in}, "overlap on rank 0"},
        {{gather, .bytes = 8, .threads = 2}, "threads take part only in"},
        {{gather, .bytes = 8, .on_gpu = true}, "no GPU is in use"},
        {{gather, .bytes = 8 + (size_t)here.rank, .send = in, .receive = out},
         "call slv_collective_create with different arguments"},
        {{gather, .reduction = SLV_REDUCE_SUM}, "takes no reduction"},
        {{reduce, .bytes = 8}, "needs a reduction"},
        {{reduce, .reduction = SLV_REDUCE_SUM, .bytes = 12}, "no whole number"},
        {{.threads = -1}, "-1 threads"},
    };
    for (int n = 0; n < SLV_LENGTH(cases); n++) {
        assert_null(slv_collective_create(rt, &cases[n].desc));
        assert_failure(rt, SLV_BAD_INPUT, cases[n].phrase);
    }
    assert_true(slv_collective_test(NULL));
    assert_int_equal(slv_collective_wait(NULL), SLV_BAD_INPUT);

    slv_collective *barrier = CREATE(rt, .kind = SLV_COLLECTIVE_BARRIER);
    assert_null(slv_collective_member(barrier, 1));
    assert_failure(rt, SLV_BAD_INPUT, "no thread 1");
    slv_collective_start(barrier);
    slv_collective_start(barrier);
    assert_failure(rt, SLV_BAD_INPUT, "started again");
    pthread_t other;
    assert_true(!pthread_create(&other, NULL, start_elsewhere, barrier) &&
                !pthread_join(other, NULL));
    assert_failure(rt, SLV_BAD_INPUT, "only the thread that called slv_start");
    finish(rt);
}

SUITE(collectives) = {
    TEST(every_kind_delivers_its_blocks, 1, CPU | EVERY_GPU | NCCL),
    TEST(every_kind_delivers_its_blocks, 3, EVERY_GPU | NCCL),
    TEST(every_kind_delivers_its_blocks, 4, CPU),
    TEST(every_kind_delivers_its_blocks, 5, CPU),
    TEST(staging_reuses_its_buffers_and_is_skipped_where_mpi_can, 2, EVERY_GPU),
    TEST(sums_have_the_same_bits_by_nccl_and_by_mpi, 3, NCCL),
    TEST(any_order_of_starts_and_steps_suits_nccl, 2, NCCL),
    TEST(tasks_may_wait_for_gpu_memory_beside_nccl, 2, NCCL),
    TEST(floats_and_doubles_keep_their_extremes_and_nans, 3, CPU),
    TEST(a_wait_within_a_task_keeps_the_halos_going, 2, CPU),
    TEST(a_collective_moves_on_while_tasks_run, 4, CPU),
    TEST(a_failed_rank_ends_the_waits_and_the_collective_survives, 5, CPU),
    TEST(a_failed_rank_ends_the_waits_and_the_collective_survives, 2, EVERY_GPU | NCCL),
    TEST(a_failed_rank_may_go_straight_to_the_finish, 4, CPU),
    TEST(ranks_that_wait_for_different_collectives_fail, 4, CPU),
    TEST(ranks_that_wait_for_different_collectives_fail, 2, STAGED | NCCL),
    TEST(a_wait_for_a_rank_in_another_call_fails, 3, CPU),
    TEST(a_wait_within_a_task_for_a_rank_that_skips_it_fails, 2, CPU),
    TEST(a_late_rank_or_thread_is_no_deadlock, 2, CPU),
    TEST(a_failed_gpu_sends_no_stale_data, 2, STAGED),
    TEST(misuse_is_refused_by_name, 2, CPU),
    {0},
};

SUITE(wide_collectives) = {
    {"blocks_on_many_gpus", every_kind_delivers_its_blocks, 8, NCCL},
    {"collective_sums_on_many_gpus", sums_have_the_same_bits_by_nccl_and_by_mpi, 7, NCCL},
    {"any_order_on_many_gpus", any_order_of_starts_and_steps_suits_nccl, 8, NCCL},
    {0},
};

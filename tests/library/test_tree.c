/* The barrier and the small all-reduce, on machines of many shapes. */
#include "runtime/comm/allreduce.h"
#include "runtime/comm/network.h"
#include "runtime/comm/tuning.h"
#include "scheduler/execute/program.h"
#include "scheduler/execute/reduce.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/pretend.h"
#include "support/random.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <pthread.h>
#include <sched.h>

enum {
    MOST_THREADS = 5
};

static const cluster clusters[] = {
    {"--tree-shape doubling", .ranks_per_machine = 0},
    {"--tree-shape mpi", .ranks_per_machine = 0},
    {"--tree-shape flat --tree-radix 2", .ranks_per_machine = 0},
    {"--tree-shape machine --tree-radix 2", .topology = "pack:2 l3:2 core:2 pu:2"},
    {"--tree-shape machine --tree-radix 3", 3, .topology = "pack:2 core:3 pu:1"},
    {"--tree-shape nodes --tree-radix 2", 2, .round_robin = true},
    {"--tree-shape machine", 7, .round_robin = true, .topology = "pack:3 l2:2 pu:2"},
};

/* Its sum depends on the order of adding. */
static double term_of(int rank, int thread, int round)
{
    dice d = {(uint64_t)(rank + 100 * (thread + 100 * (int64_t)round))};
    const int digits = roll(&d, -1000000, 1000000);
    return ldexp(digits / 3.0, roll(&d, -20, 20));
}

/* The documented order: the first few pair up until a power of two is left, and then all do. */
static double add_in_order(double *terms, int count)
{
    int power = 1;
    while (2 * power <= count)
        power *= 2;
    for (int from = 0, to = 0; to < power; to++) {
        terms[to] = terms[from++];
        if (to < count - power)
            terms[to] += terms[from++];
    }
    for (; power > 1; power /= 2)
        for (int from = 0; from < power; from += 2)
            terms[from / 2] = terms[from] + terms[from + 1];
    return terms[0];
}

static double expected_sum(int threads, int round)
{
    double of_ranks[16] = {0};
    for (int rank = 0; rank < here.ranks; rank++) {
        double of_threads[MOST_THREADS] = {0};
        for (int thread = 0; thread < threads; thread++)
            of_threads[thread] = term_of(rank, thread, round);
        of_ranks[rank] = add_in_order(of_threads, threads);
    }
    return add_in_order(of_ranks, here.ranks);
}

typedef struct walker {
    slv_collective *barrier;
    slv_collective *sum;
    double *value;
    atomic_llong *arrivals; /* of all threads on all ranks */
    int thread;
    int threads;
    int rounds;
    int left_early;
    int wrong_sums;
} walker;

static void dawdle(dice *d)
{
    if (one_in(d, 16))
        sched_yield();
    for (volatile int turns = one_in(d, 4) ? roll(d, 0, 2000) : 0; turns > 0; turns--)
        continue;
}

/* Barriers and sums come in runs, so that rounds of each follow each other directly. */
static void *walk(void *argument)
{
    walker *me = argument;
    dice d = {(uint64_t)(here.rank * MOST_THREADS + me->thread)};
    for (int round = 1; round <= me->rounds; round++) {
        slv_collective *next = round / 8 % 2 ? me->barrier : me->sum;
        *me->value = term_of(here.rank, me->thread, round);
        dawdle(&d);
        ++*me->arrivals;
        slv_collective_start(next);
        dawdle(&d);
        slv_collective_wait(next);
        me->left_early += *me->arrivals < (long long)round * here.ranks * me->threads;
        me->wrong_sums += next == me->sum && *me->value != expected_sum(me->threads, round);
    }
    return NULL;
}

static void walk_together(cluster pretended, int threads, int rounds)
{
    MPI_Win window = MPI_WIN_NULL;
    atomic_llong *arrivals = NULL;
    MPI_Aint size = sizeof *arrivals;
    MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, here.comm, &arrivals, &window);
    *arrivals = 0;
    MPI_Win_shared_query(window, 0, &size, &(int){0}, &arrivals);

    slv_runtime *rt = start_on(pretended);
    double values[MOST_THREADS];
    slv_collective_desc desc = {.threads = threads > 1 ? threads : 0};
    slv_collective *barrier = slv_collective_create(rt, &desc);
    desc = (slv_collective_desc){SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM,
                                 .bytes = sizeof *values,   .send = values,
                                 .receive = values,         .threads = desc.threads};
    slv_collective *sum = slv_collective_create(rt, &desc);
    walker walkers[MOST_THREADS];
    pthread_t handles[MOST_THREADS];
    for (int n = threads - 1; n >= 0; n--) {
        walkers[n] = (walker){slv_collective_member(barrier, n),
                              slv_collective_member(sum, n),
                              &values[n],
                              arrivals,
                              n,
                              threads,
                              .rounds = rounds};
        if (n > 0)
            assert_int_equal(pthread_create(&handles[n], NULL, walk, &walkers[n]), 0);
        else
            walk(&walkers[n]);
    }
    for (int n = 0; n < threads; n++) {
        assert_true(n == 0 || pthread_join(handles[n], NULL) == 0);
        assert_int_equal(walkers[n].left_early, 0);
        assert_int_equal(walkers[n].wrong_sums, 0);
    }
    finish(rt);
    MPI_Win_free(&window);
}

static int rounds_or(int usual)
{
    return (int)setting("TREE_ROUNDS", usual);
}

static void nobody_leaves_early_and_any_shape_gives_the_same_bits(void)
{
    for (int n = 0; n < SLV_LENGTH(clusters); n++)
        walk_together(clusters[n], 1, rounds_or(here.ranks > 5 ? 40 : 200));
}

static void nobody_leaves_early_in_100000_rounds(void)
{
    walk_together((cluster){.flags = "--tree-shape machine --tree-radix 2"}, 1, 100000);
}

static void threads_take_part(void)
{
    for (int n = 0; n < SLV_LENGTH(clusters); n += here.ranks == 1 ? SLV_LENGTH(clusters) : 1)
        walk_together(clusters[n], MOST_THREADS + 1 - here.ranks, rounds_or(48));
}

/* Neither commutative nor associative, so any other order or pairing shows. */
static void braid(const void *context, void *into, const void *from, size_t bytes)
{
    for (size_t n = 0; n < bytes / sizeof(uint64_t); n++)
        ((uint64_t *)into)[n] =
            ((uint64_t *)into)[n] * *(const uint64_t *)context + 3 * ((const uint64_t *)from)[n];
}

static void reduce(slv_runtime *rt, slv_allreduce all)
{
    slv_arena arena = {0};
    all.in_turn = true;
    slv_agree(rt);
    slv_allreduce_open(rt, &arena, &all, (slv_channel){rt->comm, 0});
    slv_agree(rt);
    slv_allreduce_start(&all);
    while (!slv_allreduce_done(&all))
        sched_yield();
    slv_allreduce_close(&all);
    slv_arena_free(&arena);
}

static void a_payload_of_any_size_is_merged_in_one_order(void)
{
    static const uint64_t factor = 1000003;
    static uint64_t words[1 << 15]; /* more than the window holds */
    uint64_t first = 0;
    for (int n = 0; n < SLV_LENGTH(clusters); n++) {
        slv_runtime *rt = start_on(clusters[n]);
        for (int count = 8; count <= SLV_LENGTH(words); count *= 64) {
            for (int word = 0; word < count; word++)
                words[word] = (uint64_t)here.rank + 1;
            reduce(rt, (slv_allreduce){
                           (size_t)count * sizeof *words, {braid, &factor}, .values = words});
            first = first ? first : words[0];
            assert_true(words[0] == first && words[count - 1] == first);
        }
        assert_null(rt->network->claims);
        finish(rt);
    }
    uint64_t everywhere = first;
    MPI_Bcast(&everywhere, 1, MPI_UINT64_T, 0, here.comm);
    assert_true(first == everywhere);
}

static void check_reductions_and_nans(const char *flags)
{
    slv_fold folds[] = {{.reduction = SLV_REDUCE_SUM},
                        {.reduction = SLV_REDUCE_MIN},
                        {.reduction = SLV_REDUCE_MAX}};
    const slv_reduce_node reductions = {.folds = folds, .count = SLV_LENGTH(folds)};
    slv_runtime *rt = start(flags);
    for (int odd_one = 0; odd_one < here.ranks; odd_one++) {
        const bool odd = here.rank == odd_one;
        double values[] = {1 << here.rank, odd ? -7 : here.rank, odd ? 7 : -here.rank};
        const slv_allreduce all = {
            sizeof values, {slv_merge_reductions, &reductions}, .values = values};
        reduce(rt, all);
        assert_exactly(values[0], (1 << here.ranks) - 1);
        assert_exactly(values[1], -7);
        assert_exactly(values[2], 7);

        values[0] = values[1] = values[2] = odd ? (double)NAN : 1;
        reduce(rt, all);
        assert_true(isnan(values[0]) && isnan(values[1]) && isnan(values[2]));
    }
    finish(rt);
}

static void each_value_has_its_own_reduction_and_keeps_a_nan(void)
{
    check_reductions_and_nans("");
    check_reductions_and_nans("--tree-shape mpi");
}

static void the_tree_follows_the_machine(void)
{
    /* Ranks 0 to 3 are on processors 0, 5, 2 and 7, so the even ones share a package. */
    for (int follows = 0; follows < 2; follows++) {
        slv_runtime *rt = start_on((cluster){
            follows ? "--tree-shape machine" : "--tree-shape nodes", .topology = "pack:2 pu:4"});
        const slv_junction *above = rt->network->leaf->parent;
        assert_int_equal(above->children.count, follows ? 2 : 4);
        assert_int_equal(above->owner, follows ? here.rank % 2 : 0);
        finish(rt);
    }
}

static int64_t messages_of_a_barrier(cluster pretended)
{
    slv_runtime *rt = start_on(pretended);
    slv_collective *barrier = slv_collective_create(rt, &(slv_collective_desc){0});
    traffic.starts = 0;
    slv_collective_start(barrier);
    slv_collective_wait(barrier);
    int64_t starts = traffic.starts;
    MPI_Allreduce(MPI_IN_PLACE, &starts, 1, MPI_INT64_T, MPI_SUM, here.comm);
    finish(rt);
    return starts / 2;
}

/* With n leaders, of which t are just below the top, that is 2 (n - t) + t (t - 1). */
static void only_leaders_send_and_as_many_messages_as_the_model_says(void)
{
    assert_int_equal(messages_of_a_barrier((cluster){.flags = "--tree-shape machine"}), 0);
    assert_int_equal(messages_of_a_barrier((cluster){"--tree-shape nodes", .ranks_per_machine = 3}),
                     2 * 4 + 2);
    assert_int_equal(messages_of_a_barrier((cluster){.flags = "--tree-shape flat"}), 2 * 12 + 12);
    assert_int_equal(messages_of_a_barrier((cluster){.flags = "--tree-shape doubling"}), 16 * 4);
}

/* It hangs if a rank that has arrived must do more for the others to leave. */
static void on_one_machine_a_rank_that_has_arrived_holds_nobody_up(void)
{
    slv_runtime *rt = start("--tree-shape machine --tree-radix 2");
    slv_collective *barrier = slv_collective_create(rt, &(slv_collective_desc){0});
    slv_collective_start(barrier);
    if (here.rank + 1 < here.ranks)
        MPI_Recv(NULL, 0, MPI_BYTE, here.rank + 1, 0, here.comm, MPI_STATUS_IGNORE);
    assert_int_equal(slv_collective_wait(barrier), SLV_OK);
    if (here.rank > 0)
        MPI_Send(NULL, 0, MPI_BYTE, here.rank - 1, 0, here.comm);
    finish(rt);
}

static slv_graph *three_reductions(slv_runtime *rt, slv_scalar *scalars[3])
{
    slv_var *u = VARIABLE(GRID(rt, {32, 32, 32}, .patch = {4, 4, 4}), "u");
    give_numbers(u);
    scalars[0] = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM);
    scalars[1] = SCALAR(rt, "least", .reduction = SLV_REDUCE_MIN);
    scalars[2] = SCALAR(rt, "most", .reduction = SLV_REDUCE_MAX);
    slv_graph *graph = slv_graph_create(rt, "survey");
    for (int twice = 0; twice < 2; twice++)
        ADD(graph, .kernel = &add_up, .uses = {slv_reads_old(u, 0), slv_reduces(scalars[0])});
    ADD(graph, .kernel = &find_extremes,
        .uses = {slv_reads_old(u, 0), slv_reduces(scalars[1]), slv_reduces(scalars[2])});
    return graph;
}

static void reductions_that_are_ready_together_share_a_message(void)
{
    slv_runtime *rt = start("--tree-shape flat");
    slv_scalar *scalars[3];
    slv_graph *graph = three_reductions(rt, scalars);
    traffic = (traffic_counts){0};
    RUN(graph, .max_steps = 5);
    assert_int_equal(traffic.sends_opened, 1);
    assert_int_equal(traffic.starts, 5 * 2);
    assert_exactly(slv_scalar_get(scalars[0]), 32 * 32 * 32 * 31.0 * 1001001);
    assert_exactly(slv_scalar_get(scalars[1]), 0);
    assert_exactly(slv_scalar_get(scalars[2]), 31 * 1001001);
    finish(rt);
}

static void the_fastest_candidate_on_the_slowest_rank_carries_a_step(void)
{
    static const struct {
        double seconds[2][SLV_CANDIDATES]; /* on each rank */
        int starts;
        int all_reduces;
    } races[] = {{{{2, 3, 4}, {2, 1, 1}}, 0, 0},
                 {{{1, 2, 3}, {4, 2, 1}}, 2, 0},
                 {{{1, 3, 2}, {3, 1, 2}}, 0, 1},
                 {{{1, 1, 1}, {1, 1, 1}}, 0, 0}};
    for (int n = 0; n < SLV_LENGTH(races); n++) {
        slv_runtime *rt = start("--tree-shape machine");
        slv_tune_network(rt);
        slv_keep_fastest(rt, races[n].seconds[here.rank]);
        slv_scalar *scalars[3];
        slv_graph *graph = three_reductions(rt, scalars);
        traffic = (traffic_counts){0};
        RUN(graph, .max_steps = 5);
        assert_int_equal(traffic.starts, 5 * races[n].starts);
        assert_int_equal(traffic.all_reduces, 5 * races[n].all_reduces);
        assert_exactly(slv_scalar_get(scalars[0]), 32 * 32 * 32 * 31.0 * 1001001);
        finish(rt);
    }
}

/* Nothing else orders these two sums, and a rank with no patch has them both ready at once. */
static void reductions_that_mpi_carries_start_in_one_order(void)
{
    slv_runtime *rt = start("--tree-shape mpi --threads 2");
    slv_graph *graph = slv_graph_create(rt, "two sums");
    slv_scalar *sums[2];
    for (int n = 0; n < 2; n++) {
        slv_grid *grid = GRID(rt, {n ? 4 : 900}, .patches = {n ? 2 : 1});
        slv_var *u = VARIABLE(grid, "u");
        give_numbers(u);
        sums[n] = SCALAR(rt, n ? "short" : "long", .reduction = SLV_REDUCE_SUM);
        ADD(graph, .kernel = &add_up, .uses = {slv_reads_old(u, 0), slv_reduces(sums[n])});
        ADD(graph, .kernel = &set_to_scalar,
            .uses = {slv_computes(VARIABLE(grid, "copy")), slv_reads_scalar(sums[n])});
    }
    traffic = (traffic_counts){0};
    RUN(graph, .max_steps = 20);
    assert_int_equal(traffic.all_reduces, 20 * 3);
    assert_exactly(slv_scalar_get(sums[0]), 900 * 899 / 2.0);
    assert_exactly(slv_scalar_get(sums[1]), 6);
    const slv_node *before = NULL;
    SLV_FOR_EACH (node, graph->program->plans.items[0]->nodes) {
        if ((*node)->kind != &slv_reduce_node_kind)
            continue;
        bool follows = !before;
        for (int n = 0; before && n < before->successors.count; n++)
            follows = follows || before->successors.items[n] == *node;
        assert_true(follows);
        before = *node;
    }
    finish(rt);
}

/* The host is left one value for each reduction, and no partial result is copied to it. */
static void partial_results_are_combined_on_the_gpu(void)
{
    slv_runtime *rt = start("");
    slv_scalar *scalars[3];
    slv_graph *graph = three_reductions(rt, scalars);
    spy.counts.transfers = 0;
    slv_run_once(graph);
    assert_int_equal(spy.counts.transfers, 0);
    const slv_plan *plan = graph->program->plans.items[0];
    const slv_reduce_node *closing = SLV_NODE_AS(slv_reduce_node, plan->closing);
    assert_int_equal(closing->count, 3);
    for (int n = 0; n < 3; n++)
        assert_int_equal(closing->folds[n].count, 1);
    const slv_nodes on_gpu = plan->segments.items[plan->segments.count - 1]->nodes;
    const slv_fold_node *last = SLV_NODE_AS(slv_fold_node, on_gpu.items[on_gpu.count - 1]);
    assert_true(last && last->folds.count == 3 && last->folds.folds[0].count > 1);
    assert_exactly(slv_scalar_get(scalars[0]), 32 * 32 * 32 * 31.0 * 1001001);
    finish(rt);
}

SUITE(tree) = {
    TEST(nobody_leaves_early_and_any_shape_gives_the_same_bits, 3, CPU),
    TEST(nobody_leaves_early_and_any_shape_gives_the_same_bits, 5, CPU),
    TEST(nobody_leaves_early_in_100000_rounds, 2, CPU),
    TEST(nobody_leaves_early_in_100000_rounds, 3, CPU),
    TEST(threads_take_part, 1, CPU),
    TEST(threads_take_part, 3, CPU),
    TEST(a_payload_of_any_size_is_merged_in_one_order, 5, CPU),
    TEST(each_value_has_its_own_reduction_and_keeps_a_nan, 1, CPU),
    TEST(each_value_has_its_own_reduction_and_keeps_a_nan, 2, CPU),
    TEST(each_value_has_its_own_reduction_and_keeps_a_nan, 5, CPU),
    TEST(the_tree_follows_the_machine, 4, CPU),
    TEST(on_one_machine_a_rank_that_has_arrived_holds_nobody_up, 5, CPU),
    TEST(reductions_that_are_ready_together_share_a_message, 2, BOTH),
    TEST(the_fastest_candidate_on_the_slowest_rank_carries_a_step, 2, CPU),
    TEST(reductions_that_mpi_carries_start_in_one_order, 3, BOTH),
    TEST(partial_results_are_combined_on_the_gpu, 2, GPU),
    {0},
};

SUITE(wide_tree) = {
    TEST(nobody_leaves_early_and_any_shape_gives_the_same_bits, 11, CPU),
    TEST(nobody_leaves_early_and_any_shape_gives_the_same_bits, 16, CPU),
    TEST(a_payload_of_any_size_is_merged_in_one_order, 13, CPU),
    TEST(only_leaders_send_and_as_many_messages_as_the_model_says, 16, CPU),
    {0},
};

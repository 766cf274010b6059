/* Collectives as tasks of a graph. */
#include "datawarehouse/field.h"
#include "runtime/collectives/patterns.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"

#define SHIP(graph, from, to, ...) \
    slv_graph_add_collective(graph, &(slv_collective_desc){__VA_ARGS__}, from, to)

enum {
    BLOCK = 6,
    MOST_RANKS = 3
};

/* Row r is rank r's. */
static slv_grid *rows_of(slv_runtime *rt, int length)
{
    return GRID(rt, {length, here.ranks}, .patches = {1, here.ranks});
}

static double expected_at(slv_collective_kind kind, int root, int i, int rank)
{
    const int source = i / BLOCK;
    switch (kind) {
    case SLV_COLLECTIVE_BROADCAST:
        return i + NUMBER_BASE * root;
    case SLV_COLLECTIVE_GATHER:
        return rank == root ? i % BLOCK + NUMBER_BASE * source : 0;
    case SLV_COLLECTIVE_SCATTER:
        return rank * BLOCK + i + NUMBER_BASE * root;
    case SLV_COLLECTIVE_ALL_GATHER:
        return i % BLOCK + NUMBER_BASE * source;
    case SLV_COLLECTIVE_ALL_TO_ALL:
        return rank * BLOCK + i % BLOCK + NUMBER_BASE * source;
    default:
        return i + NUMBER_BASE * (here.ranks - 1);
    }
}

static void check_kind(slv_runtime *rt, slv_collective_kind kind, bool fills_on_cpu)
{
    const int root = here.ranks - 1;
    const slv_collective_desc desc = {
        kind, root, .reduction = kind == SLV_COLLECTIVE_ALL_REDUCE ? SLV_REDUCE_MAX : 0};
    const slv_block_counts blocks = slv_blocks_of(&desc, root, here.ranks);
    const int length = BLOCK * blocks.received;
    slv_var *sent = VARIABLE(rows_of(rt, BLOCK * blocks.sent), "sent", .temporary = true);
    slv_grid *grid = rows_of(rt, length);
    slv_var *received = VARIABLE(grid, "received", .temporary = true);
    slv_var *result = VARIABLE(grid, "result");

    /* Added backwards, so that only their uses order them. */
    slv_graph *graph = slv_graph_create(rt, "ship");
    ADD(graph, .kernel = &add_one, .uses = {slv_reads_new(received, 0), slv_computes(result)});
    slv_graph_add_collective(graph, &desc, slv_reads_new(sent, 0), slv_computes(received));
    ADD(graph, .kernel = &number_points, .cpu_only = fills_on_cpu, .uses = {slv_computes(sent)});
    RUN(graph, .max_steps = 3);
    assert_true(!rt->links || rt->options.check || graph->program->loop->resident == !fills_on_cpu);

    double values[BLOCK * MOST_RANKS * MOST_RANKS];
    slv_var_read(result, slv_var_box(result), values);
    assert_fine(rt);
    for (int n = 0; n < length * here.ranks; n++)
        assert_exactly(values[n], expected_at(kind, root, n % length, n / length) + 1);
}

static void every_kind_is_ordered_by_its_uses(void)
{
    slv_runtime *rt = start("--threads 2");
    for (slv_collective_kind kind = SLV_COLLECTIVE_BROADCAST; kind <= SLV_COLLECTIVE_ALL_REDUCE;
         kind++)
        check_kind(rt, kind, false);
    check_kind(rt, SLV_COLLECTIVE_ALL_TO_ALL, true);
    finish(rt);
}

static void a_collective_is_checked_profiled_and_drawn(void)
{
    slv_runtime *rt = start("--check --profile --graph /dev/null");
    check_kind(rt, SLV_COLLECTIVE_ALL_GATHER, false);
    if (here.rank == 0)
        assert_contains(rt->graphs->drawing, "all-gather sent to received");
    assert_int_equal(count_in(finish_capturing(rt, stdout, 0), "wall time"), here.rank == 0);
}

static void protection_has_nothing_to_say_of_a_collective(void)
{
    slv_runtime *rt = start("--threads 2 --protect full");
    begin_capture(stderr);
    check_kind(rt, SLV_COLLECTIVE_SCATTER, false);
    assert_string_equal(end_capture(), "");
    finish(rt);
}

static uint64_t transpose_until(int steps, const char *flag, const char *folder)
{
    slv_runtime *rt = start_formatted("--checkpoint-every 3 %s %s", flag, folder);
    slv_grid *grid = rows_of(rt, BLOCK);
    slv_var *u = VARIABLE(grid, "u");
    slv_graph *init = slv_graph_create(rt, "init");
    ADD(init, .kernel = &number_points, .uses = {slv_computes(u)});
    slv_graph *step = slv_graph_create(rt, "step");
    SHIP(step, slv_reads_old(u, 0), slv_computes(u), .kind = SLV_COLLECTIVE_ALL_TO_ALL);
    assert_int_equal(RUN(step, .init = init, .max_steps = steps).first_step, steps > 3 ? 3 : 0);
    const uint64_t checksum = measure(u).checksum;
    give_numbers(u);
    const uint64_t change = checksum - measure(u).checksum;
    finish(rt);
    return change;
}

/* An even number of all-to-alls changes nothing. */
static void a_run_with_a_collective_restarts(void)
{
    const char *folder = make_folder("collective_tasks");
    assert_true(transpose_until(3, "--output", folder) != 0);
    assert_true(transpose_until(4, "--restart", folder) == 0);
    remove_folder(folder);
}

/* Each rank has a slab of a 3-D field, and each pass leaves all slabs with their sum. */
static void a_field_is_reduced_in_place_in_a_loop_and_read_with_ghosts(void)
{
    slv_runtime *rt = start("--threads 2");
    slv_grid *grid =
        GRID(rt, {16, 16, 16 * here.ranks}, .patch = {16, 16, 4}, .periodic = {true, true, true});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *other = VARIABLE(grid, "other");
    slv_var *mean = VARIABLE(grid, "mean");
    give_numbers(u);
    give_numbers(other);
    const double before = measure(u).sum;
    grid->wishes.cpu_part = here.device == HYBRID ? 0.5 : 0;

    slv_graph *inner = slv_graph_create(rt, "inner");
    SHIP(inner, slv_reads_new(u, 0), slv_modifies(u), SLV_COLLECTIVE_ALL_REDUCE,
         .reduction = SLV_REDUCE_SUM);
    /* The first exchange must not take the ghosts of u along before that is unpacked. */
    ADD(inner, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(other, 1)), slv_computes(other)});
    ADD(inner, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_new(u, 1)), slv_computes(mean)});
    slv_graph *outer = slv_graph_create(rt, "outer");
    REPEAT(outer, inner, .max_passes = 3);
    slv_run_once(outer);
    const double expected = before * here.ranks * here.ranks * here.ranks;
    assert_exactly(measure(u).sum, expected);
    assert_true(fabs(measure(mean).sum / expected - 1) < 1e-12);
    finish(rt);
}

static slv_status name_the_patch(const slv_patch *patch)
{
    for (int c = 0; c < 2; c++)
        SLV_COMPONENT(int, patch->views[0], patch->index[0], 0, 0, c) = 10 * patch->index[0] + c;
    return SLV_OK;
}

static void values_of_patches_are_gathered_on_a_grid_that_one_rank_holds(void)
{
    slv_runtime *rt = start("");
    slv_var *of_patch =
        VARIABLE(GRID(rt, {32}, .patches = {4}), "of patch", SLV_PER_PATCH, SLV_INT, 2);
    slv_var *all = VARIABLE(GRID(rt, .cells = {8}), "all", .type = SLV_INT);
    slv_graph *graph = slv_graph_create(rt, "gather");
    ADD(graph, .function = name_the_patch, .uses = {slv_computes(of_patch)});
    SHIP(graph, slv_reads_new(of_patch, 0), slv_computes(all), .kind = SLV_COLLECTIVE_GATHER);
    slv_run_once(graph);
    int values[8];
    slv_var_read(all, slv_var_box(all), values);
    assert_memory_equal(values, ((int[]){0, 10, 1, 11, 20, 30, 21, 31}), sizeof values);
    finish(rt);
}

/* With one thread, patch functions run where MPI may be called. */
static slv_status hold_back(const slv_patch *patch)
{
    (void)patch;
    if (here.rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, here.comm, MPI_STATUS_IGNORE);
    return SLV_OK;
}

static slv_status let_go(const slv_patch *patch)
{
    *(bool *)patch->user = true;
    if (here.rank == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, here.comm);
    return SLV_OK;
}

/* It hangs if a later task that has no need of the collective waits for it all the same. */
static void other_tasks_run_meanwhile(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = rows_of(rt, BLOCK);
    slv_var *sent = VARIABLE(grid, "sent");
    bool ran = false;
    slv_graph *graph = slv_graph_create(rt, "overlap");
    ADD(graph, .function = hold_back, .uses = {slv_computes(sent)});
    SHIP(graph, slv_reads_new(sent, 0), slv_computes(VARIABLE(grid, "received")),
         .kind = SLV_COLLECTIVE_ALL_TO_ALL);
    ADD(graph, .function = let_go, .gpu_function = let_go, .user = &ran,
        .uses = {slv_computes(VARIABLE(grid, "other"))});
    slv_run_once(graph);
    assert_true(ran);
    finish(rt);
}

static slv_status fail_on_rank_1(const slv_patch *patch)
{
    return here.rank == 1 ? slv_patch_fail(patch, "on purpose") : SLV_OK;
}

static void a_failed_rank_still_takes_part(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = rows_of(rt, BLOCK);
    slv_var *sent = VARIABLE(grid, "sent");
    slv_graph *graph = slv_graph_create(rt, "doomed");
    ADD(graph, .function = fail_on_rank_1, .uses = {slv_computes(sent)});
    SHIP(graph, slv_reads_new(sent, 0), slv_computes(VARIABLE(grid, "received")),
         SLV_COLLECTIVE_BROADCAST, .root = 1);
    RUN(graph, .max_steps = 10);
    assert_failure(rt, SLV_TASK_FAILED, "rank 1", "on purpose");
    finish(rt);
}

static void variables_that_do_not_fit_are_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = rows_of(rt, BLOCK);
    slv_var *a = VARIABLE(grid, "a");
    slv_var *b = VARIABLE(grid, "b");
    give_numbers(a);
    const slv_use read = slv_reads_old(a, 0);
    const slv_collective_kind gather = SLV_COLLECTIVE_GATHER;
    slv_graph *graph = slv_graph_create(rt, "wrong");
    SHIP(graph, read, slv_computes(b), .kind = SLV_COLLECTIVE_BARRIER);
    assert_failure(rt, SLV_BAD_INPUT, "a barrier is no task");
    SHIP(graph, read, slv_computes(b), gather, .bytes = 8);
    assert_failure(rt, SLV_BAD_INPUT, "the variables are the buffers");
    SHIP(graph, slv_reads_old(a, 1), slv_computes(b), .kind = gather);
    assert_failure(rt, SLV_BAD_INPUT, "without ghosts");
    SHIP(graph, slv_computes(b), read, .kind = gather);
    assert_failure(rt, SLV_BAD_INPUT, "must read a variable");
    SHIP(graph, read, slv_computes(NULL), .kind = gather);
    assert_failure(rt, SLV_BAD_INPUT, "NULL variable");
    SHIP(graph, read, slv_computes(VARIABLE(grid, "c", .type = SLV_INT)), .kind = gather);
    assert_failure(rt, SLV_BAD_INPUT, "\"a\" is of type double, but \"c\" of type int");
    SHIP(graph, read, slv_computes(b), .kind = gather);
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "gather a to b", "rank 0 holds 6 values of \"b\"", "for 12");

    graph = slv_graph_create(rt, "unlike");
    SHIP(graph, read, slv_computes(b), SLV_COLLECTIVE_BROADCAST, .root = here.rank);
    slv_run_once(graph);
    assert_failure(rt, SLV_BAD_INPUT, "not declared alike");
    finish(rt);
}

static slv_status take_first_child(const slv_patch *patch)
{
    SLV_FOR_BOX (patch->box, i, j, k)
        SLV_ELEMENT(double, patch->views[1], i, j, k) =
            SLV_ELEMENT(double, patch->views[0], 2 * i, j, k);
    return SLV_OK;
}

static void a_reader_on_a_coarser_grid_waits_for_it(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = rows_of(rt, BLOCK);
    slv_var *sent = VARIABLE(grid, "sent");
    slv_var *received = VARIABLE(grid, "received");
    slv_var *coarse = VARIABLE(slv_grid_create_coarser(grid, (int[3]){2}), "coarse");
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &set_to_scalar,
        .uses = {slv_computes(sent), slv_reads_scalar(slv_time(rt))});
    SHIP(step, slv_reads_new(sent, 0), slv_computes(received), .kind = SLV_COLLECTIVE_BROADCAST);
    ADD(step, .function = take_first_child,
        .uses = {slv_reads_new(received, 0), slv_computes(coarse)});
    RUN(step, .max_steps = 4, .dt.value = 1);
    assert_exactly(measure(coarse).min, 3);
    finish(rt);
}

SUITE(collective_tasks) = {
    TEST(every_kind_is_ordered_by_its_uses, 1, BOTH | NCCL),
    TEST(every_kind_is_ordered_by_its_uses, 3, CPU | EVERY_GPU | NCCL),
    TEST(a_collective_is_checked_profiled_and_drawn, 2, BOTH | NCCL),
    TEST(protection_has_nothing_to_say_of_a_collective, 2, BOTH | NCCL),
    TEST(a_run_with_a_collective_restarts, 2, CPU),
    TEST(a_field_is_reduced_in_place_in_a_loop_and_read_with_ghosts, 2, EVERY_DEVICE | NCCL),
    TEST(values_of_patches_are_gathered_on_a_grid_that_one_rank_holds, 2, BOTH),
    TEST(a_reader_on_a_coarser_grid_waits_for_it, 2, BOTH),
    TEST(other_tasks_run_meanwhile, 2, CPU | EVERY_GPU),
    TEST(a_failed_rank_still_takes_part, 3, BOTH),
    TEST(variables_that_do_not_fit_are_refused, 2, CPU),
    {0},
};

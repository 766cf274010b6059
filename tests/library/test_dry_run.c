/* --dry-run, against what the same ranks then really do. */
#include "datawarehouse/refinement/hierarchy.h"
#include "scheduler/run/demand.h"
#include "scheduler/run/prepare.h"
#include "support/capture.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/traffic.h"

#include <stdlib.h>
#include <string.h>

static slv_runtime *start_dry(int ranks, int rank, const char *flags)
{
    MPI_Comm all = here.comm;
    here.comm = MPI_COMM_SELF;
    slv_runtime *rt = start_formatted("--dry-run %d --dry-rank %d %s", ranks, rank, flags);
    here.comm = all;
    return rt;
}

/* Of the last graph in the report. */
static double figure(const char *report, const char *key)
{
    const char *line = report;
    for (const char *next = report; (next = strstr(next, "\ndry-run:")); next++)
        line = next;
    assert_contains(line, key);
    return strtod(strstr(line, key) + strlen(key), NULL);
}

/* Returns the report, even if the job is too large for --skew-steps. */
static const char *rehearse_heat(int ranks, int rank, const slv_grid_desc *grid, const char *flags)
{
    begin_capture(stdout);
    const heat h = make_heat(lenient(start_dry(ranks, rank, flags)), grid, 2);
    const slv_status status = slv_run(h.step, &(slv_run_desc){.max_steps = 9}, NULL);
    const char *report = end_capture();
    assert_int_equal(status, SLV_ANSWERED);
    for (const slv_graph *graph = h.rt->graphs; graph; graph = graph->next)
        SLV_FOR_EACH (each, graph->program->reservations)
            assert_true(!each->array->memory[SLV_HOST].data && !each->array->memory[SLV_GPU].data);
    assert_int_equal(h.rt->pool.bytes[SLV_HOST] + h.rt->pool.bytes[SLV_GPU], 0);
    assert_int_equal(slv_finish(h.rt), 0);
    return report;
}

/* The variable's own array is in both graphs' lists. */
static double bytes_allocated(const heat *h, slv_space space)
{
    double bytes = (double)h->rt->pool.bytes[space];
    for (const slv_graph *graph = h->rt->graphs; graph; graph = graph->next)
        SLV_FOR_EACH (each, graph->program->reservations)
            if (each->array->memory[space].data && (each->owned || graph == h->step))
                bytes += (double)each->array->bytes;
    return bytes;
}

static void a_dry_run_foretells_the_real_one(void)
{
    const slv_grid_desc grid = {{21, 14, 17}, .patch = {4, 5, 3}, .periodic = {false, true}};
    const char *report = rehearse_heat(here.ranks, here.rank, &grid, "--max-message-bytes 999");

    const heat h = make_heat(start("--max-message-bytes 999 --tree-shape machine"), &grid, 2);
    traffic = (traffic_counts){0};
    RUN(h.step, .max_steps = 1);
    assert_true(traffic.sends_opened > 0);
    assert_exactly(figure(report, " sends="), traffic.sends_opened);
    assert_exactly(figure(report, " sent_bytes="), (double)traffic.bytes_opened);
    assert_exactly(figure(report, " neighbours="), __builtin_popcountll(traffic.receivers));
    assert_exactly(figure(report, " host_bytes=") - figure(report, " plan_bytes="),
                   bytes_allocated(&h, SLV_HOST));
    assert_exactly(figure(report, " gpu_bytes="), bytes_allocated(&h, SLV_GPU));
    double cells = figure(report, " cells=");
    MPI_Allreduce(MPI_IN_PLACE, &cells, 1, MPI_DOUBLE, MPI_SUM, here.comm);
    assert_exactly(cells, 21 * 14 * 17);
    finish(h.rt);
}

static void a_ranks_plan_does_not_grow_with_the_job(void)
{
    static const int ranks[] = {64, 131072};
    static const slv_grid_desc grids[] = {{{256, 256, 256}, .patch = {16, 16, 16}},
                                          {{4096, 4096, 2048}, .patch = {16, 16, 16}}};
    double memory[2];
    double plans[2];
    for (int n = 0; n < 2; n++) {
        const int middle = (int)figure(rehearse_heat(ranks[n], 0, &grids[n], ""), "middle_rank=");
        const char *report = rehearse_heat(ranks[n], middle, &grids[n], "");
        assert_exactly(figure(report, " patches="), 64);
        assert_true(figure(report, " neighbours=") >= 5 + n);
        memory[n] = figure(report, " host_bytes=");
        plans[n] = figure(report, " plan_bytes=");
    }
    assert_true(memory[1] <= 2 * memory[0] && plans[1] <= 2 * plans[0]);
}

/* Whether skewing would pay depends on the caches, so it is also forced. */
static void a_job_too_large_for_this_machine_is_sized(void)
{
    static const char *const flags[] = {"", "--skew-steps 4", "--skew-steps 4 --skew-tile 256,8,1"};
    const slv_grid_desc grid = {.cells = {20000, 20000, 20000}};
    for (int n = 0; n < SLV_LENGTH(flags); n++) {
        const char *report = rehearse_heat(2, 1, &grid, flags[n]);
        assert_true(figure(report, " host_bytes=") > 2 * 8 * 4e12);
        assert_true(figure(report, " plan_bytes=") < 1e8);
        assert_contains(report, "TiB");
    }
}

static void a_dry_run_ends_where_values_would_matter(void)
{
    const slv_grid_desc grid = {{8, 8, 8}, .patch = {2, 2, 2}};
    begin_capture(stdout);
    heat h = make_heat(start_dry(7, 5, ""), &grid, 1);
    slv_collective *barrier = slv_collective_create(h.rt, &(slv_collective_desc){0});
    slv_collective_start(barrier);
    const slv_status early[] = {slv_collective_wait(barrier), slv_var_load(h.u, "absent.h5", NULL),
                                slv_run_once(h.step)};
    const slv_status again = slv_run_once(h.step);
    assert_int_equal(count_in(end_capture(), "Graph \"step\" on rank 5 of 7"), 1);
    assert_true(!early[0] && !early[1] && !early[2] && again == SLV_ANSWERED);
    assert_true(slv_runtime_describe(h.rt).rehearsal);
    assert_int_equal(slv_finish(h.rt), 0);

    begin_capture(stdout);
    h = make_heat(start_dry(7, 5, ""), &grid, 1);
    end_capture();
    begin_capture(stderr);
    const slv_status looked = slv_var_measure(h.u, &(slv_var_stats){0});
    assert_contains(end_capture(), "--dry-run ends where the program looks at \"u\"");
    assert_int_equal(looked, SLV_ANSWERED);
    assert_int_equal(slv_finish(h.rt), 0);
}

static void mistakes_are_still_told(void)
{
    assert_start_fails(start("--dry-run 8"), SLV_BAD_INPUT, "takes one process, not 2");
    assert_start_fails(start_dry(8, 8, ""), SLV_BAD_INPUT, "--dry-rank 8 needs");

    slv_runtime *rt = start_dry(8, 3, "");
    slv_graph *graph = slv_graph_create(rt, "step");
    slv_var *u = VARIABLE(GRID(rt, .cells = {64}), "u");
    ADD(graph, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(u)});
    assert_int_equal(slv_run_once(graph), SLV_BAD_INPUT);
    assert_contains(finish_capturing(rt, stderr, 1), "no graph that has run computes it");
}

static void a_rank_works_out_only_the_blocks_near_its_own(void)
{
    static const slv_grid_desc cube = {.cells = {256, 256, 256}};
    const slv_refined_region half = {1, .upper = {0.5, 1, 1}};
    begin_capture(stdout);
    const heat h = make_heat(start_dry(2048, 1000, ""), &cube, 1);
    end_capture();
    slv_grid_adapt(h.grid, &(slv_adapt_desc){2, .regions = &half, .region_count = 1});
    assert_int_equal(slv_program_compile(h.step), SLV_OK);
    const slv_layout *layout = slv_finer_layout(h.grid);
    const size_t planned = slv_arena_bytes(&layout->arena);
    assert_int_equal(slv_grid_describe_level(h.grid, 1).block_count, 2048);
    assert_true(planned < slv_arena_bytes(&layout->arena) / 4);
    assert_int_equal(slv_finish(h.rt), 0);
}

static void a_dry_run_deals_out_fixed_levels(void)
{
    static const slv_grid_desc square = {.cells = {64, 64}};
    const slv_refined_region half = {1, .upper = {0.5, 1}};
    begin_capture(stdout);
    const heat h = make_heat(start_dry(8, 3, ""), &square, 1);
    slv_grid_adapt(h.grid, &(slv_adapt_desc){2, .regions = &half, .region_count = 1});
    const slv_status status = slv_run(h.step, &(slv_run_desc){.max_steps = 9}, NULL);
    const char *report = end_capture();
    assert_int_equal(status, SLV_ANSWERED);
    assert_exactly(strtod(strstr(report, "level 1: ") + strlen("level 1: "), NULL), 64 * 128 / 8.0);
    assert_null(h.u->finer->field.arrays[0].memory[SLV_HOST].data);
    assert_int_equal(slv_finish(h.rt), 0);
}

static heat heat_on_levels(slv_runtime *rt)
{
    static const slv_refined_region middle = {2, {0.3, 0.2}, {0.6, 0.9}};
    const heat h = make_heat(rt, &(slv_grid_desc){{24, 20}, .patch = {4, 5}}, 1);
    ADAPT(h.grid, 3, .patch = 4, .regions = &middle, .region_count = 1);
    return h;
}

/* Each message is started by its sender and by its receiver. */
static void a_dry_run_counts_the_messages_of_all_substeps(void)
{
    const slv_run_desc run = {.max_steps = 1, .dt.value = 1};
    begin_capture(stdout);
    heat h = heat_on_levels(start_dry(here.ranks, here.rank, ""));
    const slv_status status = slv_run(h.step, &run, NULL);
    const char *report = end_capture();
    assert_int_equal(status, SLV_ANSWERED);
    assert_int_equal(slv_finish(h.rt), 0);

    h = heat_on_levels(start("--tree-shape mpi"));
    slv_run(h.step, &run, NULL);
    traffic = (traffic_counts){0};
    slv_run(h.step, &run, NULL);
    double counts[] = {figure(report, " sends="), (double)traffic.starts};
    MPI_Allreduce(MPI_IN_PLACE, counts, 2, MPI_DOUBLE, MPI_SUM, here.comm);
    assert_true(counts[0] > 0);
    assert_exactly(2 * counts[0], counts[1]);
    finish(h.rt);
}

SUITE(dry_run) = {
    TEST(a_dry_run_foretells_the_real_one, 3, CPU | EVERY_GPU),
    TEST(a_ranks_plan_does_not_grow_with_the_job, 1, CPU),
    TEST(a_job_too_large_for_this_machine_is_sized, 1, CPU),
    TEST(a_dry_run_ends_where_values_would_matter, 1, CPU),
    TEST(mistakes_are_still_told, 2, CPU),
    TEST(a_rank_works_out_only_the_blocks_near_its_own, 1, CPU),
    TEST(a_dry_run_deals_out_fixed_levels, 1, CPU),
    TEST(a_dry_run_counts_the_messages_of_all_substeps, 3, BOTH),
    {0},
};

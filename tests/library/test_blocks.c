/* The program reads and writes a variable's own memory, and the runtime notices. */
#include "support/harness.h"
#include "support/models.h"

#include <selvedge/blocks.h>

enum {
    MOST_BLOCKS = 64
};

typedef double formula(const slv_block_view *block, int i, int j, int k);

static void store(slv_runtime *rt, bool on_gpu, double *to, const double *from, int count)
{
    if (!on_gpu) {
        memcpy(to, from, (size_t)count * sizeof *from);
        return;
    }
    slv_memory pinned = slv_memory_allocate(rt, SLV_HOST, (size_t)count * sizeof *from, 0);
    memcpy(pinned.data, from, (size_t)count * sizeof *from);
    rt->device->calls->copy_bytes(rt->device, 0, to, pinned.data, (size_t)count * sizeof *from);
    rt->device->calls->wait(rt->device);
    slv_memory_free(rt, SLV_HOST, &pinned);
}

static void write_blocks(slv_runtime *rt, slv_var *var, bool on_gpu, formula *values)
{
    slv_block_view blocks[MOST_BLOCKS];
    const int count = slv_var_blocks(var, &(slv_blocks_desc){true, on_gpu}, blocks, MOST_BLOCKS);
    assert_in_range(count, 0, MOST_BLOCKS);
    for (const slv_block_view *block = blocks; block < blocks + count; block++) {
        slv_box rows = block->box;
        rows.hi[0] = rows.lo[0] + 1;
        SLV_FOR_BOX (rows, first, j, k) {
            double row[64];
            for (int i = first; i < block->box.hi[0]; i++)
                row[i - first] = values(block, i, j, k);
            store(rt, on_gpu, &SLV_ELEMENT(double, block->view, first, j, k), row,
                  block->box.hi[0] - first);
        }
    }
}

static double numbers(const slv_block_view *block, int i, int j, int k)
{
    (void)block;
    return i + NUMBER_BASE * (j + NUMBER_BASE * (double)k);
}

static double level_and_one(const slv_block_view *block, int i, int j, int k)
{
    (void)i, (void)j, (void)k;
    return block->level + 1;
}

static void blocks_hold_each_point_once(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{12, 8, 6}, .patch = {4, 4, 2}}, 1);
    RUN(h.step, .max_steps = 3);
    slv_block_view blocks[MOST_BLOCKS];
    const int count = slv_var_blocks(h.u, &(slv_blocks_desc){0}, blocks, MOST_BLOCKS);
    assert_int_equal(slv_var_blocks(h.u, &(slv_blocks_desc){0}, NULL, 0), count);
    double own[6][8][12] = {0};
    for (int n = 0; n < count; n++)
        SLV_FOR_BOX (blocks[n].box, i, j, k)
            own[k][j][i] += SLV_ELEMENT(double, blocks[n].view, i, j, k);
    MPI_Allreduce(MPI_IN_PLACE, own, 6 * 8 * 12, MPI_DOUBLE, MPI_SUM, here.comm);
    double all[6][8][12];
    slv_var_read(h.u, slv_var_box(h.u), all);
    assert_memory_equal(own, all, sizeof all);
    finish(h.rt);
}

typedef struct rewriting {
    slv_runtime *rt;
    slv_var *var;
    slv_graph *graph; /* that does the same, or NULL */
    bool on_gpu;
} rewriting;

static slv_status rewrite(const slv_run_result *so_far, void *user)
{
    (void)so_far;
    const rewriting *it = user;
    if (it->graph)
        return slv_run_once(it->graph);
    write_blocks(it->rt, it->var, it->on_gpu, numbers);
    return SLV_OK;
}

/* The ghosts of `source` are filled only before the first pass, and the rim of `u` is carried to
 * its second slot only then. */
static uint64_t run_with_rewrites(bool of_source, bool by_graph, bool on_gpu)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, {12, 8, 6}, .patch = {4, 4, 2}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *source = VARIABLE(grid, "source");
    slv_var *mean = VARIABLE(grid, "mean", .temporary = true);
    WALL(source, SLV_EVERY_WALL, SLV_NEUMANN);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(source, 1)), slv_computes(mean)});
    ADD(step, .kernel = &relax_with_source, .region = slv_interior(1),
        .uses = {slv_reads_old(u, 1), slv_reads_new(mean, 0), slv_computes(u),
                 slv_reduces(SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX))});
    write_blocks(rt, u, on_gpu, level_and_one);
    write_blocks(rt, source, on_gpu, level_and_one);

    rewriting it = {rt, of_source ? source : u, .on_gpu = on_gpu};
    if (by_graph) {
        it.graph = slv_graph_create(rt, "rewrite");
        ADD(it.graph, .kernel = &number_points, .uses = {slv_computes(it.var)});
    }
    RUN(step, .max_steps = 9, .callback = rewrite, .callback_every = 5, .user = &it);
    const uint64_t checksum = measure(u).checksum;
    finish(rt);
    return checksum;
}

static void a_run_goes_on_from_what_its_callback_wrote(void)
{
    for (int of_source = 0; of_source < 2; of_source++) {
        const uint64_t expected = run_with_rewrites(of_source, true, false);
        assert_int_equal(run_with_rewrites(of_source, false, false), expected);
        if (here.device != CPU)
            assert_int_equal(run_with_rewrites(of_source, false, true), expected);
    }
}

static slv_graph *summing(slv_runtime *rt, slv_var *var, slv_scalar *total)
{
    slv_graph *graph = slv_graph_create(rt, "sum");
    ADD(graph, .kernel = &add_up, .uses = {slv_reads_old(var, 0), slv_reduces(total)});
    return graph;
}

static void one_rank_may_write_alone_and_walls_keep_their_values(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, {8}, .patches = {2}), "u", SLV_NODE);
    WALL(u, SLV_EVERY_WALL, SLV_DIRICHLET, 100);
    slv_scalar *total = SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM);
    if (here.rank == 0)
        write_blocks(rt, u, here.device != CPU, level_and_one);
    slv_run_once(summing(rt, u, total));
    assert_exactly(slv_scalar_get(total), 100 + 3 + 100);
    finish(rt);
}

static void one_rank_may_write_where_no_task_runs(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, {8}, .patches = {2}), "u", SLV_CELL);
    if (here.rank == 0)
        write_blocks(rt, u, here.device != CPU, level_and_one);
    slv_take_changes(rt);
    assert_exactly(measure(u).sum, 4);
    finish(rt);
}

static void finer_levels_are_interpolated_at_first_and_averaged_later(void)
{
    const slv_centering centerings[] = {SLV_CELL, SLV_FACE_X};
    for (int n = 0; n < SLV_LENGTH(centerings); n++) {
        slv_runtime *rt = start("");
        slv_grid *grid = GRID(rt, {16, 16}, .patch = {4, 4});
        ADAPT(grid, 2, .patch = 4, .region_count = 1,
              .regions = &(slv_refined_region){1, {0.25, 0.25}, {0.75, 0.5}});
        slv_var *u = VARIABLE(grid, "u", centerings[n]);
        slv_graph *sum = summing(rt, u, SCALAR(rt, "total", .reduction = SLV_REDUCE_SUM));
        write_blocks(rt, u, here.device != CPU, level_and_one);
        slv_run_once(sum);
        assert_exactly(measure(u).min, 1);
        assert_exactly(measure(u).max, 1);

        write_blocks(rt, u, here.device != CPU, level_and_one);
        slv_take_changes(rt);
        double coarse[16][16];
        slv_var_read(u, (slv_box){.hi = {16, 16}}, coarse);
        SLV_FOR_BOX (((slv_box){.hi = {16, 16, 1}}), i, j, k)
            assert_exactly(coarse[j][i], 1 + (i >= 4 && i < 12 + n && j >= 4 && j < 8));
        finish(rt);
    }
}

static void particles_go_where_the_program_put_them(void)
{
    slv_runtime *rt = start("");
    slv_particles *set = slv_particles_create(GRID(rt, {8}, .patches = {2}),
                                              &(slv_particles_desc){"dust", .may_escape = true});
    slv_var *x = slv_particles_position(set);
    slv_particles_add(set, here.rank == 0 ? 3 : 0,
                      (slv_particle_values[]){{x, (double[9]){0.1, [3] = 0.2, [6] = 0.3}}, {0}});
    slv_block_view block = {0};
    const bool on_gpu = here.device != CPU;
    assert_int_equal(slv_var_blocks(x, &(slv_blocks_desc){true, on_gpu}, &block, 1), !here.rank);
    for (int n = 0; n < block.box.hi[0]; n++)
        store(rt, on_gpu, SLV_PARTICLE(double, block.view, n), &(double){0.75 * n}, 1);
    slv_take_changes(rt);
    assert_int_equal(slv_particles_describe(set).escaped, 1);
    assert_int_equal(slv_var_blocks(x, &(slv_blocks_desc){0}, &block, 1), 1);
    assert_int_equal(block.box.hi[0], 1);
    assert_exactly(*SLV_PARTICLE(double, block.view, 0), 0.75 * here.rank);
    finish(rt);
}

static void held_memory_outlives_its_variable(void)
{
    slv_runtime *rt = start("");
    slv_var *u = VARIABLE(GRID(rt, .cells = {8}), "u");
    write_blocks(rt, u, false, numbers);
    slv_block_view block;
    slv_var_blocks(u, &(slv_blocks_desc){0}, &block, 1);
    slv_hold *hold = slv_var_hold(u, &block);
    WALL(u, SLV_EVERY_WALL, SLV_ZERO_GHOSTS);
    slv_graph *step = slv_graph_create(rt, "step");
    ADD(step, .kernel = &add_one, .uses = {slv_reads_old(u, 2), slv_computes(u)});
    RUN(step, .max_steps = 2);
    assert_null(slv_var_hold(u, &block));
    assert_failure(rt, SLV_BAD_INPUT, "no present block of \"u\"");
    if (here.device == CPU)
        finish(rt);
    assert_exactly(SLV_ELEMENT(double, block.view, 7, 0, 0), 7);
    slv_hold_release(hold);
    if (here.device != CPU)
        finish(rt);
}

static void what_has_no_memory_is_refused(void)
{
    slv_runtime *rt = start("");
    slv_grid *grid = GRID(rt, .cells = {8});
    slv_var *u = VARIABLE(grid, "u");
    assert_int_equal(slv_var_blocks(u, &(slv_blocks_desc){0}, NULL, 0), 0);
    assert_failure(rt, SLV_BAD_INPUT, "\"u\"", "no value");
    slv_var_blocks(u, &(slv_blocks_desc){true, true}, NULL, 0);
    assert_failure(rt, SLV_BAD_INPUT, "GPU, but none is in use");
    slv_var_blocks(VARIABLE(grid, "t", .temporary = true), &(slv_blocks_desc){.writes = true}, NULL,
                   0);
    assert_failure(rt, SLV_BAD_INPUT, "temporary");
    finish(rt);
}

static slv_status interrupt_on_one_rank(const slv_run_result *so_far, void *rt)
{
    slv_interrupt(rt, here.rank == 1 && so_far->steps >= 3);
    return SLV_OK;
}

static void an_interrupted_run_ends_on_every_rank_and_the_next_goes_on(void)
{
    const heat h = make_heat(start(""), &(slv_grid_desc){{8, 8, 8}, .patch = {4, 4, 4}}, 1);
    const slv_run_result first =
        RUN(h.step, .max_steps = 1000, .callback = interrupt_on_one_rank, .user = h.rt);
    assert_int_equal(first.stop_reason, SLV_STOP_SIGNAL);
    assert_int_equal(first.steps, 4);
    slv_interrupt(h.rt, false);
    assert_int_equal(RUN(h.step, .max_steps = 5).steps, 5);
    assert_equals_serial_run(&h, 1);
    finish(h.rt);
}

SUITE(blocks) = {
    TEST(blocks_hold_each_point_once, 2, BOTH | HYBRID),
    TEST(a_run_goes_on_from_what_its_callback_wrote, 1, BOTH),
    TEST(a_run_goes_on_from_what_its_callback_wrote, 2, BOTH),
    TEST(one_rank_may_write_alone_and_walls_keep_their_values, 2, BOTH),
    TEST(one_rank_may_write_where_no_task_runs, 2, BOTH),
    TEST(finer_levels_are_interpolated_at_first_and_averaged_later, 2, BOTH),
    TEST(particles_go_where_the_program_put_them, 2, BOTH),
    TEST(held_memory_outlives_its_variable, 1, BOTH),
    TEST(what_has_no_memory_is_refused, 1, CPU),
    TEST(an_interrupted_run_ends_on_every_rank_and_the_next_goes_on, 2, BOTH),
    {0},
};

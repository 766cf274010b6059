/* Groups on a refined grid give the bits of the plain tasks. */
#include "refinement/flow.h"
#include "refinement/random_flags.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/program.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/spy.h"

/* It ends at a high periodic wall, and lies against another wall. */
static const slv_refined_region corner = {2, {0.8, 0}, {1, 0.2, 0.3}};

typedef struct outcome {
    uint64_t checksum;
    double most, sum, bytes;
    int groups;
} outcome;

static outcome outcome_of(slv_graph *step, slv_var *u)
{
    return (outcome){measure(u).checksum,
                     .bytes =
                         slv_array_bytes_of(step->program) - (double)step->program->scratch.bytes,
                     .groups = step->program->group_count};
}

static void assert_host_groups_store_no_flux(const slv_graph *step)
{
    const slv_plan *plan = step->program->loop->sections.items->plan;
    SLV_FOR_EACH (node, plan->worklists->nodes) {
        const slv_group_node *it = SLV_NODE_AS(slv_group_node, *node);
        for (int n = 0; it && n < it->group->operands.count; n++) {
            const slv_operand *operand = &it->group->operands.items[n];
            assert_false(operand->stored && slv_is_flux(step, operand->var));
        }
    }
}

static outcome run_flow(const char *fuse, int dimensions, bool lock_step)
{
    slv_runtime *rt = start_formatted("--fuse %s --threads 2", fuse);
    spy.registers = dimensions == 2 ? 20 : 100;
    const flow *it = make_flow(
        rt, &(flow_desc){{{16, 16, dimensions == 3 ? 4 : 0}, .periodic = {true, false, true}},
                         .upwinding = 0.5,
                         .swirls = true,
                         .names_stages = true});
    ADAPT(it->grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1,
          .lock_step = lock_step);
    RUN(it->step, .init = it->init, .max_steps = 2, .dt.value = step_for(it, 4));
    outcome made = outcome_of(it->step, it->u);
    made.sum = slv_scalar_get(it->mass);
    if (!rt->device)
        assert_host_groups_store_no_flux(it->step);
    finish(rt);
    return made;
}

static void fluxes_within_a_group_reach_their_registers(void)
{
    for (int n = 0; n < 2; n++) {
        const outcome plain = run_flow("off", 2 + n, n);
        const outcome fused = run_flow("wide", 2 + n, n);
        assert_int_equal(fused.groups, 2);
        assert_true(fused.checksum == plain.checksum);
        assert_true(fabs(fused.sum - plain.sum) < 1e-13 * plain.sum);
    }
}

/* Two temporaries are computed afresh, and read with ghosts. `diffuse` adds the index along x. */
static outcome run_chain(const char *fuse)
{
    slv_runtime *rt = start_formatted("--fuse %s", fuse);
    spy.registers = 20;
    slv_grid *grid = GRID(rt, {16, 16}, .patch = {8, 8}, .periodic = {true});
    slv_var *u = VARIABLE(grid, "u");
    slv_var *faces = VARIABLE(grid, "faces", .centering = SLV_FACE_X);
    slv_var *a = VARIABLE(grid, "a", .temporary = true);
    slv_var *b = VARIABLE(grid, "b", .temporary = true);
    slv_scalar *change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX);
    WALL(u, SLV_EVERY_WALL, SLV_NEUMANN);
    WALL(a, SLV_EVERY_WALL, SLV_DIRICHLET, .value = 3);
    WALL(b, SLV_EVERY_WALL, SLV_NEUMANN, .value = 1);
    slv_graph *step = slv_graph_create(rt, "step");
    const int radius = 1;
    ADD(step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(a)});
    ADD(step, .kernel = &diffuse,
        .uses = {slv_reads_new(a, 1), slv_computes(b), slv_constant(&radius, sizeof radius),
                 slv_reduces(change)});
    ADD(step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_new(b, 1)), slv_computes(u)});
    ADD(step, .kernel = &number_points, .uses = {slv_computes(faces)});
    ADD(step, .kernel = &add_scalar, .uses = {slv_modifies(faces), slv_reads_scalar(slv_time(rt))});
    ADAPT(grid, .levels = 3, .patch = 4, .regions = &corner, .region_count = 1);
    give_numbers(u);
    RUN(step, .max_steps = 2, .dt.value = 1);
    outcome made = outcome_of(step, u);
    made.checksum += measure(faces).checksum;
    made.most = slv_scalar_get(change);
    finish(rt);
    return made;
}

static void margins_stand_in_for_a_computed_border(void)
{
    const outcome plain = run_chain("off");
    const outcome fused = run_chain("wide");
    assert_in_range(fused.groups, 1, 2);
    assert_true(fused.checksum == plain.checksum);
    assert_exactly(fused.most, plain.most);
    assert_true(fused.bytes < plain.bytes || here.device != CPU);
}

/* Its levels move after each step, and its walls change half way. */
static outcome run_moving_levels(const char *fuse)
{
    const char *folder = make_folder("cache"); /* a kernel from an earlier run needs no link */
    slv_runtime *rt = start_formatted("--fuse %s --cache %s", fuse, folder);
    spy.registers = 100;
    const flow *it =
        make_flow(rt, &(flow_desc){{.cells = {16, 16}}, .upwinding = 0.5, .swirls = true});
    adapt_at_random(rt, it->grid, (slv_adapt_desc){.levels = 2, .patch = 4, .every = 1}, 1, 3);
    RUN(it->step, .init = it->init, .max_steps = 4, .dt.value = step_for(it, 2));
    WALL(it->u, SLV_EVERY_WALL, SLV_DIRICHLET, .value = 2);
    RUN(it->step, .max_steps = 4, .dt.value = step_for(it, 2));
    const outcome made = outcome_of(it->step, it->u);
    finish(rt);
    remove_folder(folder);
    return made;
}

static void groups_outlast_regrids(void)
{
    const outcome plain = run_moving_levels("off");
    const outcome fused = run_moving_levels("narrow");
    assert_true(fused.groups > 0 && fused.checksum == plain.checksum);
    assert_in_range(spy.counts.links, 1, 2 * fused.groups);
}

SUITE(fused_levels) = {
    TEST(groups_outlast_regrids, 1, GPU),
    TEST(fluxes_within_a_group_reach_their_registers, 1, BOTH),
    TEST(fluxes_within_a_group_reach_their_registers, 3, CPU),
    TEST(margins_stand_in_for_a_computed_border, 1, BOTH),
    TEST(margins_stand_in_for_a_computed_border, 2, BOTH),
    {0},
};

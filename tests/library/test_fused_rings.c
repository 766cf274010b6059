/* Groups whose producers fill a ring for their consumers, on random grids with random walls. */
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/program.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/spy.h"

#ifdef TESTS_HAVE_CUDA
#include "gpu/cuda_link.h"
#endif

#include <stdlib.h>

extern const slv_kernel take_left, label_three, blur_three, weigh_components;

enum {
    SPECIES = 5
};

typedef struct mixture {
    dice dice;
    slv_grid *grid;
    slv_graph *step;
    slv_scalar *change, *trace;
    slv_var *density, *labels;
    slv_var *lasting[3 * SPECIES];
    int made, lasting_count;
} mixture;

static slv_var *make_field(mixture *m, slv_var_desc desc)
{
    const slv_grid_info info = slv_grid_describe(m->grid);
    const bool is_periodic = info.periodic[0] || info.periodic[1] || info.periodic[2];
    char name[32];
    snprintf(name, sizeof name, "field %d", m->made++);
    desc.name = name;
    slv_var *var = slv_var_create(m->grid, &desc);
    const slv_wall_desc walls[] = {{SLV_DIRICHLET, .value = m->made},
                                   {SLV_NEUMANN, .value = m->made},
                                   {SLV_WALL_KERNEL, .kernel = &mirror_wall}};
    const int last = is_periodic || desc.components || desc.centering ? 1 : 2;
    for (slv_side side = 0; (int)side < 2 * info.dimensions; side++)
        if (!info.periodic[side / 2])
            slv_var_set_wall(var, side, &walls[roll(&m->dice, 0, last)]);
    assert_fine(m->grid->rt);
    if (!desc.temporary)
        m->lasting[m->lasting_count++] = var;
    return var;
}

static slv_var *make_temporary(mixture *m)
{
    return make_field(m, (slv_var_desc){.temporary = true});
}

static void add_blend(const mixture *m, slv_use other, slv_var *var)
{
    ADD(m->step, .kernel = &blend, .uses = {other, slv_modifies(var), slv_reduces(m->trace)});
}

/* Producers make its fraction, which the rest read around a cell and at a face. The odd one's is
 * stored, or else made only in the interior. */
static void add_species(mixture *m, slv_var *u, bool is_odd_one)
{
    const bool is_partial = is_odd_one && one_in(&m->dice, 2);
    slv_var *fraction = make_field(m, (slv_var_desc){.temporary = is_partial || !is_odd_one});
    slv_var *flux = make_field(m, (slv_var_desc){.centering = SLV_FACE_X, .temporary = true});
    slv_var *rate = make_temporary(m);
    slv_var *mean = make_temporary(m);
    const int radius = 1;
    ADD(m->step, .kernel = &add_one, .uses = {slv_reads_new(m->density, 0), slv_computes(fraction)},
        .region = is_partial ? slv_interior(1) : (slv_region){0});
    if (!is_odd_one)
        add_blend(m, slv_reads_old(u, 0), fraction);

    ADD(m->step, .kernel = &take_left, .uses = {slv_reads_new(fraction, 0), slv_computes(flux)});
    ADD(m->step, .kernel = &diffuse,
        .uses = {slv_reads_new(fraction, 1), slv_computes(rate),
                 slv_constant(&radius, sizeof radius), slv_reduces(m->change)});
    add_blend(m, slv_reads_new(flux, 0), rate);
    ADD(m->step, .kernel = &mean_of_27,
        .uses = {slv_with_corners(slv_reads_old(u, 1)), slv_computes(mean)});
    add_blend(m, slv_reads_new(mean, 0), rate);
    if (is_odd_one) {
        slv_var *blurred = make_field(m, (slv_var_desc){.components = 3, .temporary = true});
        slv_var *weight = make_temporary(m);
        ADD(m->step, .kernel = &blur_three,
            .uses = {slv_with_corners(slv_reads_new(m->labels, 1)), slv_computes(blurred)});
        ADD(m->step, .kernel = &weigh_components,
            .uses = {slv_reads_new(blurred, 0), slv_computes(weight)});
        add_blend(m, slv_reads_new(weight, 0), rate);
    }
    ADD(m->step, .kernel = &add_scalar,
        .uses = {slv_modifies(rate), slv_reads_scalar(slv_dt(m->grid->rt))});
    ADD(m->step, .kernel = &add_one, .uses = {slv_reads_new(rate, 0), slv_computes(u)});
}

/* A thread block takes several planes only if there are more of them than multiprocessors. */
static mixture make_mixture(slv_runtime *rt, long seed)
{
    spy.registers = 20; /* or a real GPU would keep the kernels apart */
    mixture m = {{(uint64_t)seed},
                 .step = slv_graph_create(rt, "step"),
                 .change = SCALAR(rt, "change", .reduction = SLV_REDUCE_MAX),
                 .trace = SCALAR(rt, "trace", .reduction = SLV_REDUCE_SUM)};
    slv_grid_desc desc = {{roll(&m.dice, 4, 40), roll(&m.dice, 3, 9), 1}, .patches = {1, 1, 1}};
    const int last = seed % 3 == 1 ? 1 : 2;
    desc.cells[last] = 2 * roll(&m.dice, 2, last == 1 ? 200 : 40);
    desc.patches[last] = 2;
    for (int axis = 0; axis <= last; axis++)
        desc.periodic[axis] = one_in(&m.dice, 3);
    m.grid = slv_grid_create(rt, &desc);
    m.density = make_temporary(&m);
    m.labels = make_field(&m, (slv_var_desc){.components = 3, .temporary = true});
    ADD(m.step, .kernel = &label_three, .uses = {slv_computes(m.labels)});
    for (int n = 0; n < SPECIES; n++) {
        slv_var *u = make_field(&m, (slv_var_desc){0});
        give_numbers(u);
        if (n == 0)
            ADD(m.step, .kernel = &add_one, .uses = {slv_reads_old(u, 0), slv_computes(m.density)});
        else
            add_blend(&m, slv_reads_old(u, 0), m.density);
    }
    ADD(m.step, .kernel = &add_up, .uses = {slv_reads_new(m.density, 0), slv_reduces(m.trace)});
    const int odd_one = roll(&m.dice, 0, SPECIES - 1);
    for (int n = 0; n < SPECIES; n++)
        add_species(&m, m.lasting[n], n == odd_one);
    return m;
}

typedef struct outcome {
    uint64_t checksum;
    double change, trace;
    size_t ring_bytes;
} outcome;

/* This needs CUDA's libraries, but no GPU. */
static void link_for_a_real_gpu(const slv_source *source)
{
    (void)source;
#ifdef TESTS_HAVE_CUDA
    char log[4096];
    const slv_bytes image = slv_cuda_link(source, 90, log, sizeof log);
    assert_contains(log, "registers");
    assert_non_null(image.data);
    free(image.data);
#endif
}

static outcome run_mixture(slv_runtime *rt, long seed)
{
    const mixture m = make_mixture(rt, seed);
    RUN(m.step, .max_steps = 2, .dt.value = 0.25);
    outcome it = {0, slv_scalar_get(m.change), .trace = slv_scalar_get(m.trace)};
    for (int n = 0; n < m.lasting_count; n++)
        it.checksum = 31 * it.checksum + measure(m.lasting[n]).checksum;
    SLV_FOR_EACH (launch, m.step->program->launches) {
        it.ring_bytes += (*launch)->source.ring_bytes;
        assert_true((*launch)->source.ring_bytes <= rt->device->shared_bytes);
        if (seed == 0 && (*launch)->source.ring_bytes > 0)
            link_for_a_real_gpu(&(*launch)->source);
    }
    finish(rt);
    return it;
}

static outcome compare_with_unfused(slv_runtime *rt, long seed)
{
    const outcome fused = run_mixture(rt, seed);
    const outcome plain = run_mixture(start("--fuse off"), seed);
    if (fused.checksum != plain.checksum || fused.change != plain.change ||
        !(fabs(fused.trace - plain.trace) <= 1e-12 * fabs(plain.trace)))
        fail_msg("PROPERTY_SEED=%ld gives other results when it is fused", seed);
    return fused;
}

static void a_ring_keeps_the_bits(void)
{
    const long first = setting("PROPERTY_SEED", 2L * (here.ranks - 1));
    for (long seed = first; seed < first + setting("PROPERTY_CASES", 3 - here.ranks); seed++)
        assert_true(compare_with_unfused(start("--fuse wide"), seed).ring_bytes > 0);
}

static void a_gpu_with_little_shared_memory_goes_without(void)
{
    slv_runtime *rt = start("--fuse wide");
    rt->device->shared_bytes = 16 << 10;
    assert_int_equal(compare_with_unfused(rt, 1).ring_bytes, 0);
}

SUITE(fused_rings) = {
    TEST(a_ring_keeps_the_bits, 1, GPU),
    TEST(a_ring_keeps_the_bits, 2, GPU),
    TEST(a_gpu_with_little_shared_memory_goes_without, 1, GPU),
    {0},
};

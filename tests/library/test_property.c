/* Random programs get the bits of a naive serial evaluation, wherever they run.
 *
 * PROPERTY_VERBOSE prints each case before it runs, for those that crash or hang. */
#include "datawarehouse/field.h"
#include "property/kernels.h"
#include "property/levels.h"
#include "scheduler/run/prepare.h"
#include "support/balancing.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/random.h"
#include "support/seeds.h"
#include "support/skewing.h"
#include "support/spy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CASES_ON_ONE_RANK = 60,
    CASES_ON_MANY_RANKS = 15
};

/* What a case does that must not change its results. */
static struct {
    bool streams;
    bool rejects; /* each step is first tried at twice its length */
    bool moves_in_callbacks;
} twists;

static void report(const scenario *s, int run, const char *what, double actual, double expected)
{
    print_scenario(s);
    fail_msg("PROPERTY_SEED=%" PRIu64 ": after run %d, %s is %.17g, not %.17g", here.seed, run,
             what, actual, expected);
}

static bool has_levels(const scenario *s, int run)
{
    return s->kind == REFINED && run >= s->refinement.first_run;
}

static void compare_level(const declared *d, int variable, int level, int run,
                          const world *expected)
{
    const slv_var_desc *desc = &d->s->variables[variable].desc;
    const int mesh = d->s->variables[variable].mesh + level;
    const slv_box box = points_of(d->s, mesh, variable);
    void *actual = calloc((size_t)volume_of(box) * (size_t)desc->components, sizeof(double));
    slv_var_read_level(d->variables[variable], level, box, actual);
    assert_fine(d->rt);
    int64_t at = 0;
    for (int c = 0; c < desc->components && here.rank == 0; c++) {
        SLV_FOR_BOX (box, i, j, k) {
            const double wanted = value_read(expected, mesh, variable, (int[3]){i, j, k}, c);
            const double found = load(actual, desc->type, at++);
            if (isnan(wanted) || (found == wanted && !signbit(found) == !signbit(wanted)))
                continue;
            char what[96];
            snprintf(what, sizeof what, "%s at (%d, %d, %d) of level %d, component %d,", desc->name,
                     i, j, k, level, c);
            report(d->s, run, what, found, wanted);
        }
    }
    free(actual);
}

static void compare_number(const declared *d, int run, const char *what, double found,
                           double wanted)
{
    if (here.rank == 0 && found != wanted)
        report(d->s, run, what, found, wanted);
}

static void compare_particles(const declared *d, int run, const world *expected)
{
    const slv_particles_info found = slv_particles_describe(d->particles);
    const slv_particles_info *wanted = &expected->census;
    compare_number(d, run, "the count of particles", (double)found.count, (double)wanted->count);
    compare_number(d, run, "the count of deaths", (double)found.died, (double)wanted->died);
    compare_number(d, run, "the count of escapes", (double)found.escaped, (double)wanted->escaped);
    double charge = 0;
    for (int64_t n = 0; n < wanted->count; n++)
        charge += expected->particles[n].charge;
    if (d->s->runs[run].inspected)
        compare_number(d, run, "the charge", measure(d->charge).sum, charge);
}

/* Only rank 0 has a prediction, but all take part in reading. */
static void compare(const declared *d, int run, const world *expected)
{
    const scenario *s = d->s;
    for (int variable = 0; variable < s->variable_count && s->runs[run].inspected; variable++) {
        const variable_plan *plan = &s->variables[variable];
        const int levels = has_levels(s, run) && plan->mesh == 0 ? s->refinement.desc.levels : 1;
        for (int level = 0; level < levels && !plan->desc.temporary; level++)
            compare_level(d, variable, level, run, expected);
    }
    for (int scalar = 0; scalar < SCALARS; scalar++) {
        char what[16];
        snprintf(what, sizeof what, "s%d", scalar);
        compare_number(d, run, what, slv_scalar_get(d->scalars[scalar]), expected->scalars[scalar]);
    }
    for (int graph = 0; graph < s->graph_count && !twists.rejects; graph++)
        compare_number(d, run, "a count of passes", (double)slv_graph_passes(d->graphs[graph]),
                       (double)expected->passes[graph]);
    if (s->has_particles)
        compare_particles(d, run, expected);
}

static slv_status raise_parameter(const slv_run_result *so_far, void *context)
{
    const declared *d = context;
    slv_scalar_set(d->scalars[PARAMETER], slv_scalar_get(d->scalars[PARAMETER]) + 1);
    return twists.moves_in_callbacks ? shuffle_after_step(so_far, d->grid) : SLV_OK;
}

/* A substep is as much shorter as the finest level's cells are. */
static void add_rejection(const declared *d, slv_graph *graph)
{
    const bool has_substeps = d->s->kind == REFINED && !d->s->refinement.desc.lock_step;
    const double most = STEP_LENGTH * (has_substeps ? d->s->cells[0][0] : 1);
    ADD(graph, .kernel = has_substeps ? &reject_by_courant : &reject_long_steps,
        .uses = {slv_computes(VARIABLE(d->grid, graph->name, .temporary = true)),
                 slv_reads_scalar(slv_dt(d->rt)), slv_constant(&most, sizeof most),
                 slv_reduces(slv_rejection(d->rt))});
}

/* A loop may not converge in the longer step, and slv_run_once has no step to shorten. */
static bool can_reject(const scenario *s)
{
    for (const graph_plan *graph = s->graphs; graph < s->graphs + s->graph_count; graph++)
        for (int n = 0; n < graph->task_count; n++)
            if (graph->tasks[n].until_negative)
                return false;
    for (int run = 0; run < s->run_count; run++)
        if (s->runs[run].once)
            return false;
    return true;
}

static void force_streaming(slv_graph *graph)
{
    graph->rt->placement.cache_bytes = 1;
    const slv_program *program = slv_program_of(graph);
    assert_fine(graph->rt);
    SLV_FOR_EACH (plan, program->plans)
        (*plan)->streaming = (slv_streaming){.on = true, .trial_start = INT64_MAX};
}

/* False if a loop did not converge. */
static bool execute(declared *d, int index)
{
    const run_plan *run = &d->s->runs[index];
    const bool is_new = !d->graphs[run->graph];
    slv_graph *graph = declare_graph(d, run->graph);
    if (twists.rejects && is_new)
        add_rejection(d, graph);
    if (twists.streams)
        force_streaming(graph);
    slv_scalar_set(d->scalars[PARAMETER], 100 * index);
    const slv_run_desc desc = {
        .max_steps = run->steps,
        .until = run->until_negative ? d->scalars[reduction_of(run->graph, 0)] : NULL,
        .below = -1,
        .dt.value = twists.rejects ? 2 * STEP_LENGTH : STEP_LENGTH,
        .callback = run->callback_every ? raise_parameter : NULL,
        .callback_every = run->callback_every,
        .user = d,
    };
    if (has_levels(d->s, index) && index == d->s->refinement.first_run)
        declare_levels(d);
    if (has_levels(d->s, index))
        begin_log(d, run);
    const slv_status status = run->once ? slv_run_once(graph) : slv_run(graph, &desc, NULL);
    if (status != SLV_OK && status != SLV_NOT_CONVERGED)
        report(d->s, index, slv_failure_message(d->rt), status, SLV_OK);
    if (has_levels(d->s, index))
        end_log(d);
    if (status != SLV_OK)
        slv_failure_clear(d->rt);
    return status == SLV_OK;
}

/* Tiles of a few points, so that most points are near one's side. */
static void choose_tiles(dice *shared, dice *own, const scenario *s, char *flags, size_t size)
{
    const int passes = roll(shared, 1, 5);
    const bool is_reproducible =
        one_in(shared, 4) && here.device == CPU; /* or no function may sum */
    const int sizes[] = {one_in(own, 2) ? roll(own, 1, 30) : 1000, roll(own, 1, 9),
                         roll(own, 1, 3)};
    const int used = !s->is_fusible
                         ? snprintf(flags, size, "--skew-steps %d", passes)
                         : snprintf(flags, size, "--fuse %s", passes > 2 ? "wide" : "narrow");
    snprintf(flags + used, size - (size_t)used, " --skew-tile %d,%d,%d %s", sizes[0], sizes[1],
             sizes[2], is_reproducible ? "--reproducible" : "");
}

static slv_runtime *start_at_random(dice *shared, dice *own, const scenario *s)
{
    const bool has_tiles = s->kind == SKEWABLE || s->is_fusible;
    const bool splits_messages = one_in(shared, 4);
    const bool is_timed = one_in(shared, 5);
    const bool is_checked = one_in(shared, here.device == CPU && !has_tiles ? 3 : 12);
    static const char *const guards[] = {"", "", "--protect partial --inject-faults 40",
                                         "--protect full --inject-faults 40 --fault-tries 2"};
    const char *guard = is_checked ? "" : guards[roll(shared, 0, SLV_LENGTH(guards) - 1)];
    const bool delegates = one_in(shared, 4);
    char tiles[96] = "";
    if (has_tiles) {
        choose_tiles(shared, own, s, tiles, sizeof tiles);
        guard = one_in(shared, s->is_fusible ? 2 : 10) ? guard : "";
    }
    char flags[288];
    snprintf(flags, sizeof flags, "--threads %d %s %s %s %s %s %s", roll(own, 1, 4), guard, tiles,
             splits_messages ? "--max-message-bytes 200" : "", is_timed ? "--stall-report 100" : "",
             is_checked ? "--check" : "", delegates ? "--tree-shape mpi" : "");
    if (getenv("PROPERTY_VERBOSE"))
        fprintf(stderr, "rank %d: %s\n", here.rank, flags);
    slv_runtime *rt = lenient(start(flags));
    if (s->is_fusible) /* the GPU has a way for light kernels, and one for heavy ones */
        spy.registers = one_in(shared, 4) ? 100 : 20;
    return rt;
}

/* What the cases have had, so that a test knows that it has tested something. */
static struct {
    skew_tally skewing;
    int groups;
} seen;

/* False if the library and the oracle agree that a loop does not converge. */
static bool check_scenario(const scenario *s)
{
    static declared d;
    if (getenv("PROPERTY_VERBOSE") && here.rank == 0) {
        fprintf(stderr, "PROPERTY_SEED=%" PRIu64 "\n", here.seed);
        print_scenario(s);
    }

    dice shared = {~here.seed};
    dice own = {here.seed << 8 | (uint64_t)here.rank};
    twists.streams = one_in(&shared, 2) && s->kind != REFINED;
    twists.rejects = one_in(&shared, 6) && can_reject(s);
    twists.moves_in_callbacks = one_in(&shared, 2) && s->kind == REFINED && here.ranks > 1;
    declare_data(&d, s, start_at_random(&shared, &own, s));
    assert_fine(d.rt);
    world expected;
    begin_world(&expected, s);
    bool converges = true;
    for (int run = 0; run < s->run_count && converges; run++) {
        if (here.device == HYBRID && !one_in(&shared, 3)) {
            d.grid->wishes.cpu_part = roll(&shared, 0, 6) / 6.0;
            d.rt->declarations++;
        }
        if (here.ranks > 1 && one_in(&shared, 3))
            shuffle_shares(d.grid, here.seed + (uint64_t)run);
        converges = execute(&d, run);
        if (here.rank == 0)
            compare_number(&d, run, "convergence", converges, predict(&expected, run, d.log));
        if (converges)
            compare(&d, run, &expected);
        const slv_graph *graph = d.graphs[s->runs[run].graph];
        if (!converges || !graph->program) /* a regrid frees it */
            continue;
        count_skewing(graph, &seen.skewing);
        seen.groups += graph->program->group_count;
    }
    finish(d.rt);
    free_world(&expected);
    return converges;
}

/* Loops that do not converge get a second try, with a fixed number of passes. */
static void check_case(scenario_kind kind, bool is_fusible)
{
    static scenario s;
    generate_scenario(&s, here.seed, kind, is_fusible);
    if (check_scenario(&s))
        return;
    for (int graph = 0; graph < s.graph_count; graph++)
        for (int task = 0; task < MOST_TASKS; task++)
            s.graphs[graph].tasks[task].until_negative = false;
    assert_true(check_scenario(&s));
}

static int usual_cases(void)
{
    return here.ranks == 1 ? CASES_ON_ONE_RANK : CASES_ON_MANY_RANKS;
}

static void check_plain_case(void)
{
    check_case(UNIFORM, false);
}

static void random_programs_match_a_serial_evaluation(void)
{
    for_each_seed(usual_cases(), check_plain_case);
}

static void check_skewed_case(void)
{
    check_case(SKEWABLE, false);
}

static void skewed_programs_match_a_serial_evaluation(void)
{
    seen.skewing = (skew_tally){0};
    for_each_seed(usual_cases(), check_skewed_case);
    if (here.rank == 0 && !getenv("PROPERTY_CASES"))
        assert_true(seen.skewing.chain_tiles > 0 && seen.skewing.blocked_passes > 0);
}

static void check_fused_case(void)
{
    check_case(here.seed % 3 ? UNIFORM : REFINED, true);
}

static void fused_programs_match_a_serial_evaluation(void)
{
    seen.groups = 0;
    seen.skewing = (skew_tally){0};
    for_each_seed(usual_cases(), check_fused_case);
    if (here.device != CPU && here.ranks == 1 && !here.real_gpu && !getenv("PROPERTY_CASES"))
        assert_true(seen.skewing.blocked_passes > 0);
    assert_true(seen.groups > 0 || getenv("PROPERTY_CASES"));
}

static void check_refined_case(void)
{
    check_case(REFINED, false);
}

static void refined_programs_match_a_serial_evaluation(void)
{
    for_each_seed(usual_cases() * 2 / 3, check_refined_case);
}

/* Nodes that read a per-patch temporary, and loops in which another grid reads old values. */
static void rare_refined_programs_match_too(void)
{
    static const uint64_t seeds[] = {102000088, 202000087, 204000216};
    for (int n = 0; n < SLV_LENGTH(seeds); n++) {
        here.seed = seeds[n];
        check_refined_case();
    }
}

SUITE(property) = {
    TEST(random_programs_match_a_serial_evaluation, 1, CPU | GPU | HYBRID),
    TEST(random_programs_match_a_serial_evaluation, 2, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 3, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 4, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 5, EVERY_DEVICE),
    TEST(skewed_programs_match_a_serial_evaluation, 1, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 2, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 3, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 5, CPU),
    TEST(refined_programs_match_a_serial_evaluation, 1, BOTH),
    TEST(refined_programs_match_a_serial_evaluation, 2, CPU | EVERY_GPU),
    TEST(refined_programs_match_a_serial_evaluation, 3, CPU | DIRECT),
    TEST(refined_programs_match_a_serial_evaluation, 5, BOTH),
    TEST(rare_refined_programs_match_too, 2, CPU),
    {0},
};

SUITE(fused_property) = {
    TEST(fused_programs_match_a_serial_evaluation, 1, BOTH),
    TEST(fused_programs_match_a_serial_evaluation, 2, CPU | EVERY_GPU),
    TEST(fused_programs_match_a_serial_evaluation, 3, CPU),
    TEST(fused_programs_match_a_serial_evaluation, 4, BOTH),
    {0},
};

/* Random programs get the bits of a naive serial evaluation, wherever they run.
 *
 * PROPERTY_VERBOSE prints each case before it runs, for those that crash or hang. */
#include "datawarehouse/store.h"
#include "property/declare.h"
#include "property/oracle.h"
#include "scheduler/run/prepare.h"
#include "suites.h"
#include "support/balancing.h"
#include "support/models.h"
#include "support/random.h"
#include "support/seeds.h"
#include "support/skewing.h"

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
} twists;

static void report(const scenario *s, int run, const char *what, double actual, double expected)
{
    print_scenario(s);
    fail_msg("PROPERTY_SEED=%" PRIu64 ": after run %d, %s is %.17g, not %.17g", here.seed, run,
             what, actual, expected);
}

static void compare_variable(const declared *d, int variable, int run, const world *expected)
{
    const slv_var_desc *desc = &d->s->variables[variable].desc;
    const slv_box box = points_of(d->s, variable);
    void *actual = calloc((size_t)(slv_box_volume(box) * desc->components) + 1, sizeof(double));
    assert_int_equal(slv_var_read(d->variables[variable], box, actual), SLV_OK);
    int64_t at = 0;
    for (int c = 0; c < desc->components && expected->values; c++) {
        SLV_FOR_BOX (box, i, j, k) {
            const double wanted = expected->values[expected->starts[variable] + (size_t)at];
            const double found = load(actual, desc->type, at++);
            if (found == wanted && !signbit(found) == !signbit(wanted))
                continue;
            char what[96];
            snprintf(what, sizeof what, "%s at (%d, %d, %d), component %d,", desc->name, i, j, k,
                     c);
            report(d->s, run, what, found, wanted);
        }
    }
    free(actual);
}

/* Only rank 0 has a prediction, but all take part in reading. */
static void compare(const declared *d, int run, const world *expected)
{
    const scenario *s = d->s;
    for (int variable = 0; variable < s->variable_count && s->runs[run].inspected; variable++)
        if (!s->variables[variable].desc.temporary)
            compare_variable(d, variable, run, expected);
    for (int scalar = 0; scalar < SCALARS && expected->values; scalar++) {
        char what[16];
        snprintf(what, sizeof what, "s%d", scalar);
        if (slv_scalar_get(d->scalars[scalar]) != expected->scalars[scalar])
            report(s, run, what, slv_scalar_get(d->scalars[scalar]), expected->scalars[scalar]);
    }
    for (int graph = 0; graph < s->graph_count && expected->values && !twists.rejects; graph++)
        if (slv_graph_passes(d->graphs[graph]) != expected->passes[graph])
            report(s, run, "a count of passes", (double)slv_graph_passes(d->graphs[graph]),
                   (double)expected->passes[graph]);
}

static slv_status raise_parameter(const slv_run_result *so_far, void *parameter)
{
    (void)so_far;
    slv_scalar_set(parameter, slv_scalar_get(parameter) + 1);
    return SLV_OK;
}

static void add_rejection(const declared *d, slv_graph *graph)
{
    const double longest = STEP_LENGTH;
    ADD(graph, .kernel = &reject_long_steps,
        .uses = {slv_computes(VARIABLE(d->grid, graph->name, .temporary = true)),
                 slv_reads_scalar(slv_dt(d->rt)), slv_constant(&longest, sizeof longest),
                 slv_reduces(slv_rejection(d->rt))});
}

/* Their reductions are not undone. */
static bool has_loops_that_reduce(const scenario *s)
{
    for (const graph_plan *graph = s->graphs; graph < s->graphs + s->graph_count; graph++)
        for (int n = 0; n < graph->task_count; n++)
            if (graph->tasks[n].body == LOOP && s->graphs[graph->tasks[n].inner].terms)
                return true;
    return false;
}

static void force_streaming(slv_graph *graph)
{
    graph->rt->placement.cache_bytes = 1;
    slv_dt(graph->rt); /* or the run would make it, and compile again */
    const slv_program *program = slv_program_of(graph);
    assert_fine(graph->rt);
    SLV_FOR_EACH (plan, program->plans)
        (*plan)->streaming = (slv_streaming){.on = true, .trial_start = INT64_MAX};
}

static void execute(declared *d, int index)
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
        .user = d->scalars[PARAMETER],
    };
    if (slv_run(graph, &desc, NULL) != SLV_OK)
        report(d->s, index, slv_failure_message(d->rt), slv_failure(d->rt), SLV_OK);
}

/* Loops that would not converge get a fixed number of passes. */
static void predict_on_first_rank(scenario *s, world expected[MOST_RUNS])
{
    int converges = here.rank > 0 || predict(s, expected);
    MPI_Bcast(&converges, 1, MPI_INT, 0, here.comm);
    if (converges)
        return;
    free_worlds(expected);
    for (int graph = 0; graph < s->graph_count; graph++)
        for (int task = 0; task < MOST_TASKS; task++)
            s->graphs[graph].tasks[task].until_negative = false;
    assert_true(here.rank > 0 || predict(s, expected));
}

/* Tiles of a few points, so that most points are near one's side. */
static void choose_skewing(dice *shared, dice *own, char *flags, size_t size)
{
    const int passes = roll(shared, 1, 5);
    const bool is_reproducible = one_in(shared, 4);
    const int sizes[] = {one_in(own, 2) ? roll(own, 1, 30) : 1000, roll(own, 1, 9),
                         roll(own, 1, 3)};
    snprintf(flags, size, "--skew-steps %d --skew-tile %d,%d,%d %s", passes, sizes[0], sizes[1],
             sizes[2], is_reproducible ? "--reproducible" : "");
}

/* With a `tally`, the case is skewed as far as it allows, and is counted there. */
static void check_case(skew_tally *tally)
{
    static scenario s;
    static declared d;
    world expected[MOST_RUNS] = {0};
    generate_scenario(&s, here.seed, tally != NULL);
    predict_on_first_rank(&s, expected);
    if (getenv("PROPERTY_VERBOSE") && here.rank == 0) {
        fprintf(stderr, "PROPERTY_SEED=%" PRIu64 "\n", here.seed);
        print_scenario(&s);
    }

    dice shared = {~here.seed};
    dice own = {here.seed << 8 | (uint64_t)here.rank};
    twists.streams = one_in(&shared, 2);
    twists.rejects = one_in(&shared, 6) && !has_loops_that_reduce(&s);
    const bool splits_messages = one_in(&shared, 4);
    const bool is_timed = one_in(&shared, 5);
    const bool is_checked = one_in(&shared, here.device == CPU && !tally ? 3 : 12);
    static const char *const guards[] = {"", "", "--protect partial --inject-faults 40",
                                         "--protect full --inject-faults 40 --fault-tries 2"};
    const char *guard = is_checked ? "" : guards[roll(&shared, 0, SLV_LENGTH(guards) - 1)];
    const bool delegates = one_in(&shared, 4);
    char skewing[96] = "";
    if (tally) {
        choose_skewing(&shared, &own, skewing, sizeof skewing);
        guard = one_in(&shared, 10) ? guard : "";
    }
    char flags[288];
    snprintf(flags, sizeof flags, "--threads %d %s %s %s %s %s %s", roll(&own, 1, 4), guard,
             skewing, splits_messages ? "--max-message-bytes 200" : "",
             is_timed ? "--stall-report 100" : "", is_checked ? "--check" : "",
             delegates ? "--tree-shape mpi" : "");
    if (getenv("PROPERTY_VERBOSE"))
        fprintf(stderr, "rank %d: %s\n", here.rank, flags);
    declare_data(&d, &s, lenient(start(flags)));
    assert_fine(d.rt);
    for (int run = 0; run < s.run_count; run++) {
        if (here.device == HYBRID && !one_in(&own, 3)) {
            d.grid->store->wanted_cpu_part = roll(&own, 0, 6) / 6.0;
            d.rt->declarations++;
        }
        if (here.ranks > 1 && one_in(&shared, 3))
            shuffle_shares(d.grid, here.seed + (uint64_t)run);
        execute(&d, run);
        compare(&d, run, &expected[run]);
        if (tally)
            count_skewing(d.graphs[s.runs[run].graph], tally);
    }
    finish(d.rt);
    free_worlds(expected);
}

static int usual_cases(void)
{
    return here.ranks == 1 ? CASES_ON_ONE_RANK : CASES_ON_MANY_RANKS;
}

static void check_plain_case(void)
{
    check_case(NULL);
}

static void random_programs_match_a_serial_evaluation(void)
{
    for_each_seed(usual_cases(), check_plain_case);
}

static skew_tally skewed;

static void check_skewed_case(void)
{
    check_case(&skewed);
}

static void skewed_programs_match_a_serial_evaluation(void)
{
    skewed = (skew_tally){0};
    for_each_seed(usual_cases(), check_skewed_case);
    if (here.rank == 0 && !getenv("PROPERTY_CASES"))
        assert_true(skewed.chain_tiles > 0 && skewed.leapt_passes > 0);
}

const test property_tests[] = {
    TEST(random_programs_match_a_serial_evaluation, 1, CPU | GPU | HYBRID),
    TEST(random_programs_match_a_serial_evaluation, 2, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 3, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 4, EVERY_DEVICE),
    TEST(random_programs_match_a_serial_evaluation, 5, EVERY_DEVICE),
    TEST(skewed_programs_match_a_serial_evaluation, 1, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 2, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 3, CPU),
    TEST(skewed_programs_match_a_serial_evaluation, 5, CPU),
    {0},
};

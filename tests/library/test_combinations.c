/* Runs the table of docs/reference/combinations.md. Each cell is run on each device, with and
 * without levels, and must be refused exactly if the table refuses some pair among all that. */
#include "combination_kernels.h"
#include "property/kernels.h"
#include "scheduler/execute/program.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"
#include "support/spy.h"

#include <string.h>

enum {
    CELLS = 16,
    STEPS = 4
};

typedef enum feature {
    KERNELS,
    FUNCTIONS,
    NODES,
    PER_PATCH,
    LOOPS,
    OWN_REDUCTION,
    RELATIVES,
    SCATTERS,
    SOLVERS,
    PARTICLES,
    COLLECTIVES,
    FAMILIES,
    SAVED,
    REJECTION,
    LEVELS,

    /* These must change no result. */
    ON_GPU,
    ON_BOTH,
    PROTECT,
    SKEW,
    BALANCE,
    RESTART,
    DRY_RUN,
    FEATURES
} feature;

/* Has a bit for each. */
typedef unsigned feature_set;

static bool has(feature_set set, feature one)
{
    return set >> one & 1;
}

typedef struct model {
    slv_runtime *rt;
    slv_grid *grid;
    slv_graph *init;
    slv_graph *step;
    slv_var *u;
    slv_var *result; /* of the feature that is not in every model */
    bool told_of_restart;
} model;

static slv_var *numbered(const model *m, const char *name, slv_centering centering)
{
    slv_var *var = VARIABLE(m->grid, name, centering);
    WALL(var, SLV_EVERY_WALL, SLV_DIRICHLET);
    ADD(m->init, .name = name, .kernel = &number_points, .uses = {slv_computes(var)});
    return var;
}

static void add_diffusion(slv_graph *graph, slv_var *var)
{
    static const int radius = 1;
    ADD(graph, .kernel = &diffuse,
        .uses = {slv_reads_old(var, radius), slv_computes(var),
                 slv_constant(&radius, sizeof radius),
                 slv_reduces(SCALAR(graph->rt, graph->name, SLV_REDUCE_MAX))});
}

/* Its uses are a variable on cells, and one on cells or patches. */
static slv_status copy_first_cell(const slv_patch *patch)
{
    const int *first = patch->cells.lo;
    const slv_box box = slv_patch_box(patch, 1);
    const bool per_patch = *(const slv_centering *)patch->user == SLV_PER_PATCH;
    SLV_FOR_BOX (box, i, j, k)
        SLV_ELEMENT(double, patch->views[1], i, j, k) = SLV_ELEMENT(
            double, patch->views[0], per_patch ? first[0] : i, per_patch ? first[1] : j, k);
    return SLV_OK;
}

static void add_function_for(model *m, const slv_centering *centering)
{
    m->result = VARIABLE(m->grid, "copy", *centering);
    ADD(m->step, .function = copy_first_cell, .repeatable = true, .user = (void *)centering,
        .uses = {slv_reads_new(m->u, 0), slv_computes(m->result)});
}

static void add_function(model *m)
{
    static const slv_centering cells = SLV_CELL;
    add_function_for(m, &cells);
}

static void add_per_patch(model *m)
{
    static const slv_centering patches = SLV_PER_PATCH;
    add_function_for(m, &patches);
}

static void add_nodes(model *m)
{
    slv_var *faces = numbered(m, "faces", SLV_FACE_Y);
    m->result = numbered(m, "nodes", SLV_NODE);
    ADD(m->step, .kernel = &add_one, .uses = {slv_reads_old(m->result, 0), slv_computes(faces)});
    ADD(m->step, .kernel = &add_one, .uses = {slv_reads_new(faces, 0), slv_computes(m->result)});
}

static void add_loop(model *m)
{
    slv_graph *inner = slv_graph_create(m->rt, "inner");
    add_diffusion(inner, m->result = numbered(m, "v", SLV_CELL));
    REPEAT(m->step, inner, .max_passes = 2);
}

static void add_own_reduction(model *m)
{
    slv_scalar *total = SCALAR(m->rt, "total", SLV_REDUCE_SUM);
    m->result = numbered(m, "v", SLV_CELL);
    ADD(m->step, .kernel = &add_up, .uses = {slv_reads_new(m->u, 0), slv_reduces(total)});
    ADD(m->step, .kernel = &add_scalar, .uses = {slv_modifies(m->result), slv_reads_scalar(total)});
}

static void add_relative(model *m)
{
    m->result = VARIABLE(slv_grid_create_coarser(m->grid, (int[3]){2, 2}), "coarse");
    ADD(m->step, .kernel = &copy_across, .uses = {slv_reads_new(m->u, 0), slv_computes(m->result)});
}

static void add_scatter(model *m)
{
    m->result = numbered(m, "v", SLV_CELL);
    ADD(m->step, .kernel = &give_to_next_cell,
        .uses = {slv_reads_new(m->u, 0), slv_with_resolution(slv_scatters(m->result, 1), 0x1p-10)});
}

static void add_solver(model *m)
{
    m->result = numbered(m, "v", SLV_CELL);
    slv_graph_solve(m->step,
                    &(slv_solve_desc){.solution = m->result, .rhs = slv_reads_new(m->u, 0)});
}

static void add_particles(model *m)
{
    slv_particles *set = slv_particles_create(m->grid, &(slv_particles_desc){.name = "dust"});
    m->result = slv_particles_position(set);
    ADD(m->step, .kernel = &bear_in_a_row,
        .births = slv_reads_scalar(SCALAR(m->rt, "births", .value = 5)),
        .uses = {slv_reads_new(slv_particles_number(set), 0), slv_computes(m->result)});
}

static void add_collective(model *m)
{
    m->result = VARIABLE(m->grid, "sums");
    slv_graph_add_collective(
        m->step, &(slv_collective_desc){SLV_COLLECTIVE_ALL_REDUCE, .reduction = SLV_REDUCE_SUM},
        slv_reads_new(m->u, 0), slv_computes(m->result));
}

static void add_family(model *m)
{
    m->result = VARIABLE(m->grid, "species", .components = 3);
    ADD(m->init, .kernel = &number_points, .uses = {slv_each(slv_computes(m->result))});
    ADD(m->step, .kernel = &add_one,
        .uses = {slv_each(slv_reads_old(m->result, 0)), slv_each(slv_computes(m->result))});
}

static void add_saved_temporary(model *m)
{
    m->result = VARIABLE(m->grid, "saved", .temporary = true);
    ADD(m->step, .kernel = &add_one, .uses = {slv_reads_new(m->u, 0), slv_computes(m->result)});
    slv_bins_create(m->grid, &(slv_bins_desc){.by = SLV_BY_X, .fields = {m->result}});
}

static void add_rejection(model *m)
{
    static const double most = 0.6 * CELLS;
    ADD(m->step, .kernel = &reject_by_courant,
        .uses = {slv_computes(VARIABLE(m->grid, "courant", .temporary = true)),
                 slv_reads_scalar(slv_dt(m->rt)), slv_constant(&most, sizeof most),
                 slv_reduces(slv_rejection(m->rt))});
}

static void add_levels(model *m)
{
    static const slv_refined_region middle = {1, {0.3, 0.3}, {0.6, 0.8}};
    ADAPT(m->grid, .levels = 2, .patch = 4, .regions = &middle, .region_count = 1);
}

static const struct {
    const char *title;    /* is part of its row's and its column's */
    const char *words[2]; /* by one of which a refusal names it */
    void (*add)(model *m);
    const char *flags;
} features[FEATURES] = {
    [KERNELS] = {.title = "Kernels"},
    [FUNCTIONS] = {"Patch functions", {"patch function"}, .add = add_function},
    [NODES] = {"nodes and faces", .add = add_nodes},
    [PER_PATCH] = {"Per-patch", {"per-patch", "patch function"}, .add = add_per_patch},
    [LOOPS] = {"Inner loops", {"inner loop"}, .add = add_loop},
    [OWN_REDUCTION] = {"in its own pass", {"reduction"}, .add = add_own_reduction},
    [RELATIVES] = {"related grid", {"another grid", "several grids"}, .add = add_relative},
    [SCATTERS] = {"Scatter", {"scatters"}, .add = add_scatter},
    [SOLVERS] = {"Solvers", {"solve"}, .add = add_solver},
    [PARTICLES] = {"Particles", {"particles"}, .add = add_particles},
    [COLLECTIVES] = {"Collective", {"collective"}, .add = add_collective},
    [FAMILIES] = {"family", {"family"}, .add = add_family},
    [SAVED] = {"Saved temporaries", .add = add_saved_temporary},
    [REJECTION] = {"Rejected", {"reject"}, .add = add_rejection},
    [LEVELS] = {"Refined", {"refined", "several levels"}, .add = add_levels},
    [ON_GPU] = {"GPU", .words = {"GPU", "--device"}},
    [ON_BOTH] = {"Hybrid", .words = {"GPU", "--device"}},
    [PROTECT] = {"--protect", {"protect"}, .flags = "--protect full --inject-faults 8"},
    [SKEW] = {"--skew-steps", {"--skew-steps"}, .flags = "--skew-steps 2"},
    [BALANCE] = {"balancing", {"balanc"}, .flags = "--balance-every 2"},
    [RESTART] = {.title = "Restart"},
    [DRY_RUN] = {.title = "--dry-run"},
};

typedef enum verdict {
    UNSTATED,
    YES,
    LOCK_STEP,
    NO
} verdict;

static verdict table[FEATURES][FEATURES];

static feature feature_titled(const char *text)
{
    feature found = 0;
    while (found < FEATURES && !strstr(text, features[found].title))
        found++;
    if (found == FEATURES)
        fail_msg("no feature is called%s", text);
    return found;
}

static void read_cell(feature row, feature column, const char *text)
{
    static const char *const texts[] = {" ", " yes ", " lock step ", " no "};
    int found = 0;
    while (found < SLV_LENGTH(texts) && strcmp(text, texts[found]) != 0)
        found++;
    assert_true(found < SLV_LENGTH(texts));
    if (found == UNSTATED)
        return;
    assert_int_equal(table[row][column], UNSTATED);
    table[row][column] = table[column][row] = (verdict)found;
}

static void read_table(void)
{
    memset(table, 0, sizeof table);
    FILE *page = fopen(COMBINATIONS, "r");
    assert_non_null(page);
    feature columns[FEATURES] = {0};
    int count = 0;
    for (char line[1024]; fgets(line, sizeof line, page);) {
        char *rest = NULL;
        const char *title = strncmp(line, "| ", 2) == 0 ? strtok_r(line, "|\n", &rest) : NULL;
        const bool is_heading = count == 0;
        const char *text = NULL;
        for (int n = 0; title && (text = strtok_r(NULL, "|\n", &rest)); n++) {
            assert_true(n < (is_heading ? FEATURES : count));
            if (is_heading)
                columns[count++] = feature_titled(text);
            else
                read_cell(feature_titled(title), columns[n], text);
        }
    }
    assert_int_equal(fclose(page), 0);
    for (feature column = REJECTION; column < FEATURES; column++)
        for (feature row = 0; row < column; row++)
            assert_true(table[row][column] != UNSTATED || (row == ON_GPU && column == ON_BOTH));
}

static bool any_pair_is(feature_set set, verdict wanted)
{
    for (feature one = 0; one < FEATURES; one++)
        for (feature other = 0; other < one; other++)
            if (has(set, one) && has(set, other) && table[one][other] == wanted)
                return true;
    return false;
}

static bool names(const char *message, feature named)
{
    const char *const *words = features[named].words;
    return (words[0] && strstr(message, words[0])) || (words[1] && strstr(message, words[1]));
}

static bool names_a_refused_pair(const char *message, feature_set set)
{
    feature_set named = 0;
    for (feature each = 0; each < FEATURES; each++)
        named |= (unsigned)names(message, each) << each;
    return any_pair_is(set & named, NO);
}

static slv_runtime *start_with(feature_set set, const char *flags)
{
    char all[400];
    int used = snprintf(all, sizeof all, "--reproducible %s", flags);
    for (feature each = 0; each < FEATURES; each++)
        if (has(set, each) && features[each].flags)
            used += snprintf(all + used, sizeof all - (size_t)used, " %s", features[each].flags);
    const test_place place = here;
    here.device = has(set, ON_GPU) ? GPU : has(set, ON_BOTH) ? HYBRID : CPU;
    if (has(set, DRY_RUN)) {
        snprintf(all + used, sizeof all - (size_t)used, " --dry-run %d --dry-rank %d", here.ranks,
                 here.rank);
        here.comm = MPI_COMM_SELF;
    }
    slv_runtime *rt = start(all);
    here = place;
    return rt;
}

typedef struct outcome {
    slv_status status;
    char message[SLV_MESSAGE_SIZE];
    feature_set in_effect; /* of those that have a column */
    bool lock_step;
    uint64_t checksum;
} outcome;

static void observe(const model *m, const slv_run_result *ran, const char *printed, outcome *found)
{
    const slv_program *program = m->step->program;
    const bool dry = found->status == SLV_ANSWERED;
    const slv_faults faults = dry ? (slv_faults){0} : slv_faults_get(m->rt);
    const bool in_effect[FEATURES] = {
        [REJECTION] = dry || slv_graph_rejections(m->step) > 0,
        [LEVELS] = program->levels == 2,
        [ON_GPU] = m->rt->device && (dry || spy.counts.sweeps > 0),
        [ON_BOTH] = m->rt->device && m->rt->options.device == SLV_DEVICE_HYBRID,
        [PROTECT] = program->has_region && (dry || faults.recovered > 0),
        [SKEW] = program->loop->temporal_block || program->has_inner_temporal_block,
        [BALANCE] = dry || ran->imbalance >= 1,
        [RESTART] = dry ? m->told_of_restart : ran->first_step == STEPS,
        [DRY_RUN] = strstr(printed, "each pass of \"step\"") != NULL,
    };
    for (feature each = 0; each < FEATURES; each++)
        found->in_effect |= (unsigned)in_effect[each] << each;
    found->lock_step = program->steps_of_level[0] > 1;
    if (dry)
        return;
    const slv_var_stats result = measure(m->result);
    found->checksum =
        measure(m->u).checksum + (m->result->particles ? (uint64_t)result.count : result.checksum);
}

static outcome run_model(feature_set set, const char *flags, int steps)
{
    begin_capture(stderr);
    model m = {.rt = start_with(set, flags)};
    m.told_of_restart = strstr(end_capture(), "--restart") != NULL;
    m.grid = GRID(m.rt, {CELLS, CELLS}, .patch = {4, 4});
    m.init = slv_graph_create(m.rt, "init");
    m.step = slv_graph_create(m.rt, "step");
    slv_run_result ran = {0};
    const char *printed = "";
    if (!slv_failure(m.rt)) {
        add_diffusion(m.step, m.result = m.u = numbered(&m, "u", SLV_CELL));
        for (feature each = 0; each < FEATURES; each++)
            if (has(set, each) && features[each].add)
                features[each].add(&m);
        begin_capture(stdout);
        slv_run(m.step, &(slv_run_desc){m.init, .max_steps = steps, .dt.value = 1}, &ran);
        printed = end_capture();
    }
    outcome found = {.status = slv_failure(m.rt)};
    snprintf(found.message, sizeof found.message, "%s", slv_failure_message(m.rt));
    const bool works = found.status == SLV_OK || found.status == SLV_ANSWERED;
    if (works)
        observe(&m, &ran, printed, &found);
    finish_capturing(m.rt, stderr, !works);
    return found;
}

static outcome run_to_the_end(feature_set set)
{
    if (!has(set, RESTART))
        return run_model(set, "", 2 * STEPS);
    const char *folder = make_folder("combinations");
    char flags[300];
    snprintf(flags, sizeof flags, "--output %s --no-output --checkpoint-every %d", folder, STEPS);
    outcome found = run_model(set & ~(1U << DRY_RUN), flags, STEPS);
    snprintf(flags, sizeof flags, "--restart %s", folder);
    if (found.status == SLV_OK)
        found = run_model(set, flags, 2 * STEPS);
    remove_folder(folder);
    return found;
}

/* What is wrong, or NULL. */
static const char *fault_of(feature_set set, const outcome *found)
{
    if (any_pair_is(set, NO))
        return found->status != SLV_BAD_INPUT               ? "is not refused"
               : !names_a_refused_pair(found->message, set) ? "is not refused by name"
                                                            : NULL;
    if (found->status != (has(set, DRY_RUN) ? SLV_ANSWERED : SLV_OK))
        return "fails";
    if ((set & ~found->in_effect) >> REJECTION)
        return "is not all in effect";
    if (found->lock_step != any_pair_is(set, LOCK_STEP))
        return found->lock_step ? "runs in lock step" : "subcycles";
    const feature_set plain = set & ((1U << ON_GPU) - 1);
    return has(set, DRY_RUN) || set == plain || found->checksum == run_to_the_end(plain).checksum
               ? NULL
               : "changes the results";
}

static void check(feature_set set)
{
    const outcome found = run_to_the_end(set);
    const char *fault = fault_of(set, &found);
    if (!fault)
        return;
    for (feature each = 0; each < FEATURES; each++)
        if (has(set, each))
            fprintf(stderr, "%s; ", features[each].title);
    fail_msg("that combination %s. %s", fault, found.message);
}

static void each_cell_works_or_is_refused_by_name(void)
{
    read_table();
    const feature_set devices = 1U << ON_GPU | 1U << ON_BOTH;
    const feature_set device = here.device == GPU      ? 1U << ON_GPU
                               : here.device == HYBRID ? 1U << ON_BOTH
                                                       : 0;
    for (feature column = REJECTION; column < FEATURES; column++) {
        for (feature row = 0; row < column; row++) {
            const feature_set pair = 1U << row | 1U << column;
            const feature_set own = pair & devices;
            if (own ? own != device : here.device == HYBRID)
                continue;
            check(pair | device);
            if (!has(pair, LEVELS))
                check(pair | device | 1U << LEVELS);
        }
    }
}

SUITE(combinations) = {
    TEST(each_cell_works_or_is_refused_by_name, 2, CPU | GPU | HYBRID),
    {0},
};

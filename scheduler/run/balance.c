#include "scheduler/run/balance.h"

#include "datawarehouse/mesh/family.h"
#include "datawarehouse/mesh/partition.h"
#include "datawarehouse/particles/set.h"
#include "runtime/runtime.h"
#include "scheduler/graph/graph.h"
#include "scheduler/regrid/redistribute.h"
#include "scheduler/run/costs.h"

#include <stdlib.h>

/* Less than this is noise. */
#define LEAST_GAIN 0.05

/* To copy a byte to memory that has never been touched. */
#define SECONDS_PER_BYTE 1e-9

/* Costs become whole numbers with this sum, which add up alike on every rank. */
#define WHOLE_COST 0x1p50

enum {
    USUAL_STEPS = 20
};

static int64_t steps_between_reviews(const slv_runtime *rt, const slv_balance_desc *desc)
{
    const int64_t every = rt->options.balance_every ? rt->options.balance_every : desc->every;
    if (every == 0)
        return desc->costs ? USUAL_STEPS : 0;
    return every < INT32_MAX ? every : INT32_MAX;
}

/* NULL if there is nothing to balance. */
static slv_grid *root_to_balance(const slv_graph *graph, const slv_balance_desc *desc)
{
    if (graph->rt->ranks == 1 || !steps_between_reviews(graph->rt, desc))
        return NULL;
    const slv_grid *grid = desc->costs ? desc->costs->grid : slv_largest_grid(graph);
    return grid ? (slv_grid *)slv_root_of(grid) : NULL;
}

int64_t slv_balance_interval(const slv_graph *graph, const slv_balance_desc *desc)
{
    return root_to_balance(graph, desc) ? steps_between_reviews(graph->rt, desc) : 0;
}

static bool has_collective(const slv_grid *root)
{
    for (const slv_graph *graph = root->rt->graphs; graph; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            for (int n = 0; task->collective && n < task->use_count; n++)
                if (task->desc.uses[n].var && slv_root_of(task->desc.uses[n].var->grid) == root)
                    return true;
    return false;
}

bool slv_needs_one_box(const slv_grid *root)
{
    bool needs = root->rt->options.device == SLV_DEVICE_HYBRID || has_collective(root);
    for (const slv_grid *grid = root; grid; grid = grid->next_relative)
        needs |= grid->hierarchy || grid->wishes.undivided;
    return needs;
}

const char *slv_mistake_in_balance(const slv_graph *graph, const slv_run_desc *desc)
{
    const slv_var *costs = desc->balance.costs;
    if (desc->balance.every < 0)
        return "balance.every is negative";
    if (costs && (costs->grid->rt != graph->rt || costs->particles || costs->temporary ||
                  costs->components > 1))
        return "balance.costs must be a grid variable of this runtime, with one component, and no "
               "temporary";
    const slv_grid *root = root_to_balance(graph, &desc->balance);
    if (!root)
        return NULL;
    const slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    if (hierarchy && costs && costs->grid->hierarchy != hierarchy)
        return "the costs of a refined grid must be a variable of that grid";
    if (root->info.patch_count > SLV_MAX_BALANCED_PATCHES)
        return "a balanced grid may have at most 4194304 patches; make them larger";
    if (has_collective(root))
        return "a grid with a collective task cannot be balanced, since its shares are the buffers";
    return NULL;
}

slv_balancer slv_balance_begin(const slv_graph *graph, const slv_run_desc *desc, int64_t step)
{
    slv_grid *root = root_to_balance(graph, &desc->balance);
    graph->rt->times_tiles = root && !desc->balance.costs;
    if (graph->rt->times_tiles)
        root->patch_times =
            slv_calloc(graph->rt, (size_t)root->info.patch_count, sizeof *root->patch_times);
    return (slv_balancer){root,
                          root ? slv_hierarchy_of(graph) : NULL,
                          desc,
                          steps_between_reviews(graph->rt, &desc->balance),
                          .due = step + 1,
                          .since = step};
}

void slv_balance_end(slv_balancer *balancer)
{
    slv_grid *root = balancer->root;
    if (!root)
        return;
    root->rt->times_tiles = false;
    free((void *)root->patch_times);
    root->patch_times = NULL;
    free(balancer->costs);
}

bool slv_move_pays(slv_prospect prospect, double part)
{
    const double steps = fmin(prospect.steps_passed, prospect.steps_left);
    return part < 1 - LEAST_GAIN && (1 - part) * prospect.step_seconds * steps > prospect.price;
}

static double own_costs(const slv_balancer *b, const slv_program *program, double *costs)
{
    slv_var *given = b->desc->balance.costs;
    if (!given || given->has_value)
        return slv_add_costs((slv_patch_costs){b->root, costs, .earlier = b->costs}, program,
                             given);
    slv_fail(program->rt, SLV_BAD_INPUT,
             "cannot balance the load: no graph that has run computes the cost \"%s\"",
             given->name);
    return 0;
}

static double steps_left(const slv_balancer *b, const slv_run_result *so_far)
{
    const slv_run_desc *desc = b->desc;
    const double steps = desc->max_steps ? (double)(desc->max_steps - so_far->steps) : HUGE_VAL;
    return desc->end_time == 0
               ? steps
               : fmin(steps, (desc->end_time - so_far->time) / slv_dt(b->root->rt)->value);
}

/* A move gives every array new memory, and compiles the graph again. */
static double price_of_move(const slv_balancer *b, const slv_program *program)
{
    double bytes = slv_array_bytes_of(program);
    for (const slv_particles *set = program->rt->particles; set; set = set->next)
        bytes += (double)set->all.end * (double)slv_particle_bytes(set);
    return b->compile_seconds + fmax(b->move_seconds, SECONDS_PER_BYTE * bytes);
}

/* Agrees on the costs of all patches. False is an agreed failure. */
static bool gather_costs(slv_balancer *b, const slv_program *program, double total)
{
    slv_runtime *rt = program->rt;
    const size_t count = (size_t)b->root->info.patch_count;
    double *own = slv_calloc(rt, count, sizeof *own);
    if (own)
        own_costs(b, program, own);
    if (!b->costs)
        b->costs = slv_calloc(rt, count, sizeof *b->costs);
    for (size_t n = 0; own && b->costs && n < count; n++)
        b->costs[n] = llround(own[n] / total * WHOLE_COST);
    free(own);
    if (slv_agree(rt))
        return false;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, b->costs, (int)count, MPI_INT64_T, MPI_SUM, rt->comm));
    return true;
}

/* Levels run one after another, so each is balanced by itself, and their highest costs add up. */
typedef struct loads {
    int levels;
    double highest[SLV_MAX_LEVELS];
    double total[SLV_MAX_LEVELS];
} loads;

static double sum_of(const double *values, int count)
{
    double sum = 0;
    for (int n = 0; n < count; n++)
        sum += values[n];
    return sum;
}

/* False is an agreed failure. */
static bool weigh_loads(const slv_balancer *b, const slv_program *program, loads *all)
{
    slv_runtime *rt = program->rt;
    all->levels = b->hierarchy ? slv_levels_in_use(b->hierarchy) : 1;
    double own[SLV_MAX_LEVELS] = {own_costs(b, program, NULL)};
    for (int level = 1; level < all->levels && !slv_failure(rt); level++)
        own[level] = slv_add_costs((slv_patch_costs){.grid = b->hierarchy->grids[level]}, program,
                                   b->desc->balance.costs);
    if (slv_agree(rt))
        return false;
    SLV_MPI(MPI_Allreduce(own, all->total, all->levels, MPI_DOUBLE, MPI_SUM, rt->comm));
    SLV_MPI(MPI_Allreduce(own, all->highest, all->levels, MPI_DOUBLE, MPI_MAX, rt->comm));
    return true;
}

typedef struct proposal {
    const slv_balancer *balancer;
    bool may_pair;
    slv_arena arena;
    slv_division division;
    double part; /* its highest cost, of the present one */
} proposal;

static void search(void *context)
{
    proposal *made = context;
    const slv_balancer *b = made->balancer;
    const int ranks = b->root->rt->ranks;
    const slv_cost_table table = slv_tabulate_costs(&made->arena, b->root, b->costs);
    made->division = slv_partition(&made->arena, &table, ranks);
    double highest = (double)slv_highest_cost(&made->arena, &table, made->division);
    const slv_division paired = made->may_pair
                                    ? slv_partition_in_pairs(&made->arena, &table, ranks,
                                                             (int64_t)((1 - LEAST_GAIN) * highest))
                                    : (slv_division){0};
    if (paired.cuts) {
        made->division = paired;
        highest = (double)slv_highest_cost(&made->arena, &table, paired);
    }
    made->part =
        highest / (double)slv_highest_cost(&made->arena, &table, slv_division_of(b->root, ranks));
}

static void propose(const slv_balancer *b, proposal *made)
{
    slv_runtime *rt = b->root->rt;
    made->balancer = b;
    slv_work_in(rt, &made->arena, search, made, "to balance the load");
}

/* The finer levels move when the graph is next prepared. False is an agreed failure. */
static bool move(const slv_balancer *b, const proposal *best)
{
    if (b->hierarchy) {
        b->hierarchy->stale = true;
        b->root->rt->declarations++;
    }
    return best->part >= 1 || !slv_change_shares(b->root, best->division);
}

static bool search_and_move(slv_balancer *b, const slv_program *program, slv_prospect prospect,
                            const loads *all)
{
    const double start = slv_seconds();
    /* Fused and skewed tiles need one box, and may well gain more than pairs would. */
    const bool shares_tiles =
        program->group_count || program->has_chain || program->has_temporal_block;
    proposal best = {.may_pair = !shares_tiles && !slv_needs_one_box(b->root), .part = 1};
    if (all->total[0] > 0 && gather_costs(b, program, all->total[0]))
        propose(b, &best);
    double highest = fmin(best.part, 1) * all->highest[0];
    for (int level = 1; level < all->levels; level++)
        highest += all->highest[level] *
                   slv_reprice_level(program, b->hierarchy->grids[level], b->desc->balance.costs);
    b->search_seconds = slv_seconds() - start;
    const bool moved = !slv_agree(program->rt) &&
                       slv_move_pays(prospect, highest / sum_of(all->highest, all->levels)) &&
                       move(b, &best);
    if (moved)
        b->move_seconds = slv_seconds() - start - b->search_seconds;
    slv_arena_free(&best.arena);
    return moved;
}

/* Every rank must come to the same decisions, so they rest on the highest of each figure. */
static bool judge_steps(slv_balancer *b, const slv_program *program, slv_run_result *so_far)
{
    slv_runtime *rt = program->rt;
    const double steps = (double)(so_far->steps - b->at_start.steps);
    loads all;
    if (!weigh_loads(b, program, &all))
        return false;
    struct {
        double step_seconds, price, search_seconds;
    } most = {(so_far->seconds - b->at_start.seconds) / steps, price_of_move(b, program),
              b->search_seconds};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &most, sizeof most / sizeof(double), MPI_DOUBLE, MPI_MAX,
                          rt->comm));
    const double total = sum_of(all.total, all.levels);
    so_far->imbalance = total > 0 ? sum_of(all.highest, all.levels) * rt->ranks / total : 1;

    if (1 / so_far->imbalance >= 1 - LEAST_GAIN)
        b->since = so_far->steps;
    slv_prospect prospect = {most.step_seconds, (double)(so_far->steps - b->since),
                             steps_left(b, so_far), most.price};
    slv_prospect at_best = prospect;
    at_best.price += most.search_seconds;
    if (!slv_move_pays(at_best, 1 / so_far->imbalance))
        return false;
    b->since = so_far->steps;
    return search_and_move(b, program, prospect, &all);
}

bool slv_balance_review(slv_balancer *balancer, const slv_program *program, slv_run_result *so_far)
{
    if (slv_balance_steps_left(balancer, so_far->steps) > 0)
        return false;
    const double start = slv_seconds();
    if (!balancer->watching)
        balancer->compile_seconds = so_far->compile_seconds - balancer->at_start.compile_seconds;
    slv_ledger *ledger = program->rt->ledger;
    const slv_account *before = slv_busy_outside_plans(ledger, SLV_IN_BALANCING);
    const bool moved = balancer->watching && judge_steps(balancer, program, so_far);
    slv_back_to(ledger, before);
    so_far->moves += moved;
    so_far->seconds += slv_seconds() - start;
    balancer->watching = !moved;
    balancer->due = so_far->steps + (moved ? 1 : balancer->every);
    balancer->at_start = *so_far;
    slv_forget_costs(program, balancer->root);
    return moved;
}

#include "scheduler/run/prepare.h"

#include "datawarehouse/mesh/family.h"
#include "scheduler/compile.h"
#include "scheduler/execute/split.h"
#include "scheduler/graph/subcycling.h"
#include "scheduler/graph/wall_reads.h"
#include "scheduler/regrid/rearrange.h"
#include "scheduler/regrid/redistribute.h"
#include "scheduler/run/balance.h"
#include "scheduler/run/drawings.h"
#include "scheduler/run/fusion_choice.h"

/* Deeper ghosts or a new split between the devices move every variable, and outdate every plan. */
static void refit_grids(const slv_task *task, void *unused)
{
    (void)unused;
    slv_refit(task->grid);
    for (int n = 0; n < task->use_count; n++)
        if (task->desc.uses[n].var && task->desc.uses[n].var->grid != task->grid)
            slv_refit(task->desc.uses[n].var->grid);
}

/* What needs one box a rank may be declared after balancing has paired the shares. */
static void unpair(const slv_grid *grid)
{
    slv_grid *root = (slv_grid *)slv_root_of(grid);
    if (slv_has_paired_shares(root) && slv_needs_one_box(root) && !slv_agree(root->rt))
        slv_change_shares(root, (slv_division){root->rt->ranks, NULL});
}

static void unpair_grids(const slv_task *task, void *unused)
{
    (void)unused;
    unpair(task->grid);
    for (int n = 0; n < task->use_count && task->collective; n++)
        if (task->desc.uses[n].var)
            unpair(task->desc.uses[n].var->grid);
}

static slv_status check_inputs(const slv_program *program)
{
    SLV_FOR_EACH (input, program->variables)
        if (input->first_reader && !input->var->has_value)
            return slv_fail(program->rt, SLV_BAD_INPUT,
                            "task \"%s\" needs \"%s\" as it was before graph \"%s\", but no graph "
                            "that has run computes it",
                            input->first_reader->desc.name, input->var->name,
                            program->loop->graph->name);
    return SLV_OK;
}

/* Ranks that declared different things would wait for each other's messages for ever. */
static void check_same_everywhere(const slv_graph *graph, uint64_t fingerprint)
{
    uint64_t both[] = {fingerprint, ~fingerprint};
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, both, 2, MPI_UINT64_T, MPI_BAND, graph->rt->comm));
    if (both[0] != ~both[1])
        slv_fail(graph->rt, SLV_BAD_INPUT,
                 "graph \"%s\" or its grid is not declared alike on every rank", graph->name);
}

static void release_program(void *object)
{
    slv_program_free((*(slv_graph **)object)->program);
}

/* Has slv_finish free whichever program the graph has then. */
static void hold_program(slv_graph *graph)
{
    slv_graph **holder = graph->has_been_compiled
                             ? NULL
                             : (slv_graph **)slv_adopt(graph->rt, sizeof(void *), release_program);
    if (holder)
        *holder = graph;
    graph->has_been_compiled = graph->has_been_compiled || holder;
}

/* Returns an agreed status. */
static slv_status compile_with_room(slv_graph *graph, uint64_t *fingerprint)
{
    do {
        slv_program_free(graph->program);
        slv_visit_tasks(graph, refit_grids, NULL);
        graph->program = slv_compile(graph, fingerprint);
    } while (graph->program && graph->program->lacks_ghosts);
    if (!slv_agree(graph->rt))
        check_same_everywhere(graph, *fingerprint);
    return slv_agree(graph->rt);
}

slv_status slv_program_compile(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    slv_program_free(graph->program);
    graph->program = NULL;
    hold_program(graph);
    slv_visit_tasks(graph, unpair_grids, NULL);
    /* The ghosts decide how levels are nested, and a restart does not run `init`. */
    for (slv_graph *each = rt->graphs; each; each = each->next) {
        slv_add_wall_reads(each);
        slv_ask_for_room_on_levels(each);
    }
    slv_visit_tasks(graph, refit_grids, NULL);
    slv_hierarchy *hierarchy = slv_hierarchy_of(graph);
    if (hierarchy && slv_refit_levels(hierarchy))
        return slv_failure(rt);
    uint64_t fingerprint = 0;
    slv_split_find(graph);
    slv_choose_fusion(graph);
    do {
        if (compile_with_room(graph, &fingerprint) || !graph->program)
            return slv_failure(rt);
    } while (slv_reconsider_fusion(graph, fingerprint));
    slv_write_drawings(rt);
    check_inputs(graph->program);
    return slv_agree(rt);
}

static bool is_outdated(const slv_program *program)
{
    if (!program || program->declarations != program->rt->declarations)
        return true;
    SLV_FOR_EACH (limit, program->limits)
        if (program->levels > 1 && limit->is_scaled != (limit->scalar->subcycling_runs > 0))
            return true;
    return false;
}

slv_program *slv_program_of(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    if (slv_agree(rt))
        return NULL;
    int outdated = is_outdated(graph->program);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &outdated, 1, MPI_INT, MPI_LOR, rt->comm));
    if (outdated && !slv_program_compile(graph))
        slv_program_open(graph->program);
    if (!slv_failure(rt))
        slv_program_reserve(graph->program);
    if (!slv_agree(rt))
        return graph->program;
    slv_program_free(graph->program);
    return graph->program = NULL;
}

#include "scheduler/run/dry_run.h"

#include "datawarehouse/mesh/shares.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "scheduler/diagnostics/diagnostic.h"
#include "scheduler/execute/temporal_block.h"
#include "scheduler/graph/graph.h"
#include "scheduler/run/demand.h"
#include "scheduler/run/limits.h"
#include "scheduler/run/modes.h"
#include "scheduler/run/prepare.h"
#include "scheduler/run/totals.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PEERS_SHOWN = 26
};

typedef struct report {
    slv_program *program;
    double compile_seconds;
    slv_traffic in_all; /* of one pass of each loop */
    double spare_bytes; /* of its temporal blocks */
} report;

/* It has neighbours on every side that any rank has. */
static int rank_in_middle(slv_arena *arena, const slv_grid *grid)
{
    const int *patches = grid->info.patches;
    const slv_box middle = slv_box_at(patches[0] / 2, patches[1] / 2, patches[2] / 2);
    return slv_shares_holding(arena, grid, grid->rt->ranks, middle).items->rank;
}

static void print_traffic(const char *when, const char *graph, slv_traffic traffic)
{
    printf("  %s \"%s\": sends %" PRId64 " (%s), receives %" PRId64 " (%s), all-reduces %d", when,
           graph, traffic.messages[SLV_SEND], slv_bytes_text(traffic.bytes[SLV_SEND]).text,
           traffic.messages[SLV_RECEIVE], slv_bytes_text(traffic.bytes[SLV_RECEIVE]).text,
           traffic.all_reduces);
    if (traffic.collectives > 0)
        printf(", other collectives %d", traffic.collectives);
    putchar('\n');
}

static void print_loop(report *it, const slv_loop *loop);

/* Substeps have been counted with their step. */
static void print_inner_loops(report *it, const slv_loop *loop)
{
    SLV_FOR_EACH (section, loop->sections)
        if (section->loop)
            (section->loop->substeps ? print_inner_loops : print_loop)(it, section->loop);
}

static void print_loop(report *it, const slv_loop *loop)
{
    const slv_traffic first =
        loop->prologue ? slv_traffic_of_plan(loop->prologue) : (slv_traffic){0};
    if (first.messages[SLV_SEND] + first.messages[SLV_RECEIVE] > 0)
        print_traffic("once, before", loop->graph->name, first);
    const slv_traffic pass = slv_traffic_of_pass(loop);
    print_traffic("each pass of", loop->graph->name, pass);
    if (loop->temporal_block) {
        char when[48];
        snprintf(when, sizeof when, "or each %d passes of", loop->temporal_block->most_passes);
        print_traffic(when, loop->graph->name, slv_traffic_of_plan(loop->temporal_block->plan));
        it->spare_bytes += slv_spare_bytes_of(loop->temporal_block);
    }
    it->in_all.messages[SLV_SEND] += pass.messages[SLV_SEND];
    it->in_all.bytes[SLV_SEND] += pass.bytes[SLV_SEND];
    it->in_all.all_reduces += pass.all_reduces;
    print_inner_loops(it, loop);
}

static void print_memory(const slv_runtime *rt, slv_memory_demand memory)
{
    printf("  host memory so far: arrays %s, message buffers %s, plans %s\n",
           slv_bytes_text(memory.arrays[SLV_HOST]).text,
           slv_bytes_text(memory.buffers[SLV_HOST]).text, slv_bytes_text(memory.plans).text);
    if (rt->device)
        printf("  GPU memory so far: arrays %s, message buffers %s\n",
               slv_bytes_text(memory.arrays[SLV_GPU]).text,
               slv_bytes_text(memory.buffers[SLV_GPU]).text);
    if (rt->particles)
        printf("  particles, whose number only a run can tell, come on top of all this\n");
}

static void print_levels(const slv_hierarchy *hierarchy)
{
    for (int level = 1; level < slv_levels_in_use(hierarchy); level++) {
        const slv_layout *layout = hierarchy->grids[level]->layout;
        int64_t cells = 0;
        SLV_FOR_EACH (block, layout->own)
            cells += slv_box_volume(block->cells);
        printf("  level %d: %" PRId64 " of its %" PRId64 " cells, in %d blocks\n", level, cells,
               layout->cell_count, layout->own.count);
    }
    if (hierarchy->desc.flagging)
        printf("  levels over flagged cells, which only a run can tell, come on top of all this\n");
}

static void print_report(void *context)
{
    report *it = context;
    slv_program *program = it->program;
    const slv_runtime *rt = program->rt;
    const slv_memory_demand memory = slv_memory_demand_of(rt);
    const slv_grid *grid = slv_largest_grid(program->loop->graph);
    const slv_box share = grid ? grid->layout->share : (slv_box){0};
    const slv_box cells = slv_box_empty(share) ? (slv_box){0} : slv_cells_of(grid, share);
    const int middle = grid ? rank_in_middle(&program->arena, grid) : 0;
    const slv_ranks peers = slv_peers_of(program);

    printf("\nGraph \"%s\" on rank %d of %d, compiled in %.3g ms\n", program->loop->graph->name,
           rt->rank, rt->ranks, 1e3 * it->compile_seconds);
    printf("  share: %d x %d x %d cells, patches %" PRId64 "; the grid's middle is on rank %d\n",
           slv_box_length(cells, 0), slv_box_length(cells, 1), slv_box_length(cells, 2),
           slv_box_volume(share), middle);
    if (program->levels > 0)
        print_levels(slv_hierarchy_of(program->loop->graph));
    printf("  neighbours: %d", peers.count);
    for (int n = 0; n < peers.count && n < PEERS_SHOWN; n++)
        printf("%s%d", n ? " " : ", ranks ", peers.items[n]);
    printf("%s\n", peers.count > PEERS_SHOWN ? " ..." : "");
    print_loop(it, program->loop);
    print_memory(rt, memory);
    if (it->spare_bytes > 0)
        printf("  temporal blocks take %s more, if twice that is free\n",
               slv_bytes_text(it->spare_bytes).text);
    printf("dry-run: cells=%" PRId64 " patches=%" PRId64 " middle_rank=%d neighbours=%d "
           "sends=%" PRId64 " sent_bytes=%.0f all_reduces=%d host_bytes=%.0f gpu_bytes=%.0f "
           "plan_bytes=%.0f compile_seconds=%.6f leap_bytes=%.0f\n",
           slv_box_volume(cells), slv_box_volume(share), middle, peers.count,
           it->in_all.messages[SLV_SEND], it->in_all.bytes[SLV_SEND], it->in_all.all_reduces,
           memory.arrays[SLV_HOST] + memory.buffers[SLV_HOST] + memory.plans,
           memory.arrays[SLV_GPU] + memory.buffers[SLV_GPU], memory.plans, it->compile_seconds,
           it->spare_bytes);
}

static void compile_and_report(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    const double start = slv_seconds();
    if (slv_failure(rt) || slv_program_compile(graph))
        return;
    report it = {graph->program, .compile_seconds = slv_seconds() - start};
    SLV_FOR_EACH (each, graph->program->variables)
        each->var->has_value = each->var->has_value || each->written;
    if (!slv_arena_try(&graph->program->arena, print_report, &it))
        slv_fail(rt, SLV_NO_MEMORY, "there is no memory to report on graph \"%s\"", graph->name);
    if (fflush(stdout) != 0)
        slv_fail(rt, SLV_SYSTEM_FAILED, "--dry-run: cannot write to standard output");
}

static bool writes_extracts(const slv_archive *archive)
{
    const slv_diagnostic *it = archive->writes_output ? archive->rt->diagnostics : NULL;
    while (it && it->kind != SLV_EXTRACT_KIND)
        it = it->next;
    return it != NULL;
}

static void review_files(slv_archive *archive, const slv_graph *step, const slv_run_desc *desc)
{
    slv_archive_schedule(archive, slv_is_timed(desc));
    slv_review_modes(step->program, desc, archive);
    if (!slv_failure(step->rt) && writes_extracts(archive))
        printf("The arrays of slices and coarsened fields come on top of all this.\n");
}

slv_status slv_dry_run(slv_graph *graph, const slv_run_desc *desc, bool steps)
{
    const bool again = graph->program != NULL;
    /* The output may add to the step: saved temporaries, and the totals of conserved variables. */
    slv_archive *archive = steps ? slv_archive_begin(graph, desc, NULL, &(int64_t){0}) : NULL;
    if (archive && archive->writes_output && slv_hierarchy_of(graph))
        slv_declare_totals(slv_hierarchy_of(graph));
    if (desc->init)
        compile_and_report(desc->init);
    graph->timed = slv_is_timed(desc);
    if (steps || !again)
        compile_and_report(graph);
    if (archive && !slv_failure(graph->rt))
        review_files(archive, graph, desc);
    if (archive)
        slv_archive_end(archive, 0);
    if (steps || again)
        slv_fail(graph->rt, SLV_ANSWERED, "--dry-run is over");
    return slv_agree(graph->rt);
}

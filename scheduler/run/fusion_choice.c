#include "scheduler/run/fusion_choice.h"

#include "runtime/host/cache.h"
#include "runtime/host/free_memory.h"
#include "scheduler/compile.h"
#include "scheduler/execute/group_node.h"
#include "scheduler/execute/step_trials.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Of linking a graph's kernels, and of compiling one of its tasks. */
#define LINKING_SECONDS 0.5
#define SECONDS_PER_TASK 1e-4

/* A graph that is estimated to save less begins unfused, and leaves the choice to its trials. */
#define PLAIN_GAIN 0.6

/* Of the free memory, for a trial that needs more arrays. */
#define PART_FOR_TRIAL 0.5

enum {
    /* With fewer points on a rank, a GPU has too few tiles that could take wide margins. */
    FEWEST_FOR_WIDE = 1 << 20,

    /* A program that keeps changing its walls or its shares would link kernels all the time. */
    MOST_LINKS = 8
};

/* Its trials are for the split between the devices. */
static bool is_hybrid(const slv_graph *graph)
{
    return graph->rt->options.device == SLV_DEVICE_HYBRID;
}

static void turn_off(slv_graph *graph, const char *why)
{
    graph->fusion.why_off = why;
    graph->trials.under_way = graph->trials.under_way && is_hybrid(graph);
}

static void take(slv_graph *graph, slv_fusion_kind kind)
{
    graph->fusion.kind = kind;
    graph->fusion.why_off =
        kind == SLV_FUSE_OFF ? "fusion has not proved faster for its graph" : NULL;
}

static slv_fusion_kind estimate(const slv_graph *graph)
{
    const slv_grid *grid = slv_largest_grid(graph);
    const slv_runtime *rt = graph->rt;
    return grid && !slv_hierarchy_of(graph) &&
                   (!rt->device || grid->info.cell_count / rt->ranks >= FEWEST_FOR_WIDE)
               ? SLV_FUSE_WIDE
               : SLV_FUSE_NARROW;
}

void slv_choose_fusion(slv_graph *graph)
{
    const slv_options *options = &graph->rt->options;
    slv_fusion *it = &graph->fusion;
    if (it->stands && it->kernels == graph->rt->kernels)
        return;
    *it = (slv_fusion){.kernels = graph->rt->kernels, .links = it->links};
    if (!is_hybrid(graph))
        graph->trials = (slv_step_trials){0};
    take(graph, options->fuse == SLV_FUSE_AUTO ? estimate(graph) : (slv_fusion_kind)options->fuse);
    if (options->fuse == SLV_FUSE_OFF)
        turn_off(graph, "--fuse is off");
    else if (options->fuse == SLV_FUSE_AUTO && options->skew.passes)
        turn_off(graph, "--skew-steps is given");
}

static slv_short_text key_of(const slv_graph *graph)
{
    const slv_runtime *rt = graph->rt;
    slv_short_text key;
    snprintf(key.text, sizeof key.text, "%s %" PRIx64 " %d %d %.0f %.40s", SLV_VERSION,
             graph->fusion.fingerprint, rt->ranks, rt->placement.least.most_threads,
             rt->placement.least.own, rt->device ? rt->device->name : "cpu");
    return key;
}

/* SLV_FUSE_AUTO if there is none. */
static slv_fusion_kind remembered_choice(const slv_graph *graph)
{
    const slv_runtime *rt = graph->rt;
    const slv_bytes entry =
        rt->rank == 0 || rt->dry ? slv_cache_get(rt, key_of(graph).text) : (slv_bytes){0};
    int kind = entry.size == 1 && entry.data[0] <= SLV_FUSE_WIDE ? entry.data[0] : SLV_FUSE_AUTO;
    free(entry.data);
    SLV_MPI(MPI_Bcast(&kind, 1, MPI_INT, 0, rt->comm));
    return (slv_fusion_kind)kind;
}

/* True if that is another than the estimate. No timing may change the last bits of a sum. So skewed
 * steps, which save more traffic than a group can, are taken without one. So are groups with a sum,
 * if they plainly gain and repeat little work. Any other sum stays apart. */
static bool make_first_choice(slv_graph *graph, uint64_t fingerprint)
{
    slv_fusion *it = &graph->fusion;
    const slv_fusion_kind estimated = it->kind;
    const slv_program *program = graph->program;
    const bool is_plain_gain = program->saved_cost >= PLAIN_GAIN * program->unfused_cost;
    it->stands = true;
    it->fingerprint = fingerprint;
    if (graph->rt->options.fuse != SLV_FUSE_AUTO ||
        (program->fuses_sum && is_plain_gain && !program->has_march))
        return false;
    if (is_hybrid(graph)) {
        take(graph, is_plain_gain ? estimated : SLV_FUSE_OFF);
        return !is_plain_gain;
    }
    turn_off(graph, "its steps are skewed instead");
    if ((!graph->rt->device && slv_would_block_in_time(graph)) | slv_agree(graph->rt))
        return true;
    it->is_timed = true;
    const slv_fusion_kind remembered = remembered_choice(graph);
    /* On levels, the GPU's narrow groups do not march, so they have little to lose. */
    const bool begins_fused = is_plain_gain || (graph->rt->device && program->levels > 0);
    it->candidates[!begins_fused] = estimated;
    it->candidates[begins_fused] = SLV_FUSE_OFF;
    it->candidates[2] = estimated == SLV_FUSE_WIDE ? SLV_FUSE_NARROW : SLV_FUSE_WIDE;
    take(graph, remembered == SLV_FUSE_AUTO ? it->candidates[0] : remembered);
    graph->trials.under_way = remembered == SLV_FUSE_AUTO;
    return it->kind != estimated || program->fuses_sum;
}

/* False if any rank could not. */
static bool link_kernels(slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    bool is_new = false;
    int found[2] = {0}; /* a lack, and a new kernel */
    SLV_FOR_EACH (launch, graph->program->launches)
        found[0] =
            found[0] || !((*launch)->module = slv_module_for(rt, &(*launch)->source, &is_new));
    found[1] = is_new;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, found, 2, MPI_INT, MPI_LOR, rt->comm));
    graph->fusion.links += found[1];
    return !found[0];
}

bool slv_reconsider_fusion(slv_graph *graph, uint64_t fingerprint)
{
    slv_runtime *rt = graph->rt;
    slv_fusion *it = &graph->fusion;
    if (graph->program->group_count == 0)
        return false;
    if (!it->stands && make_first_choice(graph, fingerprint))
        return true;
    if (!rt->device || rt->dry)
        return false;
    if (it->links >= MOST_LINKS && rt->options.fuse == SLV_FUSE_AUTO)
        turn_off(graph, "its graph changes too often to link kernels for it");
    else if (!link_kernels(graph))
        turn_off(graph, "kernels cannot be linked");
    return it->why_off != NULL;
}

static bool has_room_for_trials(const slv_graph *graph)
{
    slv_runtime *rt = graph->rt;
    int sharers = 1;
    SLV_MPI(MPI_Comm_size(rt->machine, &sharers));
    const double free_bytes =
        rt->device ? (double)rt->device->calls->free_bytes(rt->device) : slv_host_bytes_free(rt);
    int fits = graph->program->unfused_bytes * sharers <= PART_FOR_TRIAL * free_bytes;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_LAND, rt->comm));
    return fits;
}

void slv_review_fusion(slv_graph *graph, int64_t steps, double seconds)
{
    slv_runtime *rt = graph->rt;
    slv_step_trials *trials = &graph->trials;
    const double price =
        SLV_MOST_TRIALS * SECONDS_PER_TASK * graph->task_count + (rt->device ? LINKING_SECONDS : 0);
    if (!graph->fusion.is_timed || !trials->under_way ||
        !slv_review_trial(graph, steps, seconds, price))
        return;
    if (trials->ended == 1 && !has_room_for_trials(graph)) {
        trials->under_way = false;
        return;
    }
    trials->under_way = trials->ended < SLV_MOST_TRIALS;
    take(graph,
         graph->fusion.candidates[trials->under_way ? trials->ended : slv_fastest_trial(trials)]);
    rt->declarations++;
    if (!trials->under_way && rt->rank == 0)
        slv_cache_put(rt, key_of(graph).text, (slv_bytes){&(char){(char)graph->fusion.kind}, 1});
}

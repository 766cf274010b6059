#include "scheduler/run/modes.h"

#include "runtime/runtime.h"
#include "scheduler/run/balance.h"

#include <stdio.h>

/* Passes of slv_run_once, before the graph is taken to be worth fusing. */
enum {
    FEWEST_REPEATS = 16
};

static const char *why_steps_go_singly(const slv_graph *graph, const slv_run_desc *desc)
{
    if (desc->max_steps == 1)
        return "it is run for one step at a time";
    if (desc->callback && desc->callback_every <= 1)
        return "its callback is due after every step";
    return desc->dt.from && slv_graph_reduces(graph, desc->dt.from)
               ? "each time step comes from a reduction of the step before"
               : NULL;
}

void slv_expect_run(slv_graph *graph, const slv_run_desc *desc)
{
    const slv_outlook before = graph->outlook;
    slv_outlook *outlook = &graph->outlook;
    outlook->takes_many_steps = outlook->takes_many_steps || !why_steps_go_singly(graph, desc);
    outlook->repeats = outlook->repeats || desc->max_steps != 1 || graph->passes >= FEWEST_REPEATS;
    outlook->until = desc->until ? desc->until : outlook->until;
    outlook->dt_from = desc->dt.from ? desc->dt.from : outlook->dt_from;

    /* Any graph may make the sum that the time step comes from. */
    const bool outdates_all = outlook->dt_from != before.dt_from;
    const bool outdates_own =
        outlook->takes_many_steps != before.takes_many_steps || outlook->until != before.until;
    if (outlook->repeats != before.repeats && graph->program && graph->program->awaits_repeats)
        graph->program->declarations = graph->rt->declarations - 1;
    for (const slv_graph *each = graph->rt->graphs; each; each = each->next)
        if (each->program && each->program->heeds_outlook &&
            (outdates_all || (outdates_own && each == graph)))
            each->program->declarations = graph->rt->declarations - 1;
}

/* `why` is NULL if the flag applies. */
static void judge(const slv_program *program, slv_mode_use *use, bool at_once, const char *flag,
                  const char *why, const char *remedy)
{
    const slv_graph *graph = program->loop->graph;
    int64_t *most_runs = why ? &use->missed_runs : &use->applied_runs;
    use->settled = use->settled || at_once;
    if (graph->reviews < *most_runs && !at_once)
        return;
    *most_runs = graph->reviews;
    if (!why)
        return;
    snprintf(use->refusal, sizeof use->refusal, "%s does not apply to graph \"%s\": %s; %s", flag,
             graph->name, why, remedy);
    if (at_once)
        slv_fail(program->rt, SLV_BAD_INPUT, "%s", use->refusal);
}

static void review_protection(const slv_program *program, bool is_step)
{
    slv_runtime *rt = program->rt;
    if (program->why_unprotected)
        judge(program, &rt->modes.protect, is_step, "--protect", program->why_unprotected,
              "to protect the other tasks, leave out the flag and set their `protect`");
    else
        judge(program, &rt->modes.protect, is_step, "--protect full",
              rt->options.protect != SLV_PROTECT_FULL || program->has_region
                  ? NULL
                  : "it has no kernel, and so no region to redo",
              "use --protect partial");
}

static const char *why_no_temporal_block(const slv_program *program, const slv_run_desc *desc,
                                         const slv_archive *archive)
{
    if (program->has_inner_temporal_block)
        return NULL;
    if (program->why_no_temporal_block)
        return program->why_no_temporal_block;
    const char *why = why_steps_go_singly(program->loop->graph, desc);
    if (why || !program->loop->temporal_block)
        return why ? why : "it has no kernel";
    if (!archive)
        return NULL;
    if (slv_balance_interval(program->loop->graph, &desc->balance) == 1)
        return "its balance is reviewed after every step";
    return slv_archive_due_each_step(archive);
}

static void review_skewing(const slv_program *program, const slv_run_desc *desc,
                           const slv_archive *archive)
{
    slv_runtime *rt = program->rt;
    const char *why = NULL;
    if (program->levels)
        why = "its grid is refined";
    else if (rt->options.skew.passes > 1)
        why = why_no_temporal_block(program, desc, archive);
    else if (!program->has_chain)
        why = program->why_no_chain ? program->why_no_chain : "it has no two kernels to chain";
    /* A temporal block may be made in an inner loop, of a graph that runs only once. */
    rt->modes.skew.settled = rt->modes.skew.settled || !why;
    judge(program, &rt->modes.skew, archive && desc->max_steps != 1, "--skew-steps", why,
          program->has_chain ? "--skew-steps 1 chains its kernels" : "leave out the flag");
}

bool slv_review_modes(const slv_program *program, const slv_run_desc *desc,
                      const slv_archive *archive)
{
    slv_runtime *rt = program->rt;
    const bool skews = rt->options.skew.passes && !rt->options.skew.off;
    if (rt->modes.lenient || !(skews || rt->options.protect))
        return true;
    program->loop->graph->reviews++;
    if (rt->options.protect)
        review_protection(program, archive != NULL);
    if (skews)
        review_skewing(program, desc, archive);
    return slv_agree(rt) == SLV_OK;
}

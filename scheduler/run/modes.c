#include "scheduler/run/modes.h"

#include "runtime/runtime.h"
#include "scheduler/compile/skew/rules.h"
#include "scheduler/run/balance.h"

#include <stdio.h>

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
              rt->options.protect != SLV_PROTECT_FULL || program->has_region ? NULL
              : program->levels ? "a refined grid has no regions to redo"
                                : "it has no kernel, and so no region to redo",
              "use --protect partial");
}

static const char *why_no_leap(const slv_program *program, const slv_run_desc *desc,
                               const slv_archive *archive)
{
    if (program->has_inner_leap)
        return NULL;
    if (program->why_no_leap)
        return program->why_no_leap;
    const char *why = slv_why_steps_go_singly(program->loop->graph, desc);
    if (why || !program->loop->leap)
        return why ? why : "it has no kernel";
    if (!archive)
        return NULL;
    if (slv_balance_interval(program->loop->graph, &desc->balance) == 1)
        return "its balance is reviewed after every step";
    const slv_files_desc *files = &archive->files;
    return files->output.steps == 1 || files->checkpoint.steps == 1 ||
                   (archive->writes_output && files->history_every == 1)
               ? "a file is due after every step"
               : NULL;
}

static void review_skewing(const slv_program *program, const slv_run_desc *desc,
                           const slv_archive *archive)
{
    slv_runtime *rt = program->rt;
    const char *why = NULL;
    if (program->levels)
        why = "its grid is refined";
    else if (rt->options.skew.passes > 1)
        why = why_no_leap(program, desc, archive);
    else if (!program->has_chain)
        why = program->why_no_chain ? program->why_no_chain : "it has no two kernels to chain";
    /* A leap may be made in an inner loop, of a graph that runs only once. */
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

#include "scheduler/execute/body.h"

#include "scheduler/execute/guarded_call.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/scatter.h"

void slv_run_rare_body(slv_body *body, slv_job job, slv_body_function *function)
{
    slv_turns turns = body->guarded ? slv_turns_of(body->guarded, job.worker) : (slv_turns){0};
    turns.is_twin = job.as_twin;
    if (body->guarded)
        slv_fit_faults_to_particles(body->guarded);
    if (body->scatter)
        slv_open_targets(body->scatter, job.worker);
    function(body, job, body->guarded ? &turns : NULL);
    if (body->scatter)
        slv_close_targets(body->scatter, job.worker);
    if (!body->guarded)
        return;
    if (!job.as_twin)
        slv_spend_faults(body->guarded);
    slv_report_stuck_tile(job.plan->rt);
}

static void run_twin(slv_node *node, slv_job job)
{
    slv_node *owner = ((slv_twin_node *)node)->owner;
    job.as_twin = true;
    slv_resolve(owner->relocations);
    owner->kind->run(owner, job);
}

const slv_node_kind slv_twin_node_kind = {sizeof(slv_twin_node), .run = run_twin};

#include "scheduler/execute/body.h"

#include "scheduler/execute/guarded_call.h"
#include "scheduler/execute/injection.h"
#include "scheduler/execute/scatter.h"

#include <assert.h>

void slv_run_rare_body(slv_body *body, slv_job job, slv_body_function *function)
{
    assert(!body->scatter || !body->guarded); /* an update cannot be taken back */
    if (body->scatter) {
        slv_open_targets(body->scatter, job.worker);
        function(body, job, NULL);
        slv_close_targets(body->scatter, job.worker);
        return;
    }
    slv_turns turns = slv_turns_of(body->guarded, job.worker);
    turns.is_twin = job.as_twin;
    function(body, job, &turns);
    if (!job.as_twin)
        slv_spend_faults(body->guarded);
    slv_notice_stuck_tile(job.plan->rt);
}

static void run_twin(slv_node *node, slv_job job)
{
    slv_node *owner = ((slv_twin_node *)node)->owner;
    job.as_twin = true;
    slv_resolve(owner->relocations);
    owner->kind->run(owner, job);
}

const slv_node_kind slv_twin_node_kind = {sizeof(slv_twin_node), .run = run_twin};

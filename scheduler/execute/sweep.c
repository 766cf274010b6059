#include "scheduler/execute/sweep.h"

#include "datawarehouse/particles/bounds.h"
#include "runtime/guard/careful.h"
#include "scheduler/execute/check.h"
#include "scheduler/execute/injection.h"

static void sweep_near_particles(const slv_sweep_node *it)
{
    const slv_region *region = &it->body.task->desc.region;
    const slv_box near = slv_box_near(region->particles, it->member, region->ghosts);
    for (int n = 0; n < it->sweep.piece_count; n++) {
        slv_piece piece = it->sweep.pieces[n];
        piece.box = slv_box_intersect(piece.box, near);
        slv_sweep sweep = it->sweep;
        sweep.pieces = &piece;
        sweep.piece_count = 1;
        if (!slv_box_empty(piece.box))
            it->kernel->cpu(&sweep);
    }
}

static void sweep_on_host(slv_body *body, slv_job job, slv_turns *turns)
{
    slv_sweep_node *it = (slv_sweep_node *)body;
    it->sweep.streaming = it->may_stream && job.plan->streaming.on;
    if ((it->sweep.halted && *it->sweep.halted) ||
        (slv_check_is_near(&it->sampler) && !slv_check_sweep(&it->sampler, &it->sweep, true)))
        return;
    if (turns && slv_guard_is_active(turns->guard))
        slv_sweep_carefully(it->kernel, &it->sweep, *turns);
    else if (it->skips_far_points)
        sweep_near_particles(it);
    else
        it->kernel->cpu(&it->sweep);
}

static void run(slv_node *node, slv_job job)
{
    slv_run_body((slv_body *)node, job, sweep_on_host);
}

static void enqueue(slv_node *node, slv_queues at)
{
    slv_sweep_node *it = (slv_sweep_node *)node;
    if (at.checks)
        slv_check_on_device(&it->sampler, &it->sweep, at.first);
    if (it->body.guarded)
        slv_fit_faults_to_particles(it->body.guarded);
    at.rt->device->calls->sweep(at.rt->device, at.first, it->kernel, &it->sweep);
    if (it->body.guarded)
        slv_spend_faults(it->body.guarded);
}

const slv_node_kind slv_sweep_node_kind = {sizeof(slv_sweep_node), .is_body = true, .run = run,
                                           .enqueue = enqueue, .stamps_itself = true};

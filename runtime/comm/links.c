#include "runtime/comm/links.h"

#include "runtime/comm/notice.h"
#include "runtime/runtime.h"

#include <stdlib.h>

/* A rank that is stuck inside the driver or NCCL hears no notice. So the one that sent it waits
 * only this long for the others. */
#define PATIENCE_SECONDS 30.0

typedef struct slv_links {
    slv_notice notice;
    double failed_at; /* 0 unless this rank waits for the others to learn that */
    bool is_cut;
} slv_links;

static void lose_patience(slv_runtime *rt, slv_links *links, const char *cause)
{
    links->failed_at = links->failed_at > 0 ? links->failed_at : slv_seconds();
    if (slv_seconds() - links->failed_at < PATIENCE_SECONDS)
        return;
    slv_tell(rt, "error", "%s; other ranks still wait for rank %d in NCCL, so the job is aborted",
             cause, rt->rank);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void cut(slv_runtime *rt, slv_links *links)
{
    rt->device->calls->disconnect(rt->device);
    links->is_cut = true;
}

/* The rank whose GPU is dead cuts its links last. Otherwise the others might see a broken
 * connection first, and report that in place of the cause. */
void slv_links_attend(slv_runtime *rt)
{
    slv_links *links = rt->links;
    if (!links || links->is_cut)
        return;
    const bool is_dead = rt->device->failure[0] && slv_failure(rt);
    slv_notice_listen(&links->notice, is_dead ? SLV_DEVICE_FAILED : SLV_OK);
    if (is_dead) {
        lose_patience(rt, links, slv_failure_message(rt));
    } else if (atomic_load(&links->notice.raised)) {
        slv_notice_heed(&links->notice);
        cut(rt, links);
    }
}

bool slv_links_are_cut(const slv_runtime *rt)
{
    return rt->links->is_cut;
}

void slv_links_recover(slv_runtime *rt)
{
    slv_links *links = rt->links;
    if (!links)
        return;
    int any_dead = rt->device->failure[0] || atomic_load(&links->notice.raised);
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &any_dead, 1, MPI_INT, MPI_LOR, rt->comm));
    if (!any_dead)
        return;
    slv_notice_reset(&links->notice, SLV_DEVICE_FAILED);
    cut(rt, links);
}

static void attend_for_device(void *rt)
{
    slv_links_attend(rt);
}

static void release_links(void *object)
{
    slv_links *links = object;
    if (!links->notice.rt)
        return;
    links->notice.rt->device->attend = NULL;
    SLV_MPI(MPI_Comm_free(&links->notice.channel.comm));
}

typedef struct attempt {
    bool failed;
    char why_not[SLV_MESSAGE_SIZE / 4];
    slv_links waiting;
    slv_runtime *rt;
} attempt;

static void wait_after_attempt(void *context)
{
    attempt *it = context;
    if (it->failed)
        lose_patience(it->rt, &it->waiting, it->why_not);
}

/* Whether any rank has failed. All then have the first one's reason. */
static bool has_failed(attempt *it)
{
    slv_runtime *rt = it->rt;
    int first = it->failed ? rt->rank : rt->ranks;
    slv_meet_while(rt, &first, 1, MPI_INT, MPI_MIN, wait_after_attempt, it);
    if (first < rt->ranks)
        SLV_MPI(MPI_Bcast(it->why_not, sizeof it->why_not, MPI_CHAR, first, rt->comm));
    return first < rt->ranks;
}

static bool connect_all(attempt *it)
{
    slv_runtime *rt = it->rt;
    const slv_device_calls *calls = rt->device->calls;
    slv_job_name name = {{0}};
    it->failed = rt->rank == 0 && !calls->name_job(&name, it->why_not, sizeof it->why_not);
    if (has_failed(it))
        return false;
    SLV_MPI(MPI_Bcast(&name, sizeof name, MPI_BYTE, 0, rt->comm));
    it->failed =
        !calls->connect(rt->device, &name, rt->rank, rt->ranks, it->why_not, sizeof it->why_not);
    if (!has_failed(it))
        return true;
    calls->disconnect(rt->device);
    return false;
}

/* NULL if there is none. */
static const char *obstacle_to_links(const slv_runtime *rt)
{
    if (!rt->device)
        return "the run has no GPU";
    if (rt->options.device == SLV_DEVICE_HYBRID)
        return "under --device hybrid, the CPU needs the messages too";
    return rt->device->calls->connect ? NULL : "this build has no NCCL";
}

void slv_links_start(slv_runtime *rt)
{
    const char *obstacle = obstacle_to_links(rt);
    const bool asked = rt->options.gpu_messages == SLV_MESSAGES_NCCL;
    if (asked && obstacle)
        slv_fail(rt, SLV_BAD_INPUT, "--gpu-messages nccl: %s", obstacle);
    const bool can_serve = rt->options.gpu_messages == SLV_MESSAGES_AUTO && rt->ranks > 1 &&
                           !rt->placement.shares_gpus;
    int wanted = !obstacle && !rt->options.dry_ranks && (asked || can_serve);
    slv_links *links = wanted ? slv_adopt(rt, sizeof *links, release_links) : NULL;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &wanted, 1, MPI_INT, MPI_LAND, rt->comm));
    if (asked && !wanted && !rt->options.dry_ranks)
        slv_fail(rt, SLV_BAD_INPUT, "--gpu-messages nccl must be given to every rank");
    if (slv_agree(rt) || !wanted || !links)
        return;
    attempt it = {.rt = rt};
    if (!connect_all(&it)) {
        if (asked)
            slv_fail(rt, SLV_DEVICE_FAILED, "--gpu-messages nccl: %s", it.why_not);
        else if (rt->rank == 0)
            slv_tell(rt, "note", "messages go through MPI, since NCCL cannot start: %s",
                     it.why_not);
        return;
    }
    links->notice.rt = rt;
    SLV_MPI(MPI_Comm_dup(rt->comm, &links->notice.channel.comm));
    rt->device->attend = attend_for_device;
    rt->device->attendant = rt;
    rt->links = links;
}

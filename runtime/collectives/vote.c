#include "runtime/collectives/vote.h"

#include "runtime/collectives/request_list.h"
#include "runtime/comm/links.h"
#include "runtime/runtime.h"

#include <string.h>

enum {
    FOR_LINKS = 0
};

/* Within a task, the ranks may have enqueued different parts of the step's own messages. */
static bool can_stay(const slv_request_list *requests)
{
    slv_runtime *rt = requests->rt;
    return requests->awaited && requests->awaited->whole->request.stage == SLV_REQUEST_VOTING &&
           !requests->plan && !requests->enqueuing && !slv_device_status(rt) && !slv_failure(rt) &&
           !slv_links_are_cut(rt);
}

static void cast(slv_request_list *requests)
{
    slv_vote *vote = &requests->vote;
    memset(vote->ayes, 0, sizeof vote->ayes);
    for (const slv_listed_request *whole = requests->first; whole; whole = whole->next)
        if (whole->request.stage == SLV_REQUEST_VOTING)
            vote->ayes[whole->tag] = vote->is_open = true;
    if (!vote->is_open)
        return;
    vote->ayes[FOR_LINKS] = can_stay(requests);
    SLV_MPI(MPI_Iallreduce(MPI_IN_PLACE, vote->ayes, SLV_TAGS_IN_VOTE, MPI_UNSIGNED_CHAR, MPI_BAND,
                           vote->comm, &vote->request));
}

static void act(slv_request_list *requests)
{
    slv_runtime *rt = requests->rt;
    const unsigned char *ayes = requests->vote.ayes;
    for (slv_listed_request *whole = requests->first; whole; whole = whole->next) {
        if (whole->request.stage != SLV_REQUEST_VOTING || !ayes[whole->tag])
            continue;
        if (ayes[FOR_LINKS]) {
            slv_enqueue_rounds(&whole->request.on_links, 0);
            whole->request.stage = SLV_REQUEST_IDLE;
        } else {
            slv_request_start(&whole->request);
        }
    }
    if (ayes[FOR_LINKS])
        rt->device->calls->wait(rt->device);
}

void slv_vote_advance(slv_request_list *requests)
{
    slv_vote *vote = &requests->vote;
    if (!vote->is_set_up)
        return;
    if (!vote->is_open)
        cast(requests);
    int is_over = 0;
    if (vote->is_open)
        SLV_MPI(MPI_Test(&vote->request, &is_over, MPI_STATUS_IGNORE));
    if (!is_over)
        return;
    vote->is_open = false;
    act(requests);
}

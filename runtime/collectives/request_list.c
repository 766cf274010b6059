#include "runtime/collectives/request_list.h"

#include "runtime/base/agree.h"
#include "runtime/comm/links.h"
#include "runtime/runtime.h"

#include <sched.h>
#include <stdlib.h>

enum {
    NOTICE_TAG = 0,
    POLLS_BETWEEN_LISTENS = 64,
    POLLS_BETWEEN_TOKENS = 256
};

void slv_member_start(slv_collective *member)
{
    slv_request *request = &member->whole->request;
    member->active = true;
    atomic_store_explicit(&member->rounds, member->rounds + 1, memory_order_relaxed);
    if (request->desc.threads)
        slv_allreduce_arrive(&request->tree, member->thread);
    else if (request->on_links.by_links)
        request->stage = SLV_REQUEST_VOTING;
    else
        slv_request_start(request);
}

bool slv_member_done(slv_collective *member)
{
    slv_request *request = &member->whole->request;
    if (member->active)
        member->active = request->desc.threads
                             ? !slv_allreduce_released(&request->tree, member->thread)
                             : request->stage != SLV_REQUEST_IDLE;
    return !member->active;
}

static void advance(slv_listed_request *whole)
{
    if (whole->request.desc.threads)
        slv_allreduce_relay(&whole->request.tree);
    else if (whole->request.stage != SLV_REQUEST_IDLE)
        slv_request_done(&whole->request);
}

void slv_request_list_advance(slv_request_list *requests, slv_waiting waiting)
{
    slv_runtime *rt = requests->rt;
    requests->deadlock.was_busy |= waiting == SLV_NOT_WAITING;
    slv_vote_advance(requests);
    for (slv_listed_request *whole = requests->first; whole; whole = whole->next)
        advance(whole);
    if (requests->caught_up || (++requests->polls % POLLS_BETWEEN_LISTENS != 0 && !slv_failure(rt)))
        return;
    slv_notice_listen(&requests->notice, slv_failure(rt));
    if (requests->polls % POLLS_BETWEEN_TOKENS == 0)
        slv_deadlock_attend(requests, waiting);
    if (requests->vote.is_set_up && !rt->failure.agreed)
        slv_links_attend(rt);
}

int64_t slv_most_rounds(const slv_listed_request *whole)
{
    int64_t most = 0;
    for (int n = 0; n < whole->member_count; n++)
        most = whole->members[n].rounds > most ? whole->members[n].rounds : most;
    return most;
}

static void poll_requests(slv_runtime *rt)
{
    slv_request_list_advance(rt->requests, SLV_WAITING_IN_MEETING);
}

/* Has every member on every rank start and end as many rounds as any has started. */
static void catch_up(slv_listed_request *whole)
{
    slv_collective *const end = whole->members + whole->member_count;
    int64_t most = slv_most_rounds(whole);
    slv_meet(whole->requests->rt, &most, MPI_INT64_T, MPI_MAX);
    whole->request.wary = false;
    for (bool behind = true; behind;) {
        behind = false;
        slv_vote_advance(whole->requests);
        advance(whole);
        for (slv_collective *member = whole->members; member < end; member++) {
            if (slv_member_done(member) && member->rounds < most)
                slv_member_start(member);
            behind = behind || member->active;
        }
        if (behind)
            sched_yield();
    }
    whole->request.wary = true;
}

/* After a failure, one rank may come here from a free and another from the finish. */
static void catch_up_with_all(slv_request_list *requests)
{
    if (requests->caught_up)
        return;
    requests->caught_up = true;
    if (requests->rt->failure.agreed)
        slv_notice_reset(&requests->notice, slv_failure(requests->rt));
    if (requests->rt->failure.agreed && requests->vote.is_set_up)
        slv_links_recover(requests->rt);
    for (slv_listed_request *whole = requests->first; whole; whole = whole->next)
        catch_up(whole);
}

void slv_request_list_catch_up(slv_request_list *requests)
{
    if (requests && requests->rt->failure.agreed)
        catch_up_with_all(requests);
}

void slv_request_list_recover(slv_request_list *requests)
{
    if (!requests || !requests->rt->failure.agreed)
        return;
    catch_up_with_all(requests);
    requests->caught_up = false;
}

static void destroy(slv_listed_request *whole)
{
    slv_request_close(&whole->request);
    slv_arena_free(&whole->arena);
    free(whole);
}

static void unlist(slv_listed_request *whole)
{
    slv_listed_request **link = &whole->requests->first;
    while (*link && *link != whole)
        link = &(*link)->next;
    *link = whole->next;
    destroy(whole);
}

static void release_request_list(void *object)
{
    slv_request_list *requests = object;
    if (!requests->rt)
        return;
    catch_up_with_all(requests);
    for (slv_listed_request *whole = requests->first, *next = NULL; whole; whole = next) {
        next = whole->next;
        destroy(whole);
    }
    slv_deadlock_close(requests);
    SLV_MPI(MPI_Comm_free(&requests->notice.channel.comm));
    if (requests->vote.is_set_up)
        SLV_MPI(MPI_Comm_free(&requests->vote.comm));
}

/* NULL is an agreed failure. */
static slv_request_list *request_list_of(slv_runtime *rt)
{
    slv_request_list *requests = rt->requests || slv_failure(rt)
                                     ? rt->requests
                                     : slv_adopt(rt, sizeof *requests, release_request_list);
    if (slv_agree(rt) || !requests)
        return NULL;
    if (!rt->requests) {
        requests->rt = requests->notice.rt = rt;
        rt->agreement.poll = poll_requests;
        requests->main_thread = pthread_self();
        requests->notice.channel.tag = NOTICE_TAG;
        SLV_MPI(MPI_Comm_dup(rt->comm, &requests->notice.channel.comm));
        slv_deadlock_open(requests);
    }
    return rt->requests = requests;
}

static bool may_use_links(const slv_listed_request *whole)
{
    return whole->request.event && whole->requests->rt->links && whole->tag < SLV_TAGS_IN_VOTE;
}

/* Some ranks may have their buffers on the host. Collective. */
static void agree_on_links(slv_listed_request *whole)
{
    slv_runtime *rt = whole->requests->rt;
    slv_vote *vote = &whole->requests->vote;
    int on_all = whole->request.on_links.by_links;
    slv_meet(rt, &on_all, MPI_INT, MPI_LAND);
    whole->request.on_links.by_links = on_all;
    if (on_all && !vote->is_set_up)
        SLV_MPI(MPI_Comm_dup(rt->comm, &vote->comm));
    vote->is_set_up = vote->is_set_up || on_all;
}

static void open_listed(void *context)
{
    slv_listed_request *whole = context;
    whole->members = SLV_NEW(&whole->arena, slv_collective, whole->member_count);
    for (int thread = 0; thread < whole->member_count; thread++)
        whole->members[thread] = (slv_collective){whole, .thread = thread};
    slv_request_open(whole->requests->rt, &whole->arena, &whole->request,
                     (slv_channel){whole->requests->notice.channel.comm, whole->tag});
    if (may_use_links(whole) && !slv_failure(whole->requests->rt))
        slv_plan_on_links(whole->requests->rt, &whole->arena, &whole->request.on_links,
                          &whole->request.desc);
}

slv_listed_request *slv_add_request(slv_runtime *rt, const slv_collective_desc *desc)
{
    slv_request_list *requests = request_list_of(rt);
    if (!requests)
        return NULL;
    int tag = NOTICE_TAG + 1;
    slv_listed_request **link = &requests->first;
    for (; *link && (*link)->tag == tag; link = &(*link)->next)
        tag++;
    if (tag > SLV_MAX_TAG)
        slv_fail(rt, SLV_BAD_INPUT, "there are %d collectives already; free some", SLV_MAX_TAG);
    slv_listed_request *whole = slv_failure(rt) ? NULL : slv_calloc(rt, 1, sizeof *whole);
    if (whole) {
        *whole = (slv_listed_request){*link, requests, tag, .request = {*desc, .wary = true},
                                      .member_count = desc->threads ? desc->threads : 1};
        slv_work_in(rt, &whole->arena, open_listed, whole, "for its %s",
                    slv_collective_name(desc->kind));
    }
    if (slv_agree(rt) || !whole) {
        if (whole)
            destroy(whole);
        return NULL;
    }
    if (rt->links)
        agree_on_links(whole);
    whole->number = ++requests->created;
    return *link = whole;
}

void slv_remove_request(slv_listed_request *whole)
{
    const slv_public_call call = {"slv_collective_free", NULL, &whole->tag,
                                  .size = sizeof whole->tag};
    if (slv_begin_call(whole->requests->rt, call))
        catch_up_with_all(whole->requests);
    else
        catch_up(whole);
    unlist(whole);
}

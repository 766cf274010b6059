#include "runtime/collectives/deadlock.h"

#include "runtime/base/agree.h"
#include "runtime/collectives/request_list.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <string.h>

#define PAUSE_SECONDS 0.1
/* A wait may end though a rank has not started the collective, if its own messages have arrived. */
#define SECONDS_FOR_COLLECTIVES 1.0
#define SECONDS_FOR_PLANS 10.0
#define SLOWEST_BYTES_PER_SECOND 1e7

/* In place of a collective's tag, which is above these. A search's first lap asks about nothing. */
enum {
    NO_TAG = -1,
    MEETINGS = 0
};

enum {
    TOKEN_MESSAGE,
    COUNT_MESSAGE
};

static const slv_rank_at_round nobody = {-1, INT64_MAX};

/* A dry run's ranks are not running. */
static bool has_other_ranks(const slv_runtime *rt)
{
    return rt->ranks > 1 && !rt->dry;
}

static int neighbour_of(const slv_runtime *rt, int step)
{
    return (rt->rank + step + rt->ranks) % rt->ranks;
}

static void begin_lap(slv_token *token, int tag)
{
    *token = (slv_token){
        tag, NO_TAG, nobody, nobody, .seconds = token->seconds, .finisher = token->finisher};
}

void slv_deadlock_open(slv_request_list *requests)
{
    slv_deadlock_search *it = &requests->deadlock;
    *it = (slv_deadlock_search){
        .token.finisher = nobody, .send = MPI_REQUEST_NULL, .pause = PAUSE_SECONDS};
    begin_lap(&it->token, NO_TAG);
    SLV_MPI(MPI_Comm_dup(requests->rt->comm, &it->comm));
}

static void receive_token(const slv_runtime *rt, slv_deadlock_search *it)
{
    slv_token token;
    SLV_MPI(MPI_Recv(&token, sizeof token, MPI_BYTE, neighbour_of(rt, -1), TOKEN_MESSAGE, it->comm,
                     MPI_STATUS_IGNORE));
    SLV_MPI(MPI_Wait(&it->send, MPI_STATUS_IGNORE)); /* it has gone all the way round */
    it->token = token;
    it->received++;
}

void slv_deadlock_close(slv_request_list *requests)
{
    const slv_runtime *rt = requests->rt;
    slv_deadlock_search *it = &requests->deadlock;
    int64_t due = 0;
    if (has_other_ranks(rt))
        SLV_MPI(MPI_Sendrecv(&it->sent, 1, MPI_INT64_T, neighbour_of(rt, 1), COUNT_MESSAGE, &due, 1,
                             MPI_INT64_T, neighbour_of(rt, -1), COUNT_MESSAGE, it->comm,
                             MPI_STATUS_IGNORE));
    if (it->received < due)
        receive_token(rt, it);
    SLV_MPI(MPI_Wait(&it->send, MPI_STATUS_IGNORE));
    SLV_MPI(MPI_Comm_free(&it->comm));
}

static int64_t count_rounds(const slv_request_list *requests)
{
    int64_t rounds = 0;
    for (const slv_listed_request *whole = requests->first; whole; whole = whole->next)
        for (int n = 0; n < whole->member_count; n++)
            rounds += whole->members[n].rounds;
    return rounds;
}

static slv_short_text name_of(const slv_listed_request *whole)
{
    slv_short_text name;
    snprintf(name.text, sizeof name.text, "its %s (collective %lld)",
             slv_collective_name(whole->request.desc.kind), (long long)whole->number);
    return name;
}

static void note_wait(slv_token *token, int tag, slv_rank_at_round wait)
{
    if (tag == token->tag && wait.round < token->waiter.round)
        token->waiter = wait;
    if (tag > token->tag && (token->next_tag == NO_TAG || tag < token->next_tag))
        token->next_tag = tag;
}

/* Returns how many of the waiting threads are workers. */
static int note_waits(slv_request_list *requests, slv_waiting waiting)
{
    const slv_runtime *rt = requests->rt;
    slv_token *token = &requests->deadlock.token;
    if (waiting == SLV_WAITING_IN_MEETING)
        note_wait(token, MEETINGS, (slv_rank_at_round){rt->rank, rt->agreement.meetings});
    int workers = 0;
    for (const slv_listed_request *whole = requests->first; whole; whole = whole->next) {
        for (int n = 0; n < whole->member_count; n++) {
            const slv_collective *member = &whole->members[n];
            const bool holds_worker = member->holds_worker;
            workers += holds_worker;
            if (holds_worker || member == requests->awaited)
                note_wait(token, whole->tag, (slv_rank_at_round){rt->rank, member->rounds});
        }
    }
    return workers;
}

static const slv_listed_request *find_request(const slv_request_list *requests, int tag)
{
    const slv_listed_request *whole = requests->first;
    while (whole && whole->tag != tag)
        whole = whole->next;
    return whole;
}

/* Nothing is known of the program's own threads. So one member's start stands for all, and while
 * the main thread calls slv_run, which frees it from taking part, any may yet start. */
static int64_t rounds_started(const slv_request_list *requests, int tag)
{
    const slv_public_call *call = requests->rt->agreement.call;
    const slv_listed_request *whole = find_request(requests, tag);
    if (tag == MEETINGS)
        return requests->rt->agreement.meetings;
    if (!whole || (whole->request.desc.threads && call && slv_starts_with(call->name, "slv_run")))
        return INT64_MAX;
    return slv_most_rounds(whole);
}

static void note_starts(slv_request_list *requests)
{
    const slv_runtime *rt = requests->rt;
    slv_token *token = &requests->deadlock.token;
    const int64_t started = rounds_started(requests, token->tag);
    if (started >= token->laggard.round)
        return;
    token->laggard = (slv_rank_at_round){rt->rank, started};
    char *text = token->laggard_does;
    const size_t size = sizeof token->laggard_does;
    if (requests->awaited)
        snprintf(text, size, "waits for %s", name_of(requests->awaited->whole).text);
    else if (rt->agreement.call)
        slv_word_call(rt->agreement.call, stpcpy(text, "calls "), size - strlen("calls "));
    else
        snprintf(text, size, "waits in a run");
}

/* How long it may take this rank to notice what has been sent. Infinite if it needs no other rank
 * to go on. A wait in a GPU's patch function leaves the plan alone. */
static double seconds_to_notice(const slv_request_list *requests, int waiting_workers)
{
    if (slv_workers_awake(requests->rt->workers) > waiting_workers)
        return HUGE_VAL;
    if (!requests->plan)
        return SECONDS_FOR_COLLECTIVES;
    const double bytes = requests->enqueuing ? 0 : requests->bytes_awaited(requests->plan);
    return SECONDS_FOR_PLANS + bytes / SLOWEST_BYTES_PER_SECOND;
}

static void visit(slv_request_list *requests, slv_waiting waiting)
{
    slv_runtime *rt = requests->rt;
    slv_deadlock_search *it = &requests->deadlock;
    slv_token *token = &it->token;
    const int64_t rounds = count_rounds(requests);
    const bool has_moved =
        it->was_busy || it->begun != rounds + rt->agreement.meetings || slv_failure(rt);
    it->was_busy = false;
    it->begun = rounds + rt->agreement.meetings;
    if (rt->agreement.call && strcmp(rt->agreement.call->name, "slv_finish") == 0 &&
        rounds < token->finisher.round)
        token->finisher = (slv_rank_at_round){rt->rank, rounds};

    token->any_busy = token->any_busy || has_moved;
    if (token->any_busy)
        return;
    if (!token->is_verdict) {
        token->seconds =
            fmax(token->seconds, seconds_to_notice(requests, note_waits(requests, waiting)));
        token->any_busy = isinf(token->seconds);
        note_starts(requests);
    } else if (token->waiter.rank == rt->rank) {
        slv_fail(rt, SLV_BAD_INPUT,
                 "rank %d waits for %s, but rank %d %s without having started that, so no rank can "
                 "go on",
                 rt->rank, name_of(find_request(requests, token->tag)).text, token->laggard.rank,
                 token->laggard_does);
    }
}

/* On rank 0. The search goes on at once, or a new one begins after a pause. */
static void end_lap(slv_deadlock_search *it)
{
    slv_token *token = &it->token;
    const bool may_go_on = token->is_verdict || token->any_busy ||
                           (token->tag != NO_TAG && (token->waiter.rank == nobody.rank ||
                                                     token->waiter.round <= token->laggard.round));
    if (!may_go_on && token->next_tag != NO_TAG) {
        begin_lap(token, token->next_tag);
        return;
    }
    /* Counted and not timed, since the job may have been suspended. */
    it->searches = may_go_on || token->tag <= MEETINGS ? 0 : it->searches + 1;
    if (it->searches > 0 && it->searches * PAUSE_SECONDS > token->seconds) {
        token->is_verdict = true;
        return;
    }
    token->seconds = 0;
    begin_lap(token, NO_TAG);
    it->next_at = slv_seconds() + it->pause;
}

void slv_deadlock_attend(slv_request_list *requests, slv_waiting waiting)
{
    const slv_runtime *rt = requests->rt;
    slv_deadlock_search *it = &requests->deadlock;
    if (!has_other_ranks(rt))
        return;
    if (rt->rank > 0 || it->received < it->sent) {
        int has_come = 0;
        SLV_MPI(MPI_Iprobe(neighbour_of(rt, -1), TOKEN_MESSAGE, it->comm, &has_come,
                           MPI_STATUS_IGNORE));
        if (!has_come)
            return;
        receive_token(rt, it);
        if (rt->rank == 0)
            end_lap(it);
    }
    if (rt->rank == 0 && slv_seconds() < it->next_at)
        return;
    visit(requests, waiting);
    SLV_MPI(MPI_Isend(&it->token, sizeof it->token, MPI_BYTE, neighbour_of(rt, 1), TOKEN_MESSAGE,
                      it->comm, &it->send));
    it->sent++;
}

void slv_refuse_lone_round(const slv_collective *member)
{
    const slv_request_list *requests = member->whole->requests;
    const slv_rank_at_round finisher = requests->deadlock.token.finisher;
    if (finisher.rank != nobody.rank && count_rounds(requests) > finisher.round)
        slv_fail(requests->rt, SLV_BAD_INPUT,
                 "rank %d waits for %s, but rank %d calls slv_finish, and has started fewer "
                 "collectives; all ranks must start each one equally often",
                 requests->rt->rank, name_of(member->whole).text, finisher.rank);
}

#include "runtime/comm/roster.h"

#include "runtime/runtime.h"

#include <sched.h>
#include <stdlib.h>

enum {
    ALARM_TAG = 0,
    POLLS_BETWEEN_LISTENS = 64
};

void slv_member_start(slv_collective *member)
{
    slv_courier *courier = &member->whole->courier;
    member->active = true;
    member->rounds++;
    if (courier->desc.threads)
        slv_allreduce_arrive(&courier->tree, member->thread);
    else
        slv_courier_start(courier);
}

bool slv_member_done(slv_collective *member)
{
    slv_courier *courier = &member->whole->courier;
    if (member->active)
        member->active = courier->desc.threads
                             ? !slv_allreduce_released(&courier->tree, member->thread)
                             : courier->stage != SLV_COURIER_IDLE;
    return !member->active;
}

static void advance(slv_enlisted *whole)
{
    if (whole->courier.desc.threads)
        slv_allreduce_relay(&whole->courier.tree);
    else if (whole->courier.stage != SLV_COURIER_IDLE)
        slv_courier_done(&whole->courier);
}

void slv_roster_advance(slv_roster *roster)
{
    for (slv_enlisted *whole = roster->first; whole; whole = whole->next)
        advance(whole);
    if (!roster->caught_up &&
        (++roster->polls % POLLS_BETWEEN_LISTENS == 0 || slv_failure(roster->rt)))
        slv_alarm_listen(&roster->alarm);
}

/* The roster's own meetings keep it moving too. The workers may be gone by now. */
static void meet(slv_roster *roster, void *value, MPI_Datatype type, MPI_Op operation)
{
    MPI_Request request = MPI_REQUEST_NULL;
    SLV_MPI(MPI_Iallreduce(MPI_IN_PLACE, value, 1, type, operation, roster->rt->comm, &request));
    for (int done = 0; !done;) {
        slv_roster_advance(roster);
        SLV_MPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
        if (!done && roster->rt->placement.crowded)
            sched_yield();
    }
}

int slv_first_failed_rank(slv_runtime *rt)
{
    slv_roster *roster = rt->roster;
    int first =
        slv_failure(rt) && !(roster && atomic_load(&roster->hearsay)) ? rt->rank : rt->ranks;
    if (roster)
        meet(roster, &first, MPI_INT, MPI_MIN);
    else
        SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, rt->comm));
    return first;
}

/* Has every member on every rank start and end as many rounds as any has started. */
static void catch_up(slv_enlisted *whole)
{
    slv_collective *const end = whole->members + whole->member_count;
    int64_t most = 0;
    for (const slv_collective *member = whole->members; member < end; member++)
        most = member->rounds > most ? member->rounds : most;
    meet(whole->roster, &most, MPI_INT64_T, MPI_MAX);
    whole->courier.wary = false;
    for (bool behind = true; behind;) {
        behind = false;
        advance(whole);
        for (slv_collective *member = whole->members; member < end; member++) {
            if (slv_member_done(member) && member->rounds < most)
                slv_member_start(member);
            behind = behind || member->active;
        }
        if (behind)
            sched_yield();
    }
    whole->courier.wary = true;
}

/* After a failure, one rank may come here from a free and another from the finish. */
static void catch_up_with_all(slv_roster *roster)
{
    if (roster->caught_up)
        return;
    roster->caught_up = true;
    if (roster->rt->failure.agreed)
        slv_alarm_reset(&roster->alarm);
    for (slv_enlisted *whole = roster->first; whole; whole = whole->next)
        catch_up(whole);
}

void slv_roster_catch_up(slv_roster *roster)
{
    if (roster && roster->rt->failure.agreed)
        catch_up_with_all(roster);
}

void slv_roster_recover(slv_roster *roster)
{
    if (!roster || !roster->rt->failure.agreed)
        return;
    catch_up_with_all(roster);
    roster->caught_up = false;
    atomic_store(&roster->hearsay, false);
}

static void destroy(slv_enlisted *whole)
{
    slv_courier_close(&whole->courier);
    slv_arena_free(&whole->arena);
    free(whole);
}

static void strike_off(slv_enlisted *whole)
{
    slv_enlisted **link = &whole->roster->first;
    while (*link && *link != whole)
        link = &(*link)->next;
    *link = whole->next;
    destroy(whole);
}

static void release_roster(void *object)
{
    slv_roster *roster = object;
    if (!roster->rt)
        return;
    catch_up_with_all(roster);
    for (slv_enlisted *whole = roster->first, *next = NULL; whole; whole = next) {
        next = whole->next;
        destroy(whole);
    }
    SLV_MPI(MPI_Comm_free(&roster->alarm.channel.comm));
}

/* NULL is an agreed failure. */
static slv_roster *roster_of(slv_runtime *rt)
{
    slv_roster *roster =
        rt->roster || slv_failure(rt) ? rt->roster : slv_adopt(rt, sizeof *roster, release_roster);
    if (slv_agree(rt) || !roster)
        return NULL;
    if (!rt->roster) {
        roster->rt = roster->alarm.rt = rt;
        roster->main_thread = pthread_self();
        roster->alarm.channel.tag = ALARM_TAG;
        SLV_MPI(MPI_Comm_dup(rt->comm, &roster->alarm.channel.comm));
    }
    return rt->roster = roster;
}

static void open_enlisted(void *context)
{
    slv_enlisted *whole = context;
    whole->members = SLV_NEW(&whole->arena, slv_collective, whole->member_count);
    for (int thread = 0; thread < whole->member_count; thread++)
        whole->members[thread] = (slv_collective){whole, .thread = thread};
    slv_courier_open(whole->roster->rt, &whole->arena, &whole->courier,
                     (slv_channel){whole->roster->alarm.channel.comm, whole->tag});
}

slv_enlisted *slv_enlist(slv_runtime *rt, const slv_collective_desc *desc)
{
    slv_roster *roster = roster_of(rt);
    if (!roster)
        return NULL;
    int tag = ALARM_TAG + 1;
    slv_enlisted **link = &roster->first;
    for (; *link && (*link)->tag == tag; link = &(*link)->next)
        tag++;
    if (tag > SLV_MAX_TAG)
        slv_fail(rt, SLV_BAD_INPUT, "there are %d collectives already; free some", SLV_MAX_TAG);
    slv_enlisted *whole = slv_failure(rt) ? NULL : slv_calloc(rt, 1, sizeof *whole);
    if (whole) {
        *whole = (slv_enlisted){*link, roster, tag, .courier = {*desc, .wary = true},
                                .member_count = desc->threads ? desc->threads : 1};
        slv_work_in(rt, &whole->arena, open_enlisted, whole, "for its %s",
                    slv_collective_name(desc->kind));
    }
    if (!slv_agree(rt))
        return *link = whole;
    if (whole)
        destroy(whole);
    return NULL;
}

void slv_discharge(slv_enlisted *whole)
{
    if (slv_agree(whole->roster->rt))
        catch_up_with_all(whole->roster);
    else
        catch_up(whole);
    strike_off(whole);
}

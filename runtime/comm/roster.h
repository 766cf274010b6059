/* The collectives that a program starts itself, kept moving together and ended together.
 *
 * A failed rank starts no more of them, and its alarm ends the others' waits. Some ranks have then
 * started more rounds than others. Before anything is freed or the failure is forgotten, those
 * behind catch up, which leaves no message unmatched.
 */
#ifndef SLV_RUNTIME_COMM_ROSTER_H
#define SLV_RUNTIME_COMM_ROSTER_H

#include "runtime/comm/alarm.h"
#include "runtime/comm/courier.h"
#include "runtime/memory.h"

#include <pthread.h>

/* What one thread holds of a collective. */
struct slv_collective {
    _Alignas(SLV_ALIGNMENT) struct slv_enlisted *whole;
    int thread;
    bool active;
    int64_t rounds; /* started */
};

typedef struct slv_enlisted {
    struct slv_enlisted *next;
    struct slv_roster *roster;
    int tag;
    slv_arena arena;
    slv_courier courier;
    slv_collective *members;
    int member_count;
} slv_enlisted;

typedef struct slv_roster {
    slv_runtime *rt;
    pthread_t main_thread;
    slv_enlisted *first; /* by tag */
    slv_alarm alarm;     /* its communicator is the collectives' too */
    atomic_bool hearsay; /* this rank's failure is only the news of another's */
    bool caught_up;      /* since the present failure */
    unsigned polls;

    /* While the main thread is in a task, where a wait must keep the plan's messages going. */
    void (*attend_to_plan)(void *context);
    void *plan_context;
} slv_roster;

/* Both are collective. NULL is an agreed failure. */
slv_enlisted *slv_enlist(slv_runtime *rt, const slv_collective_desc *desc);
void slv_discharge(slv_enlisted *whole);

/* These pay no heed to failures. */
void slv_member_start(slv_collective *member);
bool slv_member_done(slv_collective *member);

/* Moves every collective and the alarm along. Only the main thread may. */
void slv_roster_advance(slv_roster *roster);

/* The lowest rank that has a failure of its own, or the number of ranks. Ranks that have yet to get
 * here may be waiting for a collective or for the alarm, so those move meanwhile. Collective. */
int slv_first_failed_rank(slv_runtime *rt);

/* After an agreed failure, before anything else that communicates. It takes NULL. Collective. */
void slv_roster_catch_up(slv_roster *roster);

/* Before an agreed failure is forgotten. It takes NULL. Collective. */
void slv_roster_recover(slv_roster *roster);

#endif

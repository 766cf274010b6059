/* The collectives that a program starts itself, kept moving together and ended together.
 *
 * A failed rank starts no more of them, and its notice ends the others' waits. Some ranks have then
 * started more rounds than others. Before anything is freed or the failure is forgotten, those
 * behind catch up, which leaves no message unmatched.
 */
#ifndef SLV_RUNTIME_COLLECTIVES_REQUEST_LIST_H
#define SLV_RUNTIME_COLLECTIVES_REQUEST_LIST_H

#include "runtime/collectives/request.h"
#include "runtime/collectives/vote.h"
#include "runtime/comm/notice.h"
#include "runtime/device/memory.h"

#include <pthread.h>

/* What one thread holds of a collective. */
struct slv_collective {
    _Alignas(SLV_ALIGNMENT) struct slv_listed_request *whole;
    int thread;
    bool active;
    _Atomic int64_t rounds; /* started */
};

typedef struct slv_listed_request {
    struct slv_listed_request *next;
    struct slv_request_list *requests;
    int tag;
    slv_arena arena;
    slv_request request;
    slv_collective *members;
    int member_count;
} slv_listed_request;

typedef struct slv_request_list {
    slv_runtime *rt;
    pthread_t main_thread;
    slv_listed_request *first; /* by tag */
    slv_notice notice;         /* its communicator is the collectives' too */
    slv_notice finish;         /* of the first rank that is heard to be in slv_finish */
    bool caught_up;            /* since the present failure */
    unsigned polls;

    slv_vote vote;
    const slv_request *awaited; /* by the main thread, or NULL */
    int enqueuing;              /* above 0 while that thread may be in a GPU's patch function */

    /* While the main thread is in a task, where a wait must keep the plan's messages going. */
    void (*attend_to_plan)(void *context);
    void *plan_context;
} slv_request_list;

/* Both are collective. NULL is an agreed failure. */
slv_listed_request *slv_add_request(slv_runtime *rt, const slv_collective_desc *desc);
void slv_remove_request(slv_listed_request *whole);

/* These pay no heed to failures. */
void slv_member_start(slv_collective *member);
bool slv_member_done(slv_collective *member);

/* Moves every collective and the notice along. Only the main thread may. */
void slv_request_list_advance(slv_request_list *requests);

/* Tells the others that this rank will start no more rounds. It takes NULL. */
void slv_request_list_finish(slv_request_list *requests);

/* Fails if this rank has started more rounds than one that has finished. For the main thread. */
void slv_refuse_lone_round(slv_request_list *requests, const slv_request *awaited);

/* After an agreed failure, before anything else that communicates. It takes NULL. Collective. */
void slv_request_list_catch_up(slv_request_list *requests);

/* Before an agreed failure is forgotten. It takes NULL. Collective. */
void slv_request_list_recover(slv_request_list *requests);

#endif

/* The collectives that a program starts itself, kept moving together and ended together.
 *
 * A failed rank starts no more of them, and its notice ends the others' waits. Some ranks have then
 * started more rounds than others. Before anything is freed or the failure is forgotten, those
 * behind catch up, which leaves no message unmatched.
 */
#ifndef SLV_RUNTIME_COLLECTIVES_REQUEST_LIST_H
#define SLV_RUNTIME_COLLECTIVES_REQUEST_LIST_H

#include "runtime/collectives/deadlock.h"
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
    atomic_bool holds_worker; /* a worker other than the main thread waits for it */
    _Atomic int64_t rounds;   /* started */
};

typedef struct slv_listed_request {
    struct slv_listed_request *next;
    struct slv_request_list *requests;
    int tag;
    int64_t number; /* from 1, in the order of creation */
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
    int64_t created;
    bool caught_up; /* since the present failure */
    unsigned polls;

    slv_vote vote;
    slv_deadlock_search deadlock;
    const slv_collective *awaited; /* by the main thread, or NULL */
    int enqueuing;                 /* above 0 while that thread may be in a GPU's patch function */

    /* The plan that is running, or NULL. */
    void *plan;
    /* In its messages that are under way; infinite while it waits for the GPU. */
    double (*bytes_awaited)(const void *plan);
    /* Given while the main thread is in a task, where a wait must keep those messages going. True
     * if one has ended. */
    bool (*attend_to_plan)(void *plan);
} slv_request_list;

/* Both are collective. NULL is an agreed failure. */
slv_listed_request *slv_add_request(slv_runtime *rt, const slv_collective_desc *desc);
void slv_remove_request(slv_listed_request *whole);

/* These pay no heed to failures. */
void slv_member_start(slv_collective *member);
bool slv_member_done(slv_collective *member);

/* That any of its members has started. */
int64_t slv_most_rounds(const slv_listed_request *whole);

/* Moves every collective, the notice and the search for a deadlock along. Only the main thread may.
 */
void slv_request_list_advance(slv_request_list *requests, slv_waiting waiting);

/* After an agreed failure, before anything else that communicates. It takes NULL. Collective. */
void slv_request_list_catch_up(slv_request_list *requests);

/* Before an agreed failure is forgotten. It takes NULL. Collective. */
void slv_request_list_recover(slv_request_list *requests);

#endif

/* Finds out that the ranks wait for each other, and that a program's own collective is the cause.
 *
 * A token goes round the ranks, about ten times a second. A search takes one lap for each
 * collective that some rank waits for, in which the token looks for a rank that has not started
 * that round; the library's own meetings count as one more collective. If it finds one each time,
 * and no rank has been busy since the lap before, then none can go on. A rank that is merely late
 * is outside the library or in a task, and so holds the token up or counts as busy.
 *
 * Only a plan's messages cannot be asked after in this way. While a rank waits for those, searches
 * must give the same answer for as long as the slowest network could take over them.
 */
#ifndef SLV_RUNTIME_COLLECTIVES_DEADLOCK_H
#define SLV_RUNTIME_COLLECTIVES_DEADLOCK_H

#include <mpi.h>
#include <selvedge/collective.h>

/* What the main thread is doing as it moves the collectives along. */
typedef enum slv_waiting {
    SLV_NOT_WAITING,
    SLV_WAITING_FOR_COLLECTIVE,
    SLV_WAITING_IN_MEETING, /* see slv_meet */
    SLV_WAITING_IN_PLAN
} slv_waiting;

typedef struct slv_rank_at_round {
    int rank;
    int64_t round;
} slv_rank_at_round;

typedef struct slv_token {
    int tag;                   /* of the collective that this lap asks about */
    int next_tag;              /* the next higher one that a rank waits for */
    slv_rank_at_round waiter;  /* for its earliest round */
    slv_rank_at_round laggard; /* has started it least often */
    char laggard_does[160];
    bool any_busy;
    bool is_verdict; /* this lap tells the waiter */
    double seconds;  /* for which searches must agree */

    /* A rank that is in slv_finish, or -1, and the rounds of all its collectives. */
    slv_rank_at_round finisher;
} slv_token;

typedef struct slv_deadlock_search {
    MPI_Comm comm;
    slv_token token; /* as this rank last saw it */
    MPI_Request send;
    int64_t sent, received;
    bool was_busy; /* since then */
    int64_t begun; /* rounds and meetings, until then */

    /* Rank 0's. */
    double pause; /* seconds between searches */
    double next_at;
    int searches; /* in a row that have found a deadlock */
} slv_deadlock_search;

struct slv_request_list;

/* Both are collective. */
void slv_deadlock_open(struct slv_request_list *requests);
void slv_deadlock_close(struct slv_request_list *requests);

/* Passes the token on if it is here. A deadlock becomes the failure of one of the waiters. */
void slv_deadlock_attend(struct slv_request_list *requests, slv_waiting waiting);

/* Fails if this rank has started more rounds than one that has finished. That ends a loop of tests
 * too, which is otherwise no deadlock, since the program may leave it. For the main thread. */
void slv_refuse_lone_round(const slv_collective *member);

#endif

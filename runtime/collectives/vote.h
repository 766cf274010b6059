/* Chooses whether a round of a collective on GPU memory goes over the links or through MPI.
 *
 * The links need one order on all ranks, and programs may start collectives in any. Nor may a GPU
 * wait for a peer while the program runs: the program may wait for that GPU, and the peer for the
 * program. So the ranks first vote on those that all of them have started. If every rank is then in
 * slv_collective_wait, they carry them out on the links, by their tags, and before any goes on.
 */
#ifndef SLV_RUNTIME_COLLECTIVES_VOTE_H
#define SLV_RUNTIME_COLLECTIVES_VOTE_H

#include <mpi.h>
#include <stdbool.h>

enum {
    SLV_TAGS_IN_VOTE = 256
};

typedef struct slv_vote {
    bool is_set_up, is_open;
    MPI_Comm comm;
    MPI_Request request;
    unsigned char ayes[SLV_TAGS_IN_VOTE]; /* by tag; the first is for the links */
} slv_vote;

struct slv_request_list;

/* Casts this rank's vote if it has started such a collective, and acts on the result. */
void slv_vote_advance(struct slv_request_list *requests);

#endif

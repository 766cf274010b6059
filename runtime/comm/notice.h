/* Tells every rank that one has failed, so that none waits for what it will never
 * start. The news floods a binary tree of the ranks: each sends it once to each neighbour. */
#ifndef SLV_RUNTIME_COMM_NOTICE_H
#define SLV_RUNTIME_COMM_NOTICE_H

#include "runtime/comm/message.h"

#include <stdatomic.h>

enum {
    SLV_NOTICE_NEIGHBOURS = 3
};

typedef struct slv_notice_news {
    int status;
    int rank;

} slv_notice_news;

typedef struct slv_notice {
    slv_runtime *rt;
    slv_channel channel;
    atomic_bool raised; /* any thread may then read the news */
    slv_notice_news news;
    int heard; /* messages */
    int sent;
    MPI_Request sends[SLV_NOTICE_NEIGHBOURS];
} slv_notice;

/* Sends the notice if `own` is a failure, or if this rank has been told of another's. */
void slv_notice_listen(slv_notice *notice, slv_status own);

/* Makes a notice that has come a failure of this rank. Any thread may. */
void slv_notice_heed(const slv_notice *notice);

/* Once it is raised on every rank, or after an agreed failure: ends the notice's messages, and
 * makes it ready again. Collective. */
void slv_notice_reset(slv_notice *notice, slv_status agreed);

#endif

/* Tells every rank that one has failed, so that none waits for a collective that it will never
 * start. The news floods a binary tree of the ranks: each sends it once to each neighbour. */
#ifndef SLV_RUNTIME_COMM_ALARM_H
#define SLV_RUNTIME_COMM_ALARM_H

#include "runtime/comm/message.h"

#include <stdatomic.h>

enum {
    SLV_ALARM_NEIGHBOURS = 3
};

typedef struct slv_alarm_news {
    int status;
    int rank;
} slv_alarm_news;

typedef struct slv_alarm {
    slv_runtime *rt;
    slv_channel channel;
    atomic_bool raised; /* any thread may then read the news */
    slv_alarm_news news;
    int heard; /* messages */
    int sent;
    MPI_Request sends[SLV_ALARM_NEIGHBOURS];
} slv_alarm;

/* Raises the alarm if this rank has failed or has been told that another has. */
void slv_alarm_listen(slv_alarm *alarm);

/* After an agreed failure: ends the alarm's messages, and makes it ready again. Collective. */
void slv_alarm_reset(slv_alarm *alarm);

#endif

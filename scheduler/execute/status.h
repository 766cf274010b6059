/* How ranks learn that one of them has failed or wants to stop.
 *
 * The statuses ride on a plan's last reduction. After plans that reduce nothing they are shared
 * only every so often, and a failed rank meanwhile skips its tasks but still sends and receives. */
#ifndef SLV_SCHEDULER_EXECUTE_STATUS_H
#define SLV_SCHEDULER_EXECUTE_STATUS_H

#include "scheduler/execute/node.h"

/* Each is 1 if it holds on any rank. */
enum {
    SLV_STATUS_FAILED,
    SLV_STATUS_STOP,
    SLV_STATUSES
};

/* This rank's own. */
void slv_find_statuses(slv_program *program, double statuses[SLV_STATUSES]);

/* After a plan that did not carry them. `account` takes the time of sharing them later. */
void slv_defer_statuses(slv_program *program, slv_account *account);

/* The same on every rank. */
bool slv_statuses_are_due(const slv_program *program);

/* These are collective, and return false on every rank after a failure on any. */

/* Takes in those of all the ranks. */
bool slv_heed_statuses(slv_program *program, const double statuses[SLV_STATUSES]);

/* Shares them now. `seconds` becomes the most of any rank. */
bool slv_share_statuses(slv_program *program, double *seconds);

/* Shares them if a plan has run since the last time. */
bool slv_catch_up(slv_program *program);

/* An all-reduce in place, while other ranks may still wait for a dead GPU. */
void slv_meet_in_program(slv_runtime *rt, void *values, int count, MPI_Datatype type,
                         MPI_Op operation);

#endif

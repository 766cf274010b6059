/* Charges the nodes of a plan to the ledger. Only the device's may be timed without one. */
#ifndef SLV_SCHEDULER_EXECUTE_TIMING_H
#define SLV_SCHEDULER_EXECUTE_TIMING_H

#include "scheduler/execute/plan.h"

/* `waited`: the worker had nothing to do since its last node. */
void slv_time_start(slv_ledger *ledger, const slv_node *node, int worker, bool waited);
void slv_time_job_end(slv_ledger *ledger, slv_node *node, int worker);
void slv_time_chore_started(slv_ledger *ledger, slv_node *node);
void slv_time_chore_end(slv_ledger *ledger, slv_node *node);

/* One turn of the main thread's waiting, for a chore or, if that is NULL, for the other workers. */
void slv_time_waiting(slv_ledger *ledger, const slv_node *chore);

/* The main thread turns to something that is no node. The ledger may be NULL. */
static inline void slv_time_between_plans(slv_ledger *ledger, const slv_account *account)
{
    if (!ledger)
        return;
    slv_charge(ledger, 0, ledger->scheduling, NULL);
    slv_announce(ledger, 0, account, SLV_NO_PEER);
}

static inline bool slv_times_device(const slv_runtime *rt)
{
    return rt->ledger || rt->times_tiles;
}

/* Charges one run of some of a segment's nodes from its stamps, and returns the time that the
 * device was busy. `previous_end` is when the run before it ended, or 0, and is updated. */
double slv_time_on_device(slv_ledger *ledger, slv_nodes nodes, const uint64_t *stamps,
                          uint64_t *previous_end);

#endif

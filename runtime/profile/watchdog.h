/* --stall-report: a thread that says what this rank is doing when nothing has finished for a while.
 * It is a thread of its own because the main thread may be the one that is stuck. */
#ifndef SLV_RUNTIME_PROFILE_WATCHDOG_H
#define SLV_RUNTIME_PROFILE_WATCHDOG_H

#include "runtime/profile/ledger.h"

typedef struct slv_watchdog slv_watchdog;

/* NULL is a recorded failure. */
slv_watchdog *slv_watchdog_start(slv_ledger *ledger);
void slv_watchdog_stop(slv_watchdog *watchdog);

#endif

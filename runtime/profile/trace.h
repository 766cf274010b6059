/* Writes the ranks' slices as one timeline in Chrome's JSON trace format. */
#ifndef SLV_RUNTIME_PROFILE_TRACE_H
#define SLV_RUNTIME_PROFILE_TRACE_H

#include "runtime/profile/ledger.h"

/* Records a failure if the file could not be written. */
void slv_check_trace(slv_runtime *rt);

/* Collective. */
void slv_write_trace(slv_ledger *ledger);

#endif

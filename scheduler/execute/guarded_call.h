/* Calls a repeatable patch function as often as its guard asks. A tile is one call. */
#ifndef SLV_SCHEDULER_EXECUTE_GUARDED_CALL_H
#define SLV_SCHEDULER_EXECUTE_GUARDED_CALL_H

#include "runtime/guard/turns.h"
#include "scheduler/execute/calls.h"

slv_turns slv_turns_of(const slv_guarded *guarded, int worker);

size_t slv_guarded_call_scratch(const slv_call *call);

/* With a device, this waits for it after each call, since the host compares the results. */
slv_status slv_call_guarded(slv_turns *turns, slv_patch_function *function, const slv_patch *patch,
                            slv_device *device);

#endif

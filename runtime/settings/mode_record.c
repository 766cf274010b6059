#include "runtime/settings/mode_record.h"

#include "runtime/runtime.h"

static void refuse_if_unused(slv_runtime *rt, const slv_mode_use *use)
{
    if (!use->settled && use->missed_runs > use->applied_runs)
        slv_fail(rt, SLV_BAD_INPUT, "%s", use->refusal);
}

void slv_refuse_unused_modes(slv_runtime *rt)
{
    refuse_if_unused(rt, &rt->modes.protect);
    refuse_if_unused(rt, &rt->modes.skew);
}

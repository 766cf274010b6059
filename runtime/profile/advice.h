/* What a profile tells the user to try. */
#ifndef SLV_RUNTIME_PROFILE_ADVICE_H
#define SLV_RUNTIME_PROFILE_ADVICE_H

#include <selvedge/profile.h>

/* Lists the remedies for a loss that this job's ranks, threads and device leave open. */
void slv_advise(const slv_runtime *rt, slv_activity loss, char *text, size_t size);

#endif

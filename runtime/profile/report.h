/* Turns the ranks' ledgers into one profile. */
#ifndef SLV_RUNTIME_PROFILE_REPORT_H
#define SLV_RUNTIME_PROFILE_REPORT_H

#include <selvedge/profile.h>

/* Prints the table on rank 0, if there is a profile. Collective. */
void slv_print_profile(slv_runtime *rt);

#endif

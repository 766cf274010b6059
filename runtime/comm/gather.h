/* Gives every rank the lists of all, between plans. */
#ifndef SLV_RUNTIME_COMM_GATHER_H
#define SLV_RUNTIME_COMM_GATHER_H

#include <selvedge/core.h>

/* Returns them in the order of the ranks, for the caller to free, and changes `count` from this
 * rank's to that of all. NULL is an agreed failure. Collective. */
void *slv_gather_lists(slv_runtime *rt, const void *items, int *count, size_t item_size);

#endif

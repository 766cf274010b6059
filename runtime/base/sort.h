/* A stable radix sort, for lists over which qsort would take too long. */
#ifndef SLV_RUNTIME_BASE_SORT_H
#define SLV_RUNTIME_BASE_SORT_H

#include <stdint.h>

/* Both lists have `count` entries, and room for as many again. Only the lowest `key_bits` of a key
 * may be set. Returns the half of `order` that has its entries in the order of their keys. */
uint32_t *slv_radix_sort(uint64_t *keys, uint32_t *order, int64_t count, int key_bits);

#endif

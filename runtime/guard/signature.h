/* Signs a run of words at the speed of the first cache. */
#ifndef SLV_RUNTIME_GUARD_SIGNATURE_H
#define SLV_RUNTIME_GUARD_SIGNATURE_H

#include <stddef.h>
#include <stdint.h>

/* The sum of each 32-bit word times a weight for its position, which is `position` for the first.
 * The weights are odd and differ, as those of slv_sign_word do, so it misses no more than that. */
uint64_t slv_sign_words(const void *words, size_t count, uint32_t position);

#endif

/* Signs a run of words at the speed of the first cache. */
#ifndef SLV_RUNTIME_GUARD_SIGNATURE_H
#define SLV_RUNTIME_GUARD_SIGNATURE_H

#include <selvedge/detail/guard.h>

/* The sum of slv_sign_word over them, of which the first is at `position`. */
uint64_t slv_sign_words(const void *words, size_t count, uint32_t position);

#endif

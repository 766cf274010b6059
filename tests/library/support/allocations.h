/* Counts allocations, to show that a steady step makes none. */
#ifndef TESTS_SUPPORT_ALLOCATIONS_H
#define TESTS_SUPPORT_ALLOCATIONS_H

#include <stdint.h>

/* How often the library has asked for memory, on the host or the device, from any thread. What
 * MPI and CUDA allocate for themselves does not count. */
int64_t count_allocations(void);

#endif

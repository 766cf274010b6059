/* Memory for the drivers that manage their own. */
#ifndef BENCH_MEMORY_H
#define BENCH_MEMORY_H

#include <stddef.h>

#define CACHE_LINE 64

/* Zeroed, aligned to a cache line, and on huge pages if it is large. It never returns NULL.
 * Release it with free. */
void *bench_allocate(size_t count, size_t size);

#endif

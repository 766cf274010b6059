/* What the overlap benchmark asks of the GPU that the runtime has opened. Any failure is fatal. */
#ifndef BENCH_CARD_H
#define BENCH_CARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each has a stream of its own. */
typedef enum card_lane {
    CARD_COMPUTING,
    CARD_COPYING
} card_lane;

/* Zeroed memory of the GPU, or pinned memory of the host. */
void *card_allocate(size_t bytes, bool pinned);
void card_free(void *memory, bool pinned);

/* These enqueue and return. The work is as work_on_cpu's. */
void card_copy(void *to, const void *from, size_t bytes);
void card_work(double *array, int64_t size, int intensity, int64_t visits);

void card_wait(card_lane lane);

#ifdef __cplusplus
}
#endif

#endif

/* Edits a checkpoint as a fuzzer's bytes say, and mends its checksums. Without that, nearly every
 * input would stop at one of them, and the reader behind them would never be reached. */
#ifndef TESTS_FUZZ_FORGERY_H
#define TESTS_FUZZ_FORGERY_H

#include <stddef.h>
#include <stdint.h>

/* Bytes that are yet to be used. Past their end they are 0. */
typedef struct choices {
    const uint8_t *next;
    size_t left;
} choices;

uint64_t choose(choices *from, int bytes);

void forge_checkpoint(const char *path, choices *from);

#endif

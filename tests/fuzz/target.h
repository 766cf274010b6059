/* What a libFuzzer target defines, and what the targets share. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A crash is how a target tells libFuzzer of a wrong outcome. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

/* Enters a new folder in $TMPDIR, which is removed at exit. */
void enter_own_folder(void);

void write_file(const char *path, const void *bytes, size_t size);

/* The caller frees the bytes. */
uint8_t *read_file(const char *path, size_t *size);

#endif

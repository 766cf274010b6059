/* Input files for the tests, which run in a scratch folder. */
#ifndef TESTS_APPS_SUPPORT_FILES_H
#define TESTS_APPS_SUPPORT_FILES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define EXIT_SKIPPED 77
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The set-up and tear-down of a group. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* The caller frees these. */
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *read_file(const char *path);
char *path_of_input(const char *name, const char *extension);

void write_file(const char *path, const char *text);

/* Copies inputs/NAME.ups to in.ups. */
void use_input(const char *name);

/* Replaces the first `from` in in.ups. "A...B" stands for everything from A to the next B. */
void edit_input(const char *from, const char *to);

void assert_contains(const char *text, const char *part);

#endif

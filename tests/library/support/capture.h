/* Catches what this process prints. */
#ifndef TESTS_SUPPORT_CAPTURE_H
#define TESTS_SUPPORT_CAPTURE_H

#include <selvedge/selvedge.h>

#include <stdio.h>

void begin_capture(FILE *stream);

/* The same, but each rank catches what all of them print. Collective. */
void begin_shared_capture(FILE *stream);

/* The text lasts until the next call of any of these. */
const char *captured_so_far(void);
const char *end_capture(void);
const char *contents_of(FILE *file);

/* Ends a runtime, which must give this exit status. Returns what that printed. */
const char *finish_capturing(slv_runtime *rt, FILE *stream, int exit_status);

int count_in(const char *text, const char *phrase);

#endif

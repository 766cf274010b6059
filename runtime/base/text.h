/* Builds and reads text. Numbers have a decimal point, whatever locale the program has chosen. */
#ifndef SLV_RUNTIME_BASE_TEXT_H
#define SLV_RUNTIME_BASE_TEXT_H

#include "runtime/base/arena.h"

#include <locale.h>
#include <selvedge/core.h>
#include <stdarg.h>

typedef struct slv_short_text {
    char text[96];
} slv_short_text;

bool slv_starts_with(const char *text, const char *start);

/* Adds to the end of a text, as much as fits into `size` bytes. False if some did not. */
bool slv_append_text(char *text, size_t size, const char *format, ...) SLV_PRINTF(3);

/* Text of any length, which lives as long as the arena. */
const char *slv_text_in(slv_arena *arena, const char *format, ...) SLV_PRINTF(2);
char *slv_vtext_in(slv_arena *arena, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));

/* The C locale, for uselocale. It need not be freed. */
locale_t slv_plain_locale(void);

/* strtod in that locale. */
double slv_read_number(const char *text, char **end);

slv_short_text slv_rounded_text(double value, int digits);

/* With every digit that counts. */
slv_short_text slv_number_text(double value);

/* Such as "1.5 GiB". */
slv_short_text slv_bytes_text(double bytes);

#endif

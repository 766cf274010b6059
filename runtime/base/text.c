#include "runtime/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool slv_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool slv_append_text(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(text + used, size - used, format, values);
    va_end(values);
    return (size_t)length < size - used;
}

char *slv_vtext_in(slv_arena *arena, const char *format, va_list values)
{
    va_list again;
    va_copy(again, values);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    const size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = SLV_NEW(arena, char, size);
    vsnprintf(text, size, format, values);
    return text;
}

const char *slv_text_in(slv_arena *arena, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = slv_vtext_in(arena, format, values);
    va_end(values);
    return text;
}

/* The C library has this one built in, so the call neither allocates nor fails. */
locale_t slv_plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double slv_read_number(const char *text, char **end)
{
    return strtod_l(text, end, slv_plain_locale());
}

slv_short_text slv_rounded_text(double value, int digits)
{
    slv_short_text made;
    locale_t programs = uselocale(slv_plain_locale());
    snprintf(made.text, sizeof made.text, "%.*g", digits, value + 0.0);
    uselocale(programs);
    return made;
}

slv_short_text slv_number_text(double value)
{
    int digits = 15;
    while (digits < 17 && slv_read_number(slv_rounded_text(value, digits).text, NULL) != value)
        digits++;
    return slv_rounded_text(value, digits);
}

slv_short_text slv_bytes_text(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    slv_short_text made;
    snprintf(made.text, sizeof made.text, "%.3g %s", bytes, units[unit]);
    return made;
}

#include "gpu/division.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* If x is 0, and y's upper half shows that it is finite and not 0, then x * y is the quotient with
 * its sign. The division then gets y / y, which is quick. A branch around it would cost registers.
 */
#define SHORTCUT                                                     \
    "{ .reg .pred zero; .reg .f64 x, y, top; .reg .b32 low, high;\n" \
    "mov.f64 x, %s; mov.f64 y, %s; mov.b64 {low, high}, y;\n"        \
    "and.b32 high, high, 0x7fffffff; sub.u32 high, high, 1;\n"       \
    "setp.eq.f64 zero, x, 0d0000000000000000;\n"                     \
    "setp.lt.and.u32 zero, high, 0x7fefffff, zero;\n"                \
    "selp.f64 top, y, x, zero; div.rn.f64 %s, top, y; @zero mul.rn.f64 %s, x, y; }\n"

static void put_line(FILE *to, const char *line, size_t length)
{
    char text[256] = "";
    char quotient[64];
    char numerator[64];
    char divisor[64];
    memcpy(text, line, length < sizeof text ? length : 0);
    if (sscanf(text, " div.rn.f64 %63[^,], %63[^,], %63[^;];", quotient, numerator, divisor) == 3 &&
        *numerator == '%')
        fprintf(to, SHORTCUT, numerator, divisor, quotient, quotient);
    else
        fprintf(to, "%.*s\n", (int)length, line);
}

slv_bytes slv_shortcut_divisions(const char *ptx)
{
    slv_bytes made = {0};
    FILE *to = open_memstream(&made.data, &made.size);
    if (!to)
        return made;
    for (const char *line = ptx; *line;) {
        const size_t length = strcspn(line, "\n");
        put_line(to, line, length);
        line += length + (line[length] != '\0');
    }
    const bool failed = ferror(to);
    if (fclose(to) == 0 && !failed)
        return (slv_bytes){made.data, made.size + 1};
    free(made.data);
    return (slv_bytes){0};
}

#include "gpu/division.h"

#include "runtime/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Operands stay in registers until their branch, so it must come soon. */
enum {
    MOST_DIVISIONS = 5,
    MOST_LINES = 100,
    NEARBY_BYTES = 2000,
    NAME_SIZE = 64
};

/* The arithmetic and the test are those that ptxas makes of div.rn.f64. The first quotient lends
 * its sign, which a 0 would lose. Divisions by one number share the part before `first`. */
#define QUICK_DIVISION                                                                         \
    "{ .reg .pred fine, zero; .reg .f64 x, y, r, e, q, first; .reg .b32 low, x1, y1, q1, t;\n" \
    "mov.f64 x, %s; mov.f64 y, %s; mov.b64 {low, y1}, y; neg.f64 y, y;\n"                      \
    "mov.b64 r, {0, y1}; rcp.approx.ftz.f64 r, r; mov.b64 {low, t}, r; mov.b64 r, {1, t};\n"   \
    "fma.rn.f64 e, y, r, 1.0; fma.rn.f64 e, e, e, e; fma.rn.f64 r, r, e, r;\n"                 \
    "fma.rn.f64 e, y, r, 1.0; fma.rn.f64 r, r, e, r;\n"                                        \
    "mul.rn.f64 first, x, r; fma.rn.f64 e, y, first, x; fma.rn.f64 q, r, e, first;\n"          \
    "copysign.f64 %s, first, q; mov.b64 {low, q1}, q; mov.b64 {low, x1}, x;\n"                 \
    "fma.rn.f32 q1, 0f00000000, y1, q1; abs.f32 t, q1; setp.gt.f32 fine, t, 0f00100000;\n"     \
    "abs.f32 t, x1; setp.geu.and.f32 fine, t, 0f03600000, fine;\n"                             \
    "or.b32 t, x1, q1; and.b32 t, t, 0x7fffffff; or.b32 t, t, low; setp.eq.b32 zero, t, 0;\n"  \
    "or.pred fine, fine, zero; and.pred all_fine, all_fine, fine; }\n"

typedef SLV_LIST(const char *) lines;

typedef struct rewriter {
    slv_arena arena;
    const char *ptx;
    char *rest; /* of that, after the last line that was read */
    FILE *to;
    lines divisions; /* whose branch is still to come */
    lines delayed;   /* until after that, since they depend on those */
    int lines_since; /* the first of them */
    bool is_inline;  /* a program's own PTX may name its registers in any way */
} rewriter;

static bool has_opcode(const char *line, const char *opcodes)
{
    char word[NAME_SIZE];
    line += strspn(line, " \t");
    snprintf(word, sizeof word, " %.*s ", (int)strcspn(line, ". \t"), line);
    return strstr(opcodes, word) && !strstr(line, ".cc");
}

/* Whether `other` names a register that `line` writes. Those come before its first comma, or in
 * braces. A store's address counts too, which does no harm. */
static bool writes_any_of(const char *line, const char *other)
{
    const char *brace = strchr(line, '}');
    const char *end = brace ? brace : line + strcspn(line, ",");
    for (const char *name = strchr(line, '%'); name && name < end; name = strchr(name + 1, '%')) {
        const size_t length = strcspn(name, ",;|}]+ \t");
        for (const char *at = strchr(other, '%'); at; at = strchr(at + 1, '%'))
            if (strcspn(at, ",;|}]+ \t") == length && strncmp(at, name, length) == 0)
                return true;
    }
    return false;
}

static bool depends_on(const char *line, lines earlier)
{
    SLV_FOR_EACH (other, earlier)
        if (writes_any_of(*other, line) || writes_any_of(line, *other))
            return true;
    return false;
}

static void take_line(rewriter *it, const char *line);

/* The delayed lines may hold further divisions. */
static void put_branch(rewriter *it)
{
    const lines delayed = it->delayed;
    fputs("@all_fine bra divided;\n", it->to);
    SLV_FOR_EACH (line, it->divisions)
        fprintf(it->to, "%s\n", *line);
    fputs("divided: }\n", it->to);
    it->divisions = it->delayed = (lines){0};
    it->lines_since = 0;
    SLV_FOR_EACH (line, delayed)
        take_line(it, *line);
}

/* Loads sink behind a reciprocal's branch, so several in a row each wait for memory. One alone is
 * faster as it is. */
static bool parse_reciprocal(const rewriter *it, const char *line, char *quotient, char *y)
{
    static const char opcode[] = "rcp.rn.f64";
    return sscanf(line, " rcp.rn.f64 %63[^,], %63[^;];", quotient, y) == 2 &&
           (it->divisions.count > 0 ||
            (it->rest &&
             memmem(it->rest, strnlen(it->rest, NEARBY_BYTES), opcode, strlen(opcode))));
}

static bool put_division(rewriter *it, const char *line)
{
    char quotient[NAME_SIZE];
    char x[NAME_SIZE] = "0d3FF0000000000000"; /* 1 */
    char y[NAME_SIZE];
    if (it->is_inline ||
        (sscanf(line, " div.rn.f64 %63[^,], %63[^,], %63[^;];", quotient, x, y) != 3 &&
         !parse_reciprocal(it, line, quotient, y)) ||
        strcmp(quotient, x) == 0 || strcmp(quotient, y) == 0)
        return false;
    if (it->divisions.count == 0)
        fputs("{ .reg .pred all_fine; mov.pred all_fine, -1;\n", it->to);
    fprintf(it->to, QUICK_DIVISION, x, y, quotient);
    SLV_APPEND(&it->arena, it->divisions, line);
    return true;
}

/* Only arithmetic is delayed, and only past other arithmetic, loads and stores. */
static void take_line(rewriter *it, const char *line)
{
    const bool is_arithmetic =
        has_opcode(line, " abs add and copysign cvt cvta div fma mad max min "
                         "mov mul neg not or rcp selp setp shl shr sqrt sub "
                         "xor ");
    const bool waits = depends_on(line, it->divisions) || depends_on(line, it->delayed);
    while (it->divisions.count > 0 && !is_arithmetic && (waits || !has_opcode(line, " ld st ")))
        put_branch(it);
    if (is_arithmetic && waits)
        SLV_APPEND(&it->arena, it->delayed, line);
    else if (!put_division(it, line))
        fprintf(it->to, "%s\n", line);
    it->lines_since += it->divisions.count > 0;
    if (it->divisions.count == MOST_DIVISIONS || it->lines_since == MOST_LINES)
        put_branch(it);
}

static void rewrite(void *context)
{
    rewriter *it = context;
    const size_t size = strlen(it->ptx) + 1;
    it->rest = memcpy(SLV_NEW(&it->arena, char, size), it->ptx, size);
    for (const char *line = NULL; (line = strsep(&it->rest, "\n"));) {
        take_line(it, line);
        if (strstr(line, " inline asm"))
            it->is_inline = strstr(line, "begin") != NULL;
    }
}

slv_bytes slv_overlap_divisions(const char *ptx)
{
    slv_bytes made = {0};
    rewriter it = {.ptx = ptx, .to = open_memstream(&made.data, &made.size)};
    if (!it.to)
        return made;
    const bool failed = !slv_arena_try(&it.arena, rewrite, &it) || ferror(it.to);
    slv_arena_free(&it.arena);
    if (fclose(it.to) == 0 && !failed)
        return (slv_bytes){made.data, made.size + 1};
    free(made.data);
    return (slv_bytes){0};
}

#include "common/case.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void bench_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

bool bench_is(const bench_case *given, const char *variant)
{
    return strcmp(given->variant, variant) == 0;
}

static bool is_case(const char *word)
{
    return word[0] != '-' && strchr(word, '=');
}

static int parse_number(const char *key, const char *text, int least)
{
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    if (end == text || *end || number < least || number > INT_MAX)
        bench_die("%s must be a whole number from %d up, not \"%s\"", key, least, text);
    return (int)number;
}

static void set(bench_case *made, const char *key, const char *value)
{
    const struct {
        const char *key;
        int *target;
        int least;
    } numbers[] = {{"cells", &made->cells, 8},         {"patch", &made->patch, 1},
                   {"variables", &made->variables, 1}, {"work", &made->work, 0},
                   {"group", &made->group, 1},         {"steps", &made->steps, 2},
                   {"fewest", &made->fewest, 0},       {"milliseconds", &made->milliseconds, 1}};
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
        if (strcmp(key, numbers[n].key) == 0) {
            *numbers[n].target = parse_number(key, value, numbers[n].least);
            return;
        }
    char *text = strcmp(key, "variant") == 0   ? made->variant
                 : strcmp(key, "pattern") == 0 ? made->pattern
                                               : NULL;
    if (!text)
        bench_die("a case has no key \"%s\"", key);
    if (snprintf(text, sizeof made->variant, "%s", value) >= (int)sizeof made->variant)
        bench_die("unknown %s \"%s\"", key, value);
}

static bench_case parse_case(char *word)
{
    bench_case made = {
        .cells = 128, .patch = 16, .variables = 1, .steps = 1000000, .milliseconds = 100};
    while (word) {
        char *value = strsep(&word, ",");
        const char *key = strsep(&value, "=");
        set(&made, key, value ? value : "");
    }
    return made;
}

void bench_each_case(int argc, char **argv, void (*run)(const bench_case *))
{
    if (argc < 2 || !is_case(argv[1]))
        bench_die("usage: %s KEY=VALUE[,KEY=VALUE...] [FLAG...] [more cases]\n"
                  "keys: variant, pattern, group, cells, patch, variables, work, steps, fewest, "
                  "milliseconds",
                  argv[0]);
    for (int at = 1; at < argc;) {
        bench_case next = parse_case(argv[at]);
        next.argv = &argv[at];
        next.argv[0] = argv[0];
        for (next.argc = 1; at + next.argc < argc && !is_case(next.argv[next.argc]);)
            next.argc++;
        run(&next);
        at += next.argc;
    }
}

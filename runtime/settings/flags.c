#include "runtime/settings/flags.h"

#include "runtime/base/failure.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_FLAGS = 256,
    OPERAND = 1,
    FIRST_FLAG = 256,
    HELP_COLUMN = 28
};

static bool in_range(const slv_flag *flag, double value)
{
    return value >= flag->min && (flag->max == 0 || value <= flag->max) &&
           !(flag->positive && value <= 0);
}

/* Takes a whole number such as 1e6 too, if a double holds it exactly. Returns its end, or NULL. */
static const char *scan_integer(const slv_flag *flag, const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end && strchr(".eE", *end)) {
        const double real = strtod(text, &end);
        if (real != trunc(real) || fabs(real) >= 0x1p53)
            return NULL;
        *value = (int64_t)real;
    }
    return end == text || errno || !in_range(flag, (double)*value) ? NULL : end;
}

static bool set_integer(const slv_flag *flag, const char *text)
{
    int64_t value = 0;
    const char *end = scan_integer(flag, text, &value);
    if (!end || *end)
        return false;
    *flag->integer = value;
    return true;
}

static bool set_triple(const slv_flag *flag, const char *text)
{
    int values[3];
    int count = 0;
    do {
        int64_t value = 0;
        text = scan_integer(flag, text + (count > 0), &value);
        if (!text || value > INT_MAX || value < INT_MIN)
            return false;
        for (int axis = count++; axis < 3; axis++)
            values[axis] = (int)value;
    } while (*text == ',' && count < 3);
    if (*text || count == 2)
        return false;
    memcpy(flag->triple, values, sizeof values);
    return true;
}

static bool set_real(const slv_flag *flag, const char *text)
{
    char *end = NULL;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || !in_range(flag, value))
        return false;
    *flag->real = value;
    return true;
}

/* The position of a word in "one|two|three", or -1. */
static int find_word(const char *words, const char *word)
{
    for (int position = 0; words && *words; position++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return position;
        words += length + (words[length] == '|');
    }
    return -1;
}

static const char **next_text(const slv_flag *flag)
{
    const char **place = flag->text;
    while (*place && place + 1 < flag->text + flag->repeats)
        place++;
    return place;
}

/* A program goes on after a refusal, so a refused value must not reach it. */
static bool set(const slv_flag *flag, const char *text)
{
    if (flag->on) {
        const int word = text ? find_word("0|1|off|on|no|yes|false|true", text) : 1;
        *flag->on = word < 0 ? *flag->on : word % 2 == 1;
        return word >= 0;
    }
    if (flag->choice) {
        const int word = find_word(flag->value, text);
        *flag->choice = word < 0 ? *flag->choice : word;
        return word >= 0;
    }
    if (flag->text) {
        if (*text)
            *next_text(flag) = text;
        return *text != '\0';
    }
    if (flag->integer)
        return set_integer(flag, text);
    if (flag->triple)
        return set_triple(flag, text);
    return flag->real && set_real(flag, text);
}

static void set_or_refuse(slv_runtime *rt, const slv_flag *flag, const char *source,
                          const char *text)
{
    if (flag->text && flag->repeats > 0 && flag->text[flag->repeats - 1])
        slv_fail(rt, SLV_BAD_INPUT, "%s may be given at most %d times", source, flag->repeats);
    if (slv_failure(rt) || set(flag, text))
        return;
    char range[96] = "";
    if (flag->positive && flag->max != 0)
        snprintf(range, sizeof range, " above 0 and up to %.15g", flag->max);
    else if (flag->max != 0)
        snprintf(range, sizeof range, " from %.15g to %.15g", flag->min, flag->max);
    else if (flag->positive)
        snprintf(range, sizeof range, " above 0");
    else if (isfinite(flag->min) && (flag->integer || flag->triple || flag->real))
        snprintf(range, sizeof range, " of at least %.15g", flag->min);
    const char *kind = flag->on        ? "0 or 1"
                       : flag->integer ? "a whole number"
                       : flag->triple  ? "N or N,N,N in whole numbers"
                       : flag->real    ? "a number"
                                       : flag->value;
    slv_fail(rt, SLV_BAD_INPUT, "%s takes %s%s, not \"%s\"", source, kind, range, text);
}

void slv_flags_from_environment(slv_runtime *rt, const slv_flag *flags)
{
    for (const slv_flag *flag = flags; flag->name; flag++) {
        char name[64];
        snprintf(name, sizeof name, "SLV_%s", flag->name);
        for (char *letter = name; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        const char *text = getenv(name);
        if (text && *text)
            set_or_refuse(rt, flag, name, text);
    }
}

typedef struct flag_set {
    const slv_flag *flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1];
    int count;
} flag_set;

static const slv_flag *find_flag(const slv_flag *flags, const char *name)
{
    for (const slv_flag *flag = flags; flag && flag->name; flag++)
        if (strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

/* The program's own flag wins, so that a later release can add any name. */
static void add_flag(slv_runtime *rt, flag_set *known, const slv_flag *table, const slv_flag *flag,
                     const slv_flag *programs)
{
    if (find_flag(table, flag->name) != flag)
        slv_fail(rt, SLV_BAD_INPUT, "the flag --%s is declared twice", flag->name);
    if (table != programs && find_flag(programs, flag->name))
        return;
    if (known->count == MAX_FLAGS) {
        slv_fail(rt, SLV_BAD_INPUT, "more than %d flags are declared", MAX_FLAGS);
        return;
    }
    known->options[known->count] = (struct option){
        flag->name, flag->on ? no_argument : required_argument, NULL, FIRST_FLAG + known->count};
    known->flags[known->count++] = flag;
}

static void take_operand(slv_runtime *rt, const slv_runtime_desc *desc, const char *word,
                         int *taken)
{
    if (desc->operand && (*taken)++ == 0)
        *desc->operand = word;
    else
        slv_fail(rt, SLV_BAD_INPUT, "unexpected argument \"%s\"; see --help", word);
}

/* `word` is the flag as it was typed, and `found` what getopt made of it. */
static void take_flag(slv_runtime *rt, const flag_set *known, const char *word, int found)
{
    const int code = found >= FIRST_FLAG ? found : optopt;
    const slv_flag *flag = code >= FIRST_FLAG ? known->flags[code - FIRST_FLAG] : NULL;
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    /* An abbreviation would stop working when a later release adds a flag. */
    if (!flag || strcmp(name + 2, flag->name) != 0)
        slv_fail(rt, SLV_BAD_INPUT, "unknown flag %s; see --help", name);
    else if (found < FIRST_FLAG ||
             (flag->text && !strchr(word, '=') && strncmp(optarg, "--", 2) == 0))
        slv_fail(rt, SLV_BAD_INPUT, "%s %s", name, flag->on ? "takes no value" : "needs a value");
    else
        set_or_refuse(rt, flag, name, flag->on ? NULL : optarg);
}

static void ask_for_help(slv_runtime *rt, const flag_set *known)
{
    for (int n = 0; n < known->count; n++)
        if (strcmp(known->flags[n]->name, "help") == 0 && known->flags[n]->on)
            set_or_refuse(rt, known->flags[n], "-h", NULL);
}

void slv_flags_from_command_line(slv_runtime *rt, const slv_runtime_desc *desc,
                                 const slv_flag *const *tables, int table_count)
{
    flag_set known = {0};
    for (int table = 0; table < table_count; table++)
        for (const slv_flag *flag = tables[table]; flag && flag->name; flag++)
            add_flag(rt, &known, tables[table], flag, desc->flags);

    int operands = 0;
    int next = 1;
    optind = 0;
    for (; !slv_failure(rt); next = optind) {
        const int found = getopt_long(desc->argc, desc->argv, "-:", known.options, NULL);
        if (found == -1)
            break;
        if (found == OPERAND)
            take_operand(rt, desc, optarg, &operands);
        else if (strcmp(desc->argv[next], "-h") == 0)
            ask_for_help(rt, &known);
        else
            take_flag(rt, &known, desc->argv[next], found);
    }
    for (next = optind; next < desc->argc && !slv_failure(rt); next++)
        take_operand(rt, desc, desc->argv[next], &operands);
    optind = 0;
}

void slv_flags_print(const slv_flag *flags, const slv_flag *but)
{
    for (const slv_flag *flag = flags; flag && flag->name; flag++) {
        if (find_flag(but, flag->name))
            continue;
        int column = printf("  --%s %s", flag->name, flag->value ? flag->value : "");
        if (column >= HELP_COLUMN) {
            printf("\n");
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", flag->help ? flag->help : "");
    }
}

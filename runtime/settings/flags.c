#include "runtime/settings/flags.h"

#include "runtime/base/box.h"
#include "runtime/runtime.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERAND = 1,
    FIRST_FLAG = 256,
    HELP_COLUMN = 28,
    LONGEST_NAME = 63 /* that is suggested, or read from the environment */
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
        const double real = slv_read_number(text, &end);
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
        text = scan_integer(flag, text + (count > 0 && *text == ','), &value);
        if (!text || !strchr(", \t", *text) || value > INT_MAX || value < INT_MIN)
            return false;
        for (int axis = count++; axis < 3; axis++)
            values[axis] = (int)value;
        text += strspn(text, " \t");
    } while (*text && count < 3);
    if (*text || count == 2)
        return false;
    memcpy(flag->triple, values, sizeof values);
    return true;
}

static bool set_real(const slv_flag *flag, const char *text)
{
    char *end = NULL;
    const double value = slv_read_number(text, &end);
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
        const int word = find_word("0|1|off|on|no|yes|false|true|Off|On|No|Yes|False|True|"
                                   "OFF|ON|NO|YES|FALSE|TRUE",
                                   text);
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

/* Why a value that looks right may be wrong. */
static const char *hint_for(const slv_flag *flag, const char *text)
{
    for (const char *letter = text; *letter; letter++)
        if (!isascii(*letter))
            return "; it has a character that is not ASCII, such as a typographic dash or space";
    if (strchr(text, ',') && (flag->real || flag->integer))
        return "; write numbers without commas, as in 0.5 or 1e6";
    return "";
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
    const char *kind = flag->on        ? "on or off"
                       : flag->integer ? "a whole number"
                       : flag->triple  ? "N or N,N,N in whole numbers"
                       : flag->real    ? "a number"
                                       : flag->value;
    slv_fail(rt, SLV_BAD_INPUT, "%s takes %s%s, not \"%.200s\"%s", source, kind ? kind : "a value",
             range, text, hint_for(flag, text));
}

void slv_settings_apply(slv_runtime *rt, const slv_settings *settings)
{
    for (const slv_setting *it = settings->first; it && !slv_failure(rt); it = it->next) {
        if (it->flag->text && it->flag->repeats > 0 &&
            it == slv_setting_of(settings->first, it->flag))
            memset((void *)it->flag->text, 0, (size_t)it->flag->repeats * sizeof(char *));
        set_or_refuse(rt, it->flag, it->source, it->text);
    }
}

void slv_settings_add(slv_runtime *rt, slv_settings *to, const slv_flag *flag, const char *text,
                      const char *source)
{
    source = slv_adopt_text(rt, source);
    slv_setting *added = source && text ? slv_adopt(rt, sizeof *added, NULL) : NULL;
    if (!added)
        return;
    *added = (slv_setting){NULL, flag, text, source};
    *(to->last ? &to->last->next : &to->first) = added;
    to->last = added;
}

const slv_setting *slv_setting_of(const slv_setting *from, const slv_flag *flag)
{
    while (from && from->flag != flag)
        from = from->next;
    return from;
}

void slv_settings_from_environment(slv_runtime *rt, const slv_flag *table, slv_settings *to)
{
    for (const slv_flag *flag = table; flag && flag->name; flag++) {
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "SLV_%s", flag->name);
        for (char *letter = name; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
        const char *text = getenv(name);
        if (text && *text)
            slv_settings_add(rt, to, flag, text, name);
    }
}

const slv_flag *slv_flag_in_table(const slv_flag *table, const char *name)
{
    for (const slv_flag *flag = table; flag && flag->name; flag++)
        if (strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

const slv_flag *slv_flag_in_set(const slv_flag_set *known, const char *name)
{
    for (int n = 0; n < known->count; n++)
        if (strcmp(known->flags[n]->name, name) == 0)
            return known->flags[n];
    return NULL;
}

void slv_flags_add(slv_runtime *rt, slv_flag_set *known, const slv_flag *table)
{
    for (const slv_flag *flag = table; flag && flag->name; flag++) {
        if (slv_flag_in_table(table, flag->name) != flag)
            slv_fail(rt, SLV_BAD_INPUT, "the flag --%s is declared twice", flag->name);
        else if (known->count == SLV_MAX_FLAGS)
            slv_fail(rt, SLV_BAD_INPUT, "more than %d flags are declared", SLV_MAX_FLAGS);
        else if (!slv_flag_in_set(known, flag->name))
            known->flags[known->count++] = flag;
    }
}

/* Levenshtein's, without regard to case, between the first LONGEST_NAME letters of each. */
static int edit_distance(const char *one, const char *other)
{
    const int length = (int)strnlen(other, LONGEST_NAME);
    int row[LONGEST_NAME + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST_NAME && one[i]; i++)
        for (int j = 1, diagonal = row[0]++; j <= length; j++) {
            const int changed = diagonal + (strncasecmp(&one[i], &other[j - 1], 1) != 0);
            diagonal = row[j];
            row[j] = slv_min(changed, 1 + slv_min(row[j], row[j - 1]));
        }
    return row[length];
}

void slv_refuse_unknown_flag(slv_runtime *rt, const slv_flag_set *known, const char *place,
                             const char *dashes, const char *name)
{
    const char *nearest = NULL;
    int shortest = (int)strnlen(name, LONGEST_NAME) / 4 + 2;
    for (int n = 0; n < known->count; n++) {
        const int distance = edit_distance(name, known->flags[n]->name);
        nearest = distance < shortest ? known->flags[n]->name : nearest;
        shortest = slv_min(distance, shortest);
    }
    const char *kind = *place ? "key" : "flag";
    if (nearest)
        slv_fail(rt, SLV_BAD_INPUT, "%sunknown %s %s%.200s; did you mean %s%s?", place, kind,
                 dashes, name, *place ? "" : "--", nearest);
    else
        slv_fail(rt, SLV_BAD_INPUT, "%sunknown %s %s%.200s; see --help-all", place, kind, dashes,
                 name);
}

static void take_operand(slv_runtime *rt, const slv_flag_set *known, const char *word,
                         slv_settings *to)
{
    if (known->operand && !slv_setting_of(to->first, known->operand))
        slv_settings_add(rt, to, known->operand, word, "the argument");
    else
        slv_fail(rt, SLV_BAD_INPUT, "unexpected argument \"%s\"; see --help", word);
}

/* `word` is the flag as it was typed, and `found` what getopt made of it. */
static void take_flag(slv_runtime *rt, const slv_flag_set *known, const char *word, int found,
                      slv_settings *to)
{
    const int code = found >= FIRST_FLAG ? found : optopt;
    const slv_flag *flag = code >= FIRST_FLAG ? known->flags[code - FIRST_FLAG] : NULL;
    char name[LONGEST_NAME + 3];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const bool is_long = name[1] == '-';
    /* An abbreviation would stop working when a later release adds a flag. */
    if (!flag || strcmp(name + 2, flag->name) != 0)
        slv_refuse_unknown_flag(rt, known, "", is_long ? "--" : "-", name + 1 + is_long);
    else if (found < FIRST_FLAG ||
             (flag->text && !strchr(word, '=') && strncmp(optarg, "--", 2) == 0))
        slv_fail(rt, SLV_BAD_INPUT, "%s needs a value", name);
    else
        slv_settings_add(rt, to, flag, optarg ? optarg : "on", name);
}

void slv_settings_from_command_line(slv_runtime *rt, const slv_runtime_desc *desc,
                                    const slv_flag_set *known, slv_settings *to)
{
    struct option options[SLV_MAX_FLAGS + 1] = {0};
    for (int n = 0; n < known->count; n++)
        options[n] = (struct option){known->flags[n]->name,
                                     known->flags[n]->on ? optional_argument : required_argument,
                                     NULL, FIRST_FLAG + n};
    const slv_flag *help = slv_flag_in_set(known, "help");

    int next = 1;
    optind = 0;
    for (; !slv_failure(rt); next = optind) {
        const int found = getopt_long(desc->argc, desc->argv, "-:", options, NULL);
        if (found == -1)
            break;
        if (found == OPERAND)
            take_operand(rt, known, optarg, to);
        else if (strcmp(desc->argv[next], "-h") == 0 && help && help->on)
            slv_settings_add(rt, to, help, "on", "-h");
        else
            take_flag(rt, known, desc->argv[next], found, to);
    }
    for (next = optind; next < desc->argc && !slv_failure(rt); next++)
        take_operand(rt, known, desc->argv[next], to);
    optind = 0;
}

void slv_flags_print(const slv_flag_set *known, const slv_flag *table)
{
    for (const slv_flag *flag = table; flag && flag->name; flag++) {
        if (slv_flag_in_set(known, flag->name) != flag)
            continue;
        int column = printf("  --%s%s%s", flag->name, flag->value ? " " : "",
                            flag->value ? flag->value : "");
        if (column + 2 > HELP_COLUMN) {
            printf("\n");
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", flag->help ? flag->help : "");
    }
}

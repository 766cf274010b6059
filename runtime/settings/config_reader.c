/* Turns a file of --config into settings. It is one YAML mapping, of flags to values or lists. */
#include "runtime/runtime.h"
#include "runtime/settings/config.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <yaml.h>

#define THE_FORM "write one \"key: value\" on each line, with a space after the colon"

enum {
    NAME_SIZE = 256 /* of what messages show of a path or a key */
};

typedef struct reader {
    slv_runtime *rt;
    char path[NAME_SIZE];
    const char *bytes;
    slv_flag_set keys;
    size_t lines[SLV_MAX_FLAGS]; /* where each key was met */
    slv_settings *settings;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line; /* of that */
} reader;

typedef struct place {
    char text[NAME_SIZE + 32];
} place;

/* How a message about the present event begins. */
static place place_of(const reader *r)
{
    place made;
    snprintf(made.text, sizeof made.text, "%s:%zu: ", r->path, r->line);
    return made;
}

SLV_PRINTF(2) static bool refuse(const reader *r, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    slv_vfail(r->rt, SLV_BAD_INPUT, place_of(r).text, format, values);
    va_end(values);
    return false;
}

static bool refuse_syntax(reader *r)
{
    const yaml_parser_t *parser = &r->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return !slv_fail(r->rt, SLV_NO_MEMORY, "there is no memory to read %s", r->path);
    if (parser->error == YAML_READER_ERROR) {
        r->line = 1;
        for (size_t n = 0; n < parser->problem_offset; n++)
            r->line += r->bytes[n] == '\n';
        return refuse(r, "%s; save the file as plain text in UTF-8", parser->problem);
    }
    /* libyaml notices a missing colon, quote or bracket only on a later line. */
    const char *context = parser->context ? parser->context : "";
    const bool is_unclosed = strstr(context, "quoted") || strstr(context, "flow");
    const bool began_earlier = is_unclosed || strstr(context, "simple key");
    r->line = 1 + (began_earlier ? parser->context_mark : parser->problem_mark).line;
    const bool is_tab = strstr(parser->problem, "tab ") || strstr(parser->problem, "any token");
    return refuse(r, "%s%s%s; %s", parser->problem, *context ? " " : "", context,
                  is_unclosed ? "check the quotes and brackets"
                  : is_tab    ? "start no line with a tab, and put a value with signs in quotes"
                              : THE_FORM ", and indent none");
}

static bool advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (slv_failure(r->rt))
        return false;
    if (!yaml_parser_parse(&r->parser, &r->event))
        return refuse_syntax(r);
    r->line = r->event.start_mark.line + 1;
    return true;
}

static const char *scalar_text(const reader *r)
{
    return (const char *)r->event.data.scalar.value;
}

/* Of a value without quotes, which would not mean what its writer thinks. Or NULL. */
static const char *mistake_in_plain(const reader *r)
{
    static const char *const quotes[] = {"“", "”", "„", "‘", "’", "«"};
    const char *text = scalar_text(r);
    if (!*text || !strcmp(text, "~") || !strcasecmp(text, "null"))
        return "needs a value";
    if (r->event.end_mark.line != r->event.start_mark.line)
        return "goes on in an indented line; " THE_FORM;
    if (*text == '~' || strchr(text, '$'))
        return "has a ~ or a $, which only a shell expands; write it out, or put it in quotes";
    for (int n = 0; n < SLV_LENGTH(quotes); n++)
        if (slv_starts_with(text, quotes[n]))
            return "is in typographic quotes; use plain ones (\")";
    return NULL;
}

static bool decode_bytes(char *text)
{
    const size_t digits = strspn(text, "0123456789abcdef");
    if (text[digits] || digits % 2)
        return false;
    for (size_t n = 0; n < digits; n += 2)
        text[n / 2] = (char)strtol((char[]){text[n], text[n + 1], '\0'}, NULL, 16);
    text[digits / 2] = '\0';
    return strlen(text) == digits / 2;
}

/* The present event's text, until the next. NULL is a recorded failure. */
static const char *value_of(const reader *r, const slv_flag *flag)
{
    const char *mistake = NULL;
    if (r->event.type == YAML_MAPPING_START_EVENT)
        mistake = "takes a value, and not further keys; " THE_FORM;
    else if (r->event.type == YAML_SEQUENCE_START_EVENT)
        mistake = "takes no list here";
    else if (r->event.type != YAML_SCALAR_EVENT || r->event.data.scalar.anchor)
        mistake = "starts with * or &; put it in quotes";
    else if (strlen(scalar_text(r)) != r->event.data.scalar.length)
        mistake = "holds a null character";
    else if (r->event.data.scalar.tag) {
        if (strcmp((char *)r->event.data.scalar.tag, SLV_BYTES_TAG) != 0 ||
            !decode_bytes((char *)r->event.data.scalar.value))
            mistake = "starts with !; put it in quotes";
    } else if (r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        mistake = mistake_in_plain(r);
    if (mistake)
        refuse(r, "%s %s", flag->name, mistake);
    return mistake ? NULL : scalar_text(r);
}

static void add(const reader *r, const slv_flag *flag, const char *text)
{
    char source[2 * NAME_SIZE];
    snprintf(source, sizeof source, "%s%s", place_of(r).text, flag->name);
    if (text)
        slv_settings_add(r->rt, r->settings, flag, slv_adopt_text(r->rt, text), source);
}

/* [1, 2, 3] is the value 1,2,3 of a triple, and three uses of a flag that repeats. */
static void read_list(reader *r, const slv_flag *flag)
{
    const int most = flag->triple ? 3 : flag->repeats;
    char triple[3 * 32 + 1] = "";
    int count = 0;
    while (advance(r) && r->event.type != YAML_SEQUENCE_END_EVENT) {
        const char *text = value_of(r, flag);
        if (++count > most)
            refuse(r, "%s takes at most %d values", flag->name, most);
        else if (!flag->triple)
            add(r, flag, text);
        else if (text && strlen(text) > 30)
            refuse(r, "%s takes whole numbers, not \"%.30s...\"", flag->name, text);
        else if (text)
            slv_append_text(triple, sizeof triple, "%s%s", count > 1 ? "," : "", text);
    }
    if (count == 0)
        refuse(r, "%s needs a value", flag->name);
    else if (flag->triple)
        add(r, flag, triple);
}

/* A key may have a flag's dashes before it, and _ for -. */
static bool is_key_of(const char *key, const char *name)
{
    for (key += strncmp(key, "--", 2) == 0 ? 2 : 0; *key && *name; key++, name++)
        if (*key != *name && !(*key == '_' && *name == '-'))
            return false;
    return *key == *name;
}

/* NULL is a recorded failure. */
static const slv_flag *flag_of_key(reader *r)
{
    const char *key = r->event.type == YAML_SCALAR_EVENT ? scalar_text(r) : "";
    const slv_flag *exact = slv_flag_in_set(&r->keys, key);
    for (int n = 0; n < r->keys.count; n++) {
        const slv_flag *flag = r->keys.flags[n];
        if (exact ? flag != exact : !is_key_of(key, flag->name))
            continue;
        if (r->lines[n])
            refuse(r, "%s was already given on line %zu%s", flag->name, r->lines[n],
                   flag->repeats ? "; give its values as one list, as in [a, b]" : "");
        else if (flag->unsaved && strcmp(flag->name, SLV_CONFIG_FLAG) == 0)
            refuse(r, "one file cannot name another; give --config for each");
        r->lines[n] = r->line;
        return slv_failure(r->rt) ? NULL : flag;
    }
    if (!*key || strpbrk(key, "= "))
        refuse(r, THE_FORM);
    else
        slv_refuse_unknown_flag(r->rt, &r->keys, place_of(r).text, "", key);
    return NULL;
}

static void read_mapping(reader *r)
{
    while (advance(r) && r->event.type != YAML_MAPPING_END_EVENT) {
        const slv_flag *flag = flag_of_key(r);
        if (!flag || !advance(r))
            return;
        if (r->event.type == YAML_SEQUENCE_START_EVENT && (flag->triple || flag->repeats > 0))
            read_list(r, flag);
        else
            add(r, flag, value_of(r, flag));
    }
}

static void read_documents(reader *r)
{
    for (int mappings = 0; advance(r) && r->event.type != YAML_STREAM_END_EVENT;) {
        const yaml_event_type_t type = r->event.type;
        if (type == YAML_MAPPING_START_EVENT && mappings++ > 0)
            refuse(r, "a second YAML document starts here; remove the --- above it");
        else if (type == YAML_MAPPING_START_EVENT)
            read_mapping(r);
        else if (type == YAML_SCALAR_EVENT && *scalar_text(r) == '<')
            refuse(r, "this looks like XML, but --config reads YAML; " THE_FORM);
        else if (type == YAML_SEQUENCE_START_EVENT ||
                 (type == YAML_SCALAR_EVENT && *scalar_text(r)))
            refuse(r, THE_FORM);
    }
}

/* Whether it is FILE or FILE:PART, and not a word such as "random". */
static bool names_a_file(char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0)
        return S_ISREG(facts.st_mode);
    char *colon = strrchr(path, ':');
    if (!colon)
        return false;
    *colon = '\0';
    const bool found = stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    *colon = ':';
    return found;
}

/* In that same folder the paths stay as they are, since a restart may compare them. */
static void find_inputs(const reader *r, const slv_flag *started_in)
{
    const slv_setting *folder = slv_setting_of(r->settings->first, started_in);
    char path[PATH_MAX];
    if (!folder || (getcwd(path, sizeof path) && strcmp(path, folder->text) == 0))
        return;
    for (slv_setting *it = r->settings->first; it; it = it->next)
        if (it->flag->reads_file && it->text[0] != '/' &&
            snprintf(path, sizeof path, "%s/%s", folder->text, it->text) < (int)sizeof path &&
            names_a_file(path))
            it->text = slv_adopt_text(r->rt, path);
}

static void parse(reader *r, size_t size)
{
    static const slv_flag own[] = {{.name = SLV_STARTED_IN}, {0}};
    if (r->keys.operand && r->keys.count < SLV_MAX_FLAGS)
        r->keys.flags[r->keys.count++] = r->keys.operand;
    slv_flags_add(r->rt, &r->keys, own);
    if (!yaml_parser_initialize(&r->parser)) {
        refuse_syntax(r);
        return;
    }
    yaml_parser_set_input_string(&r->parser, (const unsigned char *)r->bytes, size);
    read_documents(r);
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
    find_inputs(r, own);

    /* That key has done its work, and has no target. */
    for (slv_setting **link = &r->settings->first; *link;)
        if ((*link)->flag == own)
            *link = (*link)->next;
        else
            link = &(r->settings->last = *link)->next;
}

/* The file may be a pipe, so its size is not asked for. */
static int load(slv_runtime *rt, const char *path, char *bytes)
{
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(bytes, 1, SLV_MOST_CONFIG_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        slv_fail(rt, SLV_BAD_INPUT, "--config: cannot read %s: %s", path, strerror(errno));
    else if (size == 0) /* as a failed script or copy leaves it */
        slv_fail(rt, SLV_BAD_INPUT, "--config: %s is empty", path);
    else if (size > SLV_MOST_CONFIG_BYTES)
        slv_fail(rt, SLV_BAD_INPUT, "--config: %s is larger than 1 MiB", path);
    if (file)
        fclose(file);
    return (int)size;
}

bool slv_config_read(slv_runtime *rt, const char *path, const slv_flag_set *known, slv_settings *to)
{
    reader r = {.rt = rt, .keys = *known, .settings = to};
    snprintf(r.path, sizeof r.path, "%s", path ? path : "");
    SLV_MPI(MPI_Bcast(r.path, sizeof r.path, MPI_CHAR, 0, rt->comm));
    if (path && !r.path[0])
        slv_fail(rt, SLV_BAD_INPUT,
                 "rank %d was given --config %s, but rank 0, which reads it, was not", rt->rank,
                 path);
    if (!r.path[0])
        return false;

    char *bytes = slv_calloc(rt, SLV_MOST_CONFIG_BYTES + 1, 1);
    int size = rt->rank == 0 && bytes && path && !slv_failure(rt) ? load(rt, path, bytes) : 0;
    if (!slv_agree(rt)) {
        SLV_MPI(MPI_Bcast(&size, 1, MPI_INT, 0, rt->comm));
        SLV_MPI(MPI_Bcast(bytes, size, MPI_CHAR, 0, rt->comm));
        r.bytes = bytes;
        parse(&r, (size_t)size);
    }
    free(bytes);
    return !slv_agree(rt);
}

#include "runtime/settings/io_hints.h"

#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_NUMBER = 1 << 30
};

typedef struct hint {
    char key[MPI_MAX_INFO_KEY];
    char value[MPI_MAX_INFO_VAL];
} hint;

/* Moves on to the next, or to NULL after the last. False if there is none, or it is malformed. */
static bool take_hint(const char **rest, hint *it)
{
    const char *text = *rest;
    if (!text)
        return false;
    const size_t key = strcspn(text, "=, ");
    const size_t value = text[key] == '=' ? strcspn(text + key + 1, ",") : 0;
    if (key == 0 || value == 0 || key >= sizeof it->key || value >= sizeof it->value)
        return false;
    *it = (hint){{0}, {0}};
    memcpy(it->key, text, key);
    memcpy(it->value, text + key + 1, value);
    *rest = text[key + 1 + value] ? text + key + value + 2 : NULL;
    return true;
}

/* 0 unless it is one in range. */
static int64_t number_in(const hint *it)
{
    char *end = NULL;
    const int64_t number = strtoll(it->value, &end, 10);
    return *end || number < 0 || number > LARGEST_NUMBER ? 0 : number;
}

void slv_check_io_hints(slv_runtime *rt)
{
    const char *rest = rt->options.files.io_hints;
    for (hint it; take_hint(&rest, &it);)
        if ((!strcmp(it.key, "cb_nodes") || !strcmp(it.key, "cb_buffer_size")) && !number_in(&it))
            slv_fail(rt, SLV_BAD_INPUT,
                     "--io-hints: %s takes a whole number from 1 to %d, not \"%s\"", it.key,
                     LARGEST_NUMBER, it.value);
    if (rest)
        slv_fail(rt, SLV_BAD_INPUT, "--io-hints takes KEY=VALUE[,KEY=VALUE...], not \"%s\"",
                 rt->options.files.io_hints);
}

MPI_Info slv_io_hints_for_mpi(const slv_runtime *rt)
{
    MPI_Info info = MPI_INFO_NULL;
    SLV_MPI(MPI_Info_create(&info));
    const char *rest = rt->options.files.io_hints;
    for (hint it; take_hint(&rest, &it);)
        SLV_MPI(MPI_Info_set(info, it.key, it.value));
    return info;
}

int64_t slv_io_hint(const slv_runtime *rt, const char *key, int64_t otherwise)
{
    const char *rest = rt->options.files.io_hints;
    for (hint it; take_hint(&rest, &it);)
        otherwise = strcmp(it.key, key) == 0 ? number_in(&it) : otherwise;
    return otherwise;
}

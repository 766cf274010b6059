#include "runtime/host/free_memory.h"

#include "runtime/runtime.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct line {
    char text[PATH_MAX];
} line;

/* What follows `label` on a line of one of the kernel's files. Empty if there is no such line. */
static line read_line(const slv_runtime *rt, const char *folder, const char *name,
                      const char *label)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", rt->system_root ? rt->system_root : "", folder, name);
    line found = {""};
    FILE *file = fopen(path, "r");
    for (line each; file && !found.text[0] && fgets(each.text, sizeof each.text, file);)
        if (strncmp(each.text, label, strlen(label)) == 0)
            snprintf(found.text, sizeof found.text, "%s", each.text + strlen(label));
    if (file)
        fclose(file);
    found.text[strcspn(found.text, "\n")] = '\0';
    return found;
}

static double number_in(line it, double otherwise)
{
    char *end = NULL;
    const double value = strtod(it.text, &end);
    return end == it.text ? otherwise : value;
}

/* A batch system limits a group some way above the process's own. Cached files can be evicted. */
double slv_host_bytes_free(const slv_runtime *rt)
{
    static const char groups[] = "/sys/fs/cgroup";
    double least = 1024 * number_in(read_line(rt, "/proc", "meminfo", "MemAvailable:"), HUGE_VAL);
    char group[sizeof groups + PATH_MAX];
    snprintf(group, sizeof group, "%s%s", groups,
             read_line(rt, "/proc/self", "cgroup", "0::").text);
    for (; strlen(group) >= strlen(groups); *strrchr(group, '/') = '\0') {
        const double limit = number_in(read_line(rt, group, "memory.max", ""), HUGE_VAL);
        if (limit < HUGE_VAL)
            least = fmin(least, limit - number_in(read_line(rt, group, "memory.stat", "anon "), 0));
    }
    return fmax(least, 0);
}

#include "runtime/host/free_memory.h"

#include "runtime/runtime.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct line {
    char text[PATH_MAX];
} line;

static FILE *open_in(const slv_runtime *rt, const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", rt->system_root ? rt->system_root : "", folder, name);
    return fopen(path, "r");
}

/* What follows `label` on a line of one of the kernel's files. Empty if there is no such line. */
static line read_line(const slv_runtime *rt, const char *folder, const char *name,
                      const char *label)
{
    line found = {""};
    FILE *file = open_in(rt, folder, name);
    for (line each; file && !found.text[0] && fgets(each.text, sizeof each.text, file);)
        if (slv_starts_with(each.text, label))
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

/* The process's group in the hierarchy of version 1 that has this controller, or else "". */
static line group_with(const slv_runtime *rt, const char *controller)
{
    FILE *file = open_in(rt, "/proc/self", "cgroup");
    line found = {""};
    for (line each; file && !found.text[0] && fgets(each.text, sizeof each.text, file);) {
        char *rest = each.text;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        for (const char *name; rest && (name = strsep(&controllers, ","));)
            if (strcmp(name, controller) == 0)
                snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    return found;
}

typedef double limit_reader(const slv_runtime *rt, const char *group, bool is_version_1);

/* A batch system limits a group some way above the process's own. A container sees its own group at
 * the top, and none of the folders that its path names. */
static double least_of_groups(const slv_runtime *rt, const char *controller, limit_reader *read)
{
    const line old = group_with(rt, controller);
    const bool is_version_1 = old.text[0] != '\0';
    char group[64 + PATH_MAX];
    const size_t top = (size_t)snprintf(group, sizeof group, "/sys/fs/cgroup%s%s",
                                        is_version_1 ? "/" : "", is_version_1 ? controller : "");
    snprintf(group + top, sizeof group - top, "%s",
             is_version_1 ? old.text : read_line(rt, "/proc/self", "cgroup", "0::").text);
    double least = HUGE_VAL;
    for (; strlen(group) >= top; *strrchr(group, '/') = '\0')
        least = fmin(least, read(rt, group, is_version_1));
    return least;
}

/* Cached files can be evicted. Version 1 writes a huge number for no limit. */
static double memory_left(const slv_runtime *rt, const char *group, bool is_version_1)
{
    const double limit = number_in(
        read_line(rt, group, is_version_1 ? "memory.limit_in_bytes" : "memory.max", ""), HUGE_VAL);
    if (limit > 1e18)
        return HUGE_VAL;
    return limit -
           number_in(read_line(rt, group, "memory.stat", is_version_1 ? "total_rss " : "anon "), 0);
}

double slv_host_bytes_free(const slv_runtime *rt)
{
    const double available =
        1024 * number_in(read_line(rt, "/proc", "meminfo", "MemAvailable:"), HUGE_VAL);
    return fmax(fmin(available, least_of_groups(rt, "memory", memory_left)), 0);
}

static double cores_allowed(const slv_runtime *rt, const char *group, bool is_version_1)
{
    const line first = read_line(rt, group, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", "");
    const double quota = number_in(first, 0);
    if (quota <= 0)
        return HUGE_VAL;
    const double period = is_version_1 ? number_in(read_line(rt, group, "cpu.cfs_period_us", ""), 0)
                                       : strtod(first.text + strcspn(first.text, " "), NULL);
    return period > 0 ? quota / period : HUGE_VAL;
}

double slv_cpu_quota(const slv_runtime *rt)
{
    return least_of_groups(rt, "cpu", cores_allowed);
}

#include "runtime/settings/report_file.h"

#include "runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPENING_BYTES = 256
};

/* What a report's path leads to. */
typedef enum target {
    REFUSED,
    NOTHING_TO_LOSE, /* no file, an empty one, or a device */
    NO_FOLDER_YET,   /* the run is to make it */
    EARLIER_REPORT,
    STANDARD_OUTPUT,
    STANDARD_ERROR
} target;

static target cannot_write(slv_runtime *rt, const slv_report_desc *desc)
{
    slv_fail(rt, SLV_SYSTEM_FAILED, "%s: cannot write %s: %s", desc->flag, desc->path,
             strerror(errno));
    return REFUSED;
}

/* Spells a folder that may not exist from the root, with one slash after each name. */
static bool spell_out(const char *folder, char full[PATH_MAX])
{
    char here[PATH_MAX] = "";
    char names[PATH_MAX];
    if ((folder[0] != '/' && !getcwd(here, sizeof here)) ||
        snprintf(names, sizeof names, "%s/%s", here, folder) >= PATH_MAX - 1)
        return false;
    full[0] = '\0';
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (name[0] && strcmp(name, ".") != 0)
            full += sprintf(full, "%s/", name);
    return true;
}

static bool is_made_for_output(const slv_runtime *rt, const char *folder)
{
    char own[PATH_MAX];
    char output[PATH_MAX];
    return rt->options.files.output && spell_out(folder, own) &&
           spell_out(rt->options.files.output, output) && slv_starts_with(output, own);
}

static target inspect_folder(slv_runtime *rt, const slv_report_desc *desc)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", desc->path);
    const char *folder = dirname(copy);
    if (desc->path[0] && faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0)
        return NOTHING_TO_LOSE;
    const int reason = errno;
    if (desc->path[0] && reason == ENOENT && is_made_for_output(rt, folder))
        return NO_FOLDER_YET;
    errno = reason;
    return cannot_write(rt, desc);
}

static target inspect_contents(slv_runtime *rt, const slv_report_desc *desc)
{
    char start[OPENING_BYTES + 1] = "";
    char pattern[2 * OPENING_BYTES + 2];
    const int file = open(desc->path, O_RDONLY | O_CLOEXEC);
    const bool got = file >= 0 && read(file, start, OPENING_BYTES) >= 0;
    if (!got)
        cannot_write(rt, desc);
    if (file >= 0)
        close(file);
    snprintf(pattern, sizeof pattern, "%s*", desc->opening);
    if (got && fnmatch(pattern, start, 0) == 0)
        return EARLIER_REPORT;
    slv_fail(rt, SLV_BAD_INPUT, "%s: %s is another kind of file; remove it, or give another name",
             desc->flag, desc->path);
    return REFUSED;
}

static bool is_open_as(int file, const struct stat *named)
{
    struct stat opened;
    return fstat(file, &opened) == 0 && opened.st_dev == named->st_dev &&
           opened.st_ino == named->st_ino;
}

static target inspect(slv_runtime *rt, const slv_report_desc *desc, const char *function)
{
    if (!rt || !slv_given(rt, desc, function, "descriptor") ||
        !slv_given(rt, desc->path, function, "path") ||
        !slv_given(rt, desc->flag, function, "flag") ||
        !slv_given(rt, desc->opening, function, "opening"))
        return REFUSED;
    struct stat status;
    if (stat(desc->path, &status) != 0)
        return errno == ENOENT ? inspect_folder(rt, desc) : cannot_write(rt, desc);
    if (is_open_as(STDOUT_FILENO, &status))
        return STANDARD_OUTPUT;
    if (is_open_as(STDERR_FILENO, &status))
        return STANDARD_ERROR;
    errno = EISDIR;
    if (S_ISDIR(status.st_mode) || faccessat(AT_FDCWD, desc->path, W_OK, AT_EACCESS) != 0)
        return cannot_write(rt, desc);
    return S_ISREG(status.st_mode) && status.st_size > 0 ? inspect_contents(rt, desc)
                                                         : NOTHING_TO_LOSE;
}

slv_status slv_report_check(slv_runtime *rt, const slv_report_desc *desc)
{
    inspect(rt, desc, __func__);
    return slv_failure(rt);
}

/* A program of slv_run_once alone is never under way, so the kind of failure counts too. */
static bool was_refused(const slv_runtime *rt)
{
    const slv_status status = slv_failure(rt);
    return !rt->reports.under_way && (status == SLV_BAD_INPUT || status == SLV_NO_MEMORY ||
                                      status == SLV_DEVICE_FAILED || status == SLV_SYSTEM_FAILED);
}

/* Opening it by name would empty the file that it is redirected to. */
static FILE *go_on_with(FILE *stream)
{
    const int copy = fflush(stream) == 0 ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
    FILE *file = copy < 0 ? NULL : fdopen(copy, "w");
    if (!file && copy >= 0)
        close(copy);
    return file;
}

FILE *slv_report_open(slv_runtime *rt, const slv_report_desc *desc)
{
    const target found = inspect(rt, desc, __func__);
    if (found == REFUSED)
        return NULL;
    if (found == EARLIER_REPORT && was_refused(rt)) {
        slv_tell(rt, "note", "%s: %s is still that of an earlier run", desc->flag, desc->path);
        return NULL;
    }
    FILE *file = found == STANDARD_OUTPUT  ? go_on_with(stdout)
                 : found == STANDARD_ERROR ? go_on_with(stderr)
                                           : fopen(desc->path, "we");
    if (!file)
        cannot_write(rt, desc);
    return file;
}

void slv_report_close(slv_runtime *rt, const slv_report_desc *desc, FILE *file)
{
    const bool written = !ferror(file);
    if (fclose(file) != 0 || !written)
        cannot_write(rt, desc);
}

static slv_report_desc drawing_report(const slv_runtime *rt)
{
    return (slv_report_desc){rt->options.graph_file, "--graph", SLV_DRAWING_OPENING};
}

static void write_drawing(slv_runtime *rt)
{
    slv_report_state *state = &rt->reports;
    const slv_report_desc desc = drawing_report(rt);
    FILE *file = state->drawing ? slv_report_open(rt, &desc) : NULL;
    if (file) {
        fputs(state->drawing, file);
        slv_report_close(rt, &desc, file);
        state->drawn = true;
    }
    free(state->drawing);
    state->drawing = NULL;
}

static void write_drawing_unless_early(slv_runtime *rt)
{
    const slv_report_state *state = &rt->reports;
    const slv_report_desc desc = drawing_report(rt);
    const target found = state->drawing ? inspect(rt, &desc, __func__) : REFUSED;
    if (found != NO_FOLDER_YET && (found != EARLIER_REPORT || state->under_way || state->drawn))
        write_drawing(rt);
}

void slv_report_drawing(slv_runtime *rt, char *text)
{
    free(rt->reports.drawing);
    rt->reports.drawing = text;
    write_drawing_unless_early(rt);
}

void slv_reports_under_way(slv_runtime *rt)
{
    rt->reports.under_way = true;
    write_drawing_unless_early(rt);
}

void slv_reports_finish(slv_runtime *rt)
{
    write_drawing(rt);
}

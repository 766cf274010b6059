#include "datawarehouse/files/folder.h"

#include "datawarehouse/files/checkpoint.h"
#include "datawarehouse/files/history.h"
#include "datawarehouse/files/series.h"
#include "runtime/host/files.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME ".lock"

/* Patterns, for FNM_EXTMATCH. */
#define ANY_LABEL                                                              \
    "@(" SLV_GRID_LABEL "+([0-9])|" SLV_CLOUD_LABEL "+([!.])|" SLV_SLICE_LABEL \
    "?*|" SLV_COARSE_LABEL "?*)"
#define ANY_INDEX "@(" SLV_SERIES_NAME "|" ANY_LABEL SLV_SERIES_ENDING ")"
#define ANY_TABLE "@(" SLV_HISTORY_NAME "|" SLV_BINS_LABEL "?*" SLV_CSV_ENDING ")"

static bool is_partial(const char *name)
{
    return fnmatch("step_*.[0-9]*" SLV_PARTIAL_ENDING "*", name, 0) == 0 ||
           fnmatch(SLV_SETTINGS_STEM ".yaml.[0-9]*" SLV_PARTIAL_ENDING, name, 0) == 0 ||
           fnmatch("@(" ANY_INDEX "|" ANY_TABLE ").[0-9]*" SLV_PARTIAL_ENDING, name,
                   FNM_EXTMATCH) == 0;
}

static bool is_result(const char *name, bool among_checkpoints)
{
    if (among_checkpoints)
        return slv_step_of_name(name, SLV_CHECKPOINT_ENDING) >= 0 ||
               slv_step_of_name(name, SLV_DAMAGED_ENDING) >= 0;
    return fnmatch(ANY_TABLE, name, FNM_EXTMATCH) == 0 ||
           slv_step_of_name(name, SLV_IMAGE_ENDING) >= 0 ||
           fnmatch("step_+([0-9])." ANY_LABEL SLV_IMAGE_ENDING, name, FNM_EXTMATCH) == 0 ||
           fnmatch(SLV_SETTINGS_STEM ".until_+([0-9]).yaml", name, FNM_EXTMATCH) == 0 ||
           fnmatch(ANY_INDEX, name, FNM_EXTMATCH) == 0;
}

typedef struct inspection {
    const char *top;
    slv_folder_claim claim;
} inspection;

static void inspect(slv_runtime *rt, const char *folder, const char *name, void *user)
{
    const inspection *of = user;
    const bool result = is_result(name, folder != of->top);
    if (is_partial(name) || (result && of->claim == SLV_FOLDER_OVERWRITE))
        slv_disk_remove(rt, folder, name);
    else if (result && of->claim != SLV_FOLDER_CONTINUE)
        slv_fail(rt, SLV_BAD_INPUT,
                 "%s holds an earlier run (%s); give --overwrite to replace it, --restart to go on "
                 "with it, or another --output",
                 of->top, name);
}

static slv_path make_folder(slv_runtime *rt, const char *name, slv_folder_claim claim)
{
    int length = (int)strnlen(name, PATH_MAX);
    while (length > 1 && name[length - 1] == '/')
        length--;
    slv_path path = slv_path_of(rt, "%.*s", length, name);
    slv_make_parents(path.text, 0777);
    for (int suffix = 1; !slv_failure(rt) && mkdir(path.text, 0777) != 0; suffix++) {
        if (errno != EEXIST)
            slv_disk_failed(rt, "make the folder", path.text);
        else if (claim == SLV_FOLDER_NEXT_FREE)
            path = slv_path_of(rt, "%.*s.%03d", length, name, suffix);
        else
            break;
    }
    return path;
}

static bool has_name(int file, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(file, &opened) != 0 || (stat(path, &named) == 0 && named.st_ino == opened.st_ino);
}

/* Network file systems share a lock between machines only if it is on a regular file that is open
 * for writing, and some only if it comes from fcntl. */
static void lock(slv_runtime *rt, slv_folder *folder, const char *path)
{
    const char *name = slv_adopt_text(rt, slv_path_of(rt, "%s/" LOCK_NAME, path).text);
    if (slv_failure(rt))
        return;
    if (faccessat(AT_FDCWD, slv_path_of(rt, "%s/", path).text, W_OK | X_OK, AT_EACCESS) != 0 ||
        (folder->lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0) {
        slv_disk_failed(rt, "write to the folder", path);
        return;
    }
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int error = fcntl(folder->lock, F_OFD_SETLK, &whole) == 0 ? 0 : errno;
    /* A run that ends removes the file, perhaps after this one has opened it. */
    if (error == EAGAIN || error == EACCES || (!error && !has_name(folder->lock, name))) {
        slv_fail(rt, SLV_BAD_INPUT, "another run is writing to %s", path);
        close(folder->lock);
        return;
    }
    if (error)
        slv_tell(rt, "warning", "%s cannot be locked (%s), so nothing keeps another run out of it",
                 path, strerror(error));
    folder->lock_path = name;
}

slv_status slv_folder_open(slv_runtime *rt, slv_folder *folder, const char *name,
                           slv_folder_claim claim)
{
    slv_path path = {""};
    if (rt->rank == 0) {
        path = make_folder(rt, name, claim);
        if (!slv_failure(rt))
            lock(rt, folder, path.text);
        inspection of = {path.text, claim};
        if (!slv_failure(rt) && slv_disk_list(rt, path.text, inspect, &of))
            slv_disk_list(rt, slv_checkpoint_folder(rt, path.text).text, inspect, &of);
    }
    SLV_MPI(MPI_Bcast(path.text, PATH_MAX, MPI_CHAR, 0, rt->comm));
    folder->path = slv_adopt_text(rt, path.text);
    if (slv_agree(rt))
        slv_folder_close(folder);
    return slv_failure(rt);
}

void slv_folder_close(slv_folder *folder)
{
    if (folder->lock_path) {
        if (has_name(folder->lock, folder->lock_path))
            unlink(folder->lock_path);
        close(folder->lock);
    }
    *folder = (slv_folder){0};
}

bool slv_same_folder(slv_runtime *rt, const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    int same = rt->rank == 0 && stat(one, &first) == 0 && stat(other, &second) == 0 &&
               first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    SLV_MPI(MPI_Bcast(&same, 1, MPI_INT, 0, rt->comm));
    return same;
}

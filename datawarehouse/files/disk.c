#include "datawarehouse/files/disk.h"

#include "runtime/base/failure.h"
#include "runtime/host/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define STEP_PREFIX "step_"

slv_path slv_path_of(slv_runtime *rt, const char *format, ...)
{
    slv_path path;
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(path.text, sizeof path.text, format, values);
    va_end(values);
    if (length < 0 || length >= PATH_MAX) {
        slv_fail(rt, SLV_BAD_INPUT, "the path %.80s... is too long", path.text);
        path.text[0] = '\0';
    }
    return path;
}

slv_path slv_step_path(slv_runtime *rt, const char *folder, int64_t step, const char *ending)
{
    return slv_path_of(rt, "%s/" STEP_PREFIX "%06" PRId64 "%s", folder, step, ending);
}

int64_t slv_step_of_name(const char *name, const char *ending)
{
    if (!slv_starts_with(name, STEP_PREFIX))
        return -1;
    const char *number = name + strlen(STEP_PREFIX);
    const size_t digits = strspn(number, "0123456789");
    const bool padded_as_ours = digits == 6 || (digits > 6 && digits <= 18 && number[0] != '0');
    return padded_as_ours && strcmp(number + digits, ending) == 0 ? strtoll(number, NULL, 10) : -1;
}

/* Open MPI names a semaphore after the file, and a killed job can leave that locked. */
slv_path slv_partial_path(slv_runtime *rt, const char *path)
{
    return slv_path_of(rt, "%s.%ld" SLV_PARTIAL_ENDING, path, (long)getpid());
}

bool slv_disk_failed(slv_runtime *rt, const char *doing, const char *path)
{
    slv_fail(rt, SLV_SYSTEM_FAILED, "cannot %s %s: %s", doing, path, strerror(errno));
    return false;
}

bool slv_size_allowed(int64_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= (rlim_t)bytes)
        return true;
    errno = EFBIG;
    return false;
}

/* Closes the file, and keeps errno for the first thing that went wrong. */
static bool close_after(int file, bool fine)
{
    const int reason = errno;
    const bool closed = file >= 0 && close(file) == 0;
    if (!fine)
        errno = reason;
    return fine && closed;
}

static bool claim_room(int file, int64_t bytes)
{
    int result = 0;
    do
        result = fallocate(file, 0, 0, bytes);
    while (result != 0 && errno == EINTR);
    if (result == 0 || (errno != EOPNOTSUPP && errno != ENOSYS))
        return result == 0;

    /* A file system that cannot promise the room can still tell that there is none. */
    struct statvfs disk;
    const bool known = fstatvfs(file, &disk) == 0 && disk.f_blocks > 0;
    errno = ENOSPC;
    return !known || (double)disk.f_bavail * (double)disk.f_frsize >= (double)bytes;
}

bool slv_disk_reserve(slv_runtime *rt, const char *path, int64_t bytes, const char *final_path)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return close_after(file, file >= 0 && claim_room(file, bytes)) ||
           slv_disk_failed(rt, "write", final_path);
}

bool slv_disk_sync(slv_runtime *rt, const char *path)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and say so with EINVAL. */
    return close_after(file, file >= 0 && (fsync(file) == 0 || errno == EINVAL)) ||
           slv_disk_failed(rt, "write", path);
}

bool slv_disk_rename(slv_runtime *rt, const char *from, const char *to)
{
    if (rename(from, to) != 0)
        return slv_disk_failed(rt, "write", to);
    slv_path folder = slv_path_of(rt, "%s", to);
    return slv_disk_sync(rt, dirname(folder.text));
}

bool slv_disk_replace(slv_runtime *rt, const char *path, const char *text)
{
    const slv_path partial = slv_partial_path(rt, path);
    const int file = open(partial.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const bool written = file >= 0 && slv_size_allowed((int64_t)strlen(text)) &&
                         slv_write_all(file, text, strlen(text)) && fsync(file) == 0;
    if (close_after(file, written) ? slv_disk_rename(rt, partial.text, path)
                                   : slv_disk_failed(rt, "write", path))
        return true;
    unlink(partial.text);
    return false;
}

bool slv_disk_fill_in(const char *path, size_t size, size_t offset, const char *text)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    return close_after(file, file >= 0 && lseek(file, 0, SEEK_END) == (off_t)size &&
                                 lseek(file, (off_t)offset, SEEK_SET) >= 0 &&
                                 slv_write_all(file, text, strlen(text)) && fdatasync(file) == 0);
}

bool slv_disk_list(slv_runtime *rt, const char *folder, slv_visitor *visit, void *user)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || slv_disk_failed(rt, "read the folder", folder);
    const struct dirent *entry = NULL;
    for (errno = 0; (entry = readdir(listing)); errno = 0)
        visit(rt, folder, entry->d_name, user);
    if (errno)
        slv_disk_failed(rt, "read the folder", folder);
    closedir(listing);
    return !slv_failure(rt);
}

bool slv_disk_remove(slv_runtime *rt, const char *folder, const char *name)
{
    const slv_path path = slv_path_of(rt, "%s/%s", folder, name);
    return unlink(path.text) == 0 || errno == ENOENT || slv_disk_failed(rt, "remove", path.text);
}

#include "support/bad_disk.h"

#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define FREE_BYTES 16384
#define FIRST_RECORD_BYTES 512

static disk_fault present_fault;

void set_disk_fault(disk_fault fault)
{
    present_fault = fault;
}

static bool injections(disk_fault fault, int file, int error)
{
    if (present_fault != fault)
        return false;
    char entry[64];
    char name[PATH_MAX] = "";
    snprintf(entry, sizeof entry, "/proc/self/fd/%d", file);
    const ssize_t length = readlink(entry, name, sizeof name - 1);
    const char *wanted = fault == DISK_FAILS_READ ? ".h5" : ".partial";
    const ssize_t ending = (ssize_t)strlen(wanted);
    errno = error;
    return length > ending && strcmp(name + length - ending, wanted) == 0;
}

int writes_made;

static bool write_fails(int file)
{
    writes_made += injections(present_fault, file, errno);
    if (!injections(DISK_FAILS_WRITE, file, EIO))
        return injections(DISK_DEAD, file, EIO);
    present_fault = DISK_FINE;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int fallocate(int file, int mode, off_t offset, off_t bytes)
{
    if (offset + bytes > FREE_BYTES && injections(DISK_FULL, file, ENOSPC))
        return -1;
    return (int)syscall(SYS_fallocate, file, mode, offset, bytes);
}

int fsync(int file)
{
    return injections(DISK_FAILS_SYNC, file, EIO) ? -1 : (int)syscall(SYS_fsync, file);
}

ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset)
{
    if (write_fails(file))
        return -1;
    return syscall(SYS_pwritev, file, parts, count, offset, 0);
}

ssize_t writev(int file, const struct iovec *parts, int count)
{
    return write_fails(file) ? -1 : syscall(SYS_writev, file, parts, count);
}

ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    if (write_fails(file))
        return -1;
    return syscall(SYS_pwrite64, file, data, bytes, offset);
}

ssize_t pread(int file, void *data, size_t bytes, off_t offset)
{
    if (offset > FIRST_RECORD_BYTES && injections(DISK_FAILS_READ, file, EIO))
        return -1;
    return syscall(SYS_pread64, file, data, bytes, offset);
}

static int refuse_lock(void)
{
    errno = ENOLCK;
    return -1;
}

int flock(int file, int operation)
{
    return present_fault == DISK_NO_LOCKS ? refuse_lock()
                                          : (int)syscall(SYS_flock, file, operation);
}

int fcntl(int file, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (present_fault == DISK_NO_LOCKS && command == F_OFD_SETLK)
        return refuse_lock();
    return (int)syscall(SYS_fcntl, file, command, argument);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void obey_permissions(bool obey)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct powers[2] = {0};
    assert_int_equal(syscall(SYS_capget, &header, powers), 0);
    const unsigned bit = 1U << CAP_DAC_OVERRIDE;
    powers[0].effective = (powers[0].effective & ~bit) | (obey ? 0 : powers[0].permitted & bit);
    assert_int_equal(syscall(SYS_capset, &header, powers), 0);
}

/* A disk that fails. This program's own definitions of some system calls stand in for libc's, in
 * Selvedge, HDF5 and MPI alike. They act on this rank, and harm only files that are not yet whole.
 */
#ifndef TESTS_FILES_SUPPORT_BAD_DISK_H
#define TESTS_FILES_SUPPORT_BAD_DISK_H

#include <stdbool.h>

typedef enum disk_fault {
    DISK_FINE,
    DISK_FULL,        /* there is room for a file's first few blocks only */
    DISK_FAILS_WRITE, /* the room was promised, but one write fails */
    DISK_DEAD,        /* all writes do */
    DISK_FAILS_SYNC,
    DISK_FAILS_READ, /* of a checkpoint, once it is open */
    DISK_NO_LOCKS    /* on any file */
} disk_fault;

/* By this rank, to files that are not yet whole. */
extern int writes_made;

void set_disk_fault(disk_fault fault);

/* Makes root, too, obey the permissions of files. */
void obey_permissions(bool obey);

#endif

/* An HDF5 file, with its failures turned into the runtime's.
 *
 * HDF5's collective calls can hang or crash once a write has failed on some ranks. So a file's room
 * is claimed before anything is written, a rank that has failed keeps making the same calls until
 * the ranks next agree, and files are read without MPI.
 */
#ifndef SLV_DATAWAREHOUSE_FILES_HDF_H
#define SLV_DATAWAREHOUSE_FILES_HDF_H

#include "datawarehouse/files/disk.h"

#include <hdf5.h>
#include <selvedge/detail/swarm.h>

/* More than HDF5's own records of a dataset or a group need. */
enum {
    SLV_ROOM_PER_OBJECT = 4096
};

typedef struct slv_hdf {
    slv_runtime *rt;
    hid_t id;
    slv_path path;
    slv_path partial; /* empty for a file that is read */
    int folder;       /* open if MPI reaches the file through it, or -1 */
    int plain;        /* the same file, opened beside HDF5, or -1 */

    /* HDF5's own reporting, which is off while the file is open. */
    H5E_auto2_t report;
    void *report_data;
} slv_hdf;

/* Begins a file for `datasets` datasets of `bytes` in all. False is an agreed failure. In either
 * case slv_hdf_commit must follow. Collective. */
bool slv_hdf_create(slv_hdf *file, slv_runtime *rt, const char *path, int64_t bytes, int datasets);

/* Lets the disk work on what has been written, while the next values are got ready. */
void slv_hdf_start_sync(const slv_hdf *file);

/* Gives the file its name once it is on the disk, or removes it after a failure. Collective. */
slv_status slv_hdf_commit(slv_hdf *file);

/* Opens a file on this rank, to read it. In either case slv_hdf_close must follow.
 *
 * In reading, SLV_SYSTEM_FAILED means that the file's bytes are wrong. What says nothing of them,
 * such as a lock, a permission or an error of the disk, is SLV_BAD_INPUT or SLV_NO_MEMORY. */
bool slv_hdf_open(slv_hdf *file, slv_runtime *rt, const char *path);
void slv_hdf_close(slv_hdf *file);

/* Returns the result of an HDF5 call, and records a failure if it is negative. */
hid_t slv_hdf_check(const slv_hdf *file, hid_t result);

/* Closes an object of any kind, unless it could not be made. */
void slv_hdf_release(const slv_hdf *file, hid_t object);

/* These leave no time stamps, so that equal data make equal files. Collective. */
hid_t slv_hdf_add_group(const slv_hdf *file, hid_t parent, const char *name);
hid_t slv_hdf_add_dataset(const slv_hdf *file, hid_t parent, const char *name, hid_t type, int rank,
                          const hsize_t *lengths);

/* The same in chunks that --compress applies to, unless `chunk` is NULL. Each rank then writes one
 * whole chunk at a time, or selects nothing. Collective, and after a failure that is agreed. */
hid_t slv_hdf_add_chunked(const slv_hdf *file, hid_t parent, const char *name, hid_t type, int rank,
                          const hsize_t *lengths, const hsize_t *chunk);
void slv_hdf_write_chunks(const slv_hdf *file, hid_t dataset, hid_t type, hid_t memory, hid_t space,
                          const void *values);

/* This rank's, when all divide so many rows among them evenly. */
slv_range slv_hdf_own_rows(const slv_hdf *file, int64_t rows);

/* A dataset of one or two dimensions. Any other has no columns. */
typedef struct slv_hdf_table {
    hid_t dataset; /* for the caller to release */
    int64_t rows;
    int columns;
} slv_hdf_table;

slv_hdf_table slv_hdf_open_table(const slv_hdf *file, hid_t start, const char *path);

/* Some rows of a dataset of one or two dimensions, on this rank alone. */
void slv_hdf_write_rows(const slv_hdf *file, hid_t dataset, hid_t type, slv_range rows,
                        const void *values);
void slv_hdf_read_rows(const slv_hdf *file, hid_t dataset, hid_t type, slv_range rows,
                       void *values);

/* Attributes. Every rank must give the same values. Collective. */
void slv_hdf_put(const slv_hdf *file, hid_t object, const char *name, hid_t type, int count,
                 const void *values);
void slv_hdf_put_text(const slv_hdf *file, hid_t object, const char *name, const char *text);

/* What some bytes add to the CRC-32 of a dataset in which so many others follow them. */
uint32_t slv_crc_part(const void *values, int64_t bytes, int64_t bytes_after);

/* A dataset's checksum, which is the exclusive or of the ranks' parts. The second records a failure
 * if that of `what` is wrong. Collective. */
void slv_hdf_put_crc(const slv_hdf *file, hid_t dataset, uint32_t own_part);
void slv_hdf_check_crc(const slv_hdf *file, hid_t dataset, uint32_t own_part, const char *what);

/* The type of a text of up to so many bytes. The caller releases it. */
hid_t slv_hdf_text_type(const slv_hdf *file, size_t width);

/* Reads an attribute of the object at `path` from `start`. False, with `values` left alone, unless
 * it has `count` elements. One that is missing is a recorded failure. */
bool slv_hdf_read(const slv_hdf *file, hid_t start, const char *path, const char *name, hid_t type,
                  int count, void *values);

/* Reads an attribute that is one integer. */
int64_t slv_hdf_get(const slv_hdf *file, hid_t object, const char *name);

/* Compares an attribute that is one short text. */
bool slv_hdf_text_is(const slv_hdf *file, hid_t object, const char *name, const char *text);

/* Returns a count that was read. One that no run can reach, and that would overflow if a run went
 * on from it, is a recorded failure and becomes 0. */
int64_t slv_hdf_count(const slv_hdf *file, const char *name, int64_t count);

#endif

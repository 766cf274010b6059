#include "datawarehouse/files/hdf.h"

#include "runtime/host/deadline.h"
#include "runtime/runtime.h"
#include "runtime/settings/io_hints.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* More than HDF5's own records need. It cuts the file to its true length when it closes it. */
enum {
    BYTES_PER_FILE = 16384
};

enum {
    BYTES_AT_ONCE = 1 << 23, /* far below what one MPI call can take */
    LONGEST_PATH_FOR_MPI = 200,
    SECONDS_TO_CLOSE = 600,
    SECONDS_TO_CLOSE_AFTER_FAILURE = 4
};

typedef struct cause {
    char words[SLV_MESSAGE_SIZE / 4];
    int system_error; /* errno, if a system call failed */
    bool no_memory;
} cause;

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *user)
{
    static const char before_errno[] = "errno = ";
    cause *found = user;
    if (depth > 0 || !error->desc)
        return 0;
    snprintf(found->words, sizeof found->words, "%.*s", (int)strcspn(error->desc, "\n"),
             error->desc);
    const char *number = strstr(error->desc, before_errno);
    found->system_error = number ? (int)strtol(number + strlen(before_errno), NULL, 10) : 0;
    found->no_memory = error->min_num == H5E_NOSPACE || error->min_num == H5E_CANTALLOC;
    return 0;
}

static void fail_to_read(const slv_hdf *file, const cause *why)
{
    const char *path = file->path.text;
    if (why->system_error)
        slv_fail(file->rt, SLV_BAD_INPUT, "cannot read %s: %s", path, strerror(why->system_error));
    else if (why->no_memory)
        slv_fail(file->rt, SLV_NO_MEMORY, "cannot read %s: %s", path, why->words);
    else if (strstr(why->words, "version"))
        slv_fail(file->rt, SLV_SYSTEM_FAILED,
                 "cannot read %s: it is damaged, or in a newer format than HDF5 %d.%d.%d knows, as "
                 "h5py's libver='latest' writes (%s)",
                 path, H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, why->words);
    else
        slv_fail(file->rt, SLV_SYSTEM_FAILED, "cannot read %s: %s", path, why->words);
}

hid_t slv_hdf_check(const slv_hdf *file, hid_t result)
{
    if (result >= 0)
        return result;
    cause why = {.words = "HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &why);
    if (file->partial.text[0])
        slv_fail(file->rt, SLV_SYSTEM_FAILED, "cannot write %s: %s", file->path.text, why.words);
    else
        fail_to_read(file, &why);
    return result;
}

void slv_hdf_release(const slv_hdf *file, hid_t object)
{
    if (object >= 0)
        slv_hdf_check(file, H5Idec_ref(object));
}

static void begin(slv_hdf *file, slv_runtime *rt, const char *path)
{
    *file = (slv_hdf){.rt = rt,
                      .id = H5I_INVALID_HID,
                      .folder = -1,
                      .plain = -1,
                      .path = slv_path_of(rt, "%s", path)};
    slv_hdf_check(file, H5Eget_auto2(H5E_DEFAULT, &file->report, &file->report_data));
    slv_hdf_check(file, H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
}

void slv_hdf_close(slv_hdf *file)
{
    if (file->id >= 0)
        slv_hdf_check(file, H5Fclose(file->id));
    if (file->plain >= 0)
        close(file->plain);
    file->id = H5I_INVALID_HID;
    file->plain = -1;
    slv_hdf_check(file, H5Eset_auto2(H5E_DEFAULT, file->report, file->report_data));
}

/* Takes the lock that keeps HDF5's writers out. HDF5 would take it too, but gives up on a file
 * system that has no locks. Returns why the file cannot be read now, or NULL. */
static const char *hold_for_reading(slv_hdf *file)
{
    struct stat status;
    file->plain = open(file->path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a FIFO would block */
    if (file->plain < 0 || fstat(file->plain, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (flock(file->plain, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return "another program has locked it, as HDF5 does while a file is open for writing";
    return NULL;
}

static hid_t access_without_locks(const slv_hdf *file)
{
    const hid_t access = slv_hdf_check(file, H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    slv_hdf_check(file, H5Pset_file_locking(access, false, true));
#endif
    return access;
}

bool slv_hdf_open(slv_hdf *file, slv_runtime *rt, const char *path)
{
    begin(file, rt, path);
    const char *obstacle = hold_for_reading(file);
    if (obstacle) {
        slv_fail(rt, SLV_BAD_INPUT, "cannot read %s: %s", path, obstacle);
        return false;
    }
    const hid_t access = access_without_locks(file);
    file->id = slv_hdf_check(file, H5Fopen(path, H5F_ACC_RDONLY, access));
    slv_hdf_release(file, access);
    return file->id >= 0;
}

static hid_t timeless_properties(const slv_hdf *file, hid_t kind)
{
    const hid_t properties = slv_hdf_check(file, H5Pcreate(kind));
    slv_hdf_check(file, H5Pset_obj_track_times(properties, false));
    return properties;
}

/* Open MPI overruns a buffer on a long path, and MPICH takes a colon to end a driver's name. Such a
 * path goes by way of its open folder. */
static slv_path path_for_mpi(slv_hdf *file)
{
    const char *path = file->partial.text;
    const char *name = strrchr(path, '/');
    if (!name || (strlen(path) <= LONGEST_PATH_FOR_MPI && !strchr(path, ':')))
        return file->partial;
    const slv_path folder = slv_path_of(file->rt, "%.*s/", (int)(name - path), path);
    file->folder = open(folder.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0)
        slv_disk_failed(file->rt, "write", file->path.text);
    return slv_path_of(file->rt, "/proc/self/fd/%d%s", file->folder, name);
}

/* Rank 0 writes a slab of every field, so a bad disk shows there before HDF5 closes the file. */
static void leave_records_to_first_rank(const slv_hdf *file, hid_t access)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    slv_hdf_check(file, H5Pget_mdc_config(access, &cache));
    cache.metadata_write_strategy = H5AC_METADATA_WRITE_STRATEGY__PROCESS_0_ONLY;
    slv_hdf_check(file, H5Pset_mdc_config(access, &cache));
}

static void create_together(slv_hdf *file)
{
    const hid_t creation = timeless_properties(file, H5P_FILE_CREATE);
    const hid_t access = access_without_locks(file);
    MPI_Info hints = slv_io_hints_for_mpi(file->rt);
    slv_hdf_check(file, H5Pset_fapl_mpio(access, file->rt->comm, hints));
    SLV_MPI(MPI_Info_free(&hints));
    leave_records_to_first_rank(file, access);
    /* The oldest layout in which HDF5's own records have checksums. */
    slv_hdf_check(file, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    const slv_path path = path_for_mpi(file);
    if (!slv_agree(file->rt))
        file->id = slv_hdf_check(file, H5Fcreate(path.text, H5F_ACC_TRUNC, creation, access));
    slv_hdf_release(file, access);
    slv_hdf_release(file, creation);
}

bool slv_hdf_create(slv_hdf *file, slv_runtime *rt, const char *path, int64_t bytes, int datasets)
{
    begin(file, rt, path);
    file->partial = slv_partial_path(rt, path);
    SLV_MPI(MPI_Bcast(file->partial.text, PATH_MAX, MPI_CHAR, 0, rt->comm));
    bytes += BYTES_PER_FILE + (int64_t)datasets * SLV_ROOM_PER_OBJECT;
    if (!slv_size_allowed(bytes))
        slv_disk_failed(rt, "write", path);

    /* This only shows that HDF5 will be able to close it. Hints on striping need a new file. */
    if (rt->rank == 0 && !slv_failure(rt) &&
        slv_disk_reserve(rt, file->partial.text, BYTES_PER_FILE, path))
        unlink(file->partial.text);
    if (slv_agree(rt))
        return false;
    create_together(file);
    if (slv_agree(rt))
        return false;
    if (rt->rank == 0)
        slv_disk_reserve(rt, file->partial.text, bytes, path);
    file->plain = open(file->partial.text, O_RDONLY | O_CLOEXEC);
    return !slv_agree(rt);
}

/* Only a hint: if it fails, the sync at the end does all the work, and reports any error. */
void slv_hdf_start_sync(const slv_hdf *file)
{
    if (file->plain >= 0)
        sync_file_range(file->plain, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* HDF5 writes its own records as it closes the file. If that fails on some ranks, they skip a
 * barrier, and no rank ever returns. */
static void close_together(slv_hdf *file)
{
    slv_runtime *rt = file->rt;
    const bool failed = slv_agree(rt) != SLV_OK;
    char words[SLV_MESSAGE_SIZE];
    if (failed)
        snprintf(words, sizeof words, "%s", slv_failure_message(rt));
    else
        snprintf(words, sizeof words, "cannot write %.1900s: HDF5 cannot close it",
                 file->path.text);
    slv_deadline deadline = {0};
    if (rt->ranks > 1)
        slv_deadline_start(&deadline, rt,
                           failed ? SECONDS_TO_CLOSE_AFTER_FAILURE : SECONDS_TO_CLOSE, words);
    slv_hdf_close(file);
    SLV_MPI(MPI_Barrier(rt->comm));
    slv_deadline_stop(&deadline);
    if (file->folder >= 0)
        close(file->folder);
}

slv_status slv_hdf_commit(slv_hdf *file)
{
    slv_runtime *rt = file->rt;
    close_together(file);
    int rank_on_machine = 0;
    SLV_MPI(MPI_Comm_rank(rt->machine, &rank_on_machine));
    if (!slv_agree(rt) && rank_on_machine == 0)
        slv_disk_sync(rt, file->partial.text);
    if (!slv_agree(rt) && rt->rank == 0)
        slv_disk_rename(rt, file->partial.text, file->path.text);
    if (slv_agree(rt) && rt->rank == 0)
        unlink(file->partial.text);
    return slv_failure(rt);
}

hid_t slv_hdf_add_group(const slv_hdf *file, hid_t parent, const char *name)
{
    const hid_t creation = timeless_properties(file, H5P_GROUP_CREATE);
    const hid_t group =
        slv_hdf_check(file, H5Gcreate2(parent, name, H5P_DEFAULT, creation, H5P_DEFAULT));
    slv_hdf_release(file, creation);
    return group;
}

/* A rank whose write has failed may leave HDF5's call while the others wait for it there. */
static void agree_after_collective_write(const slv_hdf *file)
{
    slv_runtime *rt = file->rt;
    slv_deadline deadline = {0};
    if (rt->ranks > 1 && slv_failure(rt))
        slv_deadline_start(&deadline, rt, SECONDS_TO_CLOSE_AFTER_FAILURE, slv_failure_message(rt));
    slv_agree(rt);
    slv_deadline_stop(&deadline);
}

hid_t slv_hdf_add_chunked(const slv_hdf *file, hid_t parent, const char *name, hid_t type, int rank,
                          const hsize_t *lengths, const hsize_t *chunk)
{
    const hid_t creation = timeless_properties(file, H5P_DATASET_CREATE);
    if (chunk) {
        slv_hdf_check(file, H5Pset_chunk(creation, rank, chunk));
        slv_hdf_check(file, H5Pset_shuffle(creation));
        slv_hdf_check(file,
                      H5Pset_deflate(creation, (unsigned)file->rt->options.files.compression));
    }
    slv_hdf_check(file, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    const hid_t space = slv_hdf_check(file, H5Screate_simple(rank, lengths, NULL));
    const hid_t dataset = slv_hdf_check(
        file, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    slv_hdf_release(file, space);
    slv_hdf_release(file, creation);
    if (chunk)
        agree_after_collective_write(file);
    return dataset;
}

hid_t slv_hdf_add_dataset(const slv_hdf *file, hid_t parent, const char *name, hid_t type, int rank,
                          const hsize_t *lengths)
{
    return slv_hdf_add_chunked(file, parent, name, type, rank, lengths, NULL);
}

/* The ranks find room for their chunks together, but each writes its own, and so sees its errors.
 */
void slv_hdf_write_chunks(const slv_hdf *file, hid_t dataset, hid_t type, hid_t memory, hid_t space,
                          const void *values)
{
    const hid_t transfer = slv_hdf_check(file, H5Pcreate(H5P_DATASET_XFER));
    slv_hdf_check(file, H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    slv_hdf_check(file, H5Pset_dxpl_mpio_collective_opt(transfer, H5FD_MPIO_INDIVIDUAL_IO));
    slv_hdf_check(file, H5Dwrite(dataset, type, memory, space, transfer, values ? values : ""));
    slv_hdf_release(file, transfer);
    agree_after_collective_write(file);
}

slv_range slv_hdf_own_rows(const slv_hdf *file, int64_t rows)
{
    const slv_runtime *rt = file->rt;
    const slv_range all = {0, rows};
    return (slv_range){slv_start_of_part(all, rt->rank, rt->ranks),
                       slv_start_of_part(all, rt->rank + 1, rt->ranks)};
}

slv_hdf_table slv_hdf_open_table(const slv_hdf *file, hid_t start, const char *path)
{
    const hid_t dataset = slv_hdf_check(file, H5Dopen2(start, path, H5P_DEFAULT));
    const hid_t space = slv_hdf_check(file, H5Dget_space(dataset));
    hsize_t lengths[H5S_MAX_RANK] = {0, 1};
    const hid_t rank = slv_hdf_check(file, H5Sget_simple_extent_dims(space, lengths, NULL));
    slv_hdf_release(file, space);
    if (rank < 1 || rank > 2 || lengths[0] > INT64_MAX || lengths[1] > INT_MAX)
        return (slv_hdf_table){.dataset = dataset};
    return (slv_hdf_table){dataset, (int64_t)lengths[0], (int)lengths[1]};
}

/* One of `from` and `to` is given. */
static void move_rows(const slv_hdf *file, hid_t dataset, hid_t type, slv_range rows,
                      const char *from, char *to)
{
    const hid_t space = slv_hdf_check(file, H5Dget_space(dataset));
    hsize_t count[H5S_MAX_RANK] = {1, 1};
    const int rank = (int)slv_hdf_check(file, H5Sget_simple_extent_dims(space, count, NULL));
    const int64_t row_bytes = (int64_t)(H5Tget_size(type) * count[1]);
    for (int64_t row = rows.first; row < rows.end && !slv_failure(file->rt);
         row += (int64_t)count[0]) {
        const int64_t most = BYTES_AT_ONCE / row_bytes;
        const int64_t done = (row - rows.first) * row_bytes;
        count[0] = (hsize_t)(rows.end - row < most ? rows.end - row : most);
        slv_hdf_check(
            file, H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[2]){row}, NULL, count, NULL));
        const hid_t memory = slv_hdf_check(file, H5Screate_simple(rank, count, NULL));
        slv_hdf_check(file, to ? H5Dread(dataset, type, memory, space, H5P_DEFAULT, to + done)
                               : H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, from + done));
        slv_hdf_release(file, memory);
    }
    slv_hdf_release(file, space);
}

void slv_hdf_write_rows(const slv_hdf *file, hid_t dataset, hid_t type, slv_range rows,
                        const void *values)
{
    move_rows(file, dataset, type, rows, values, NULL);
}

void slv_hdf_read_rows(const slv_hdf *file, hid_t dataset, hid_t type, slv_range rows, void *values)
{
    move_rows(file, dataset, type, rows, NULL, values);
}

void slv_hdf_put(const slv_hdf *file, hid_t object, const char *name, hid_t type, int count,
                 const void *values)
{
    const hsize_t length = (hsize_t)count;
    const hid_t space = slv_hdf_check(file, H5Screate_simple(count > 1, &length, NULL));
    const hid_t attribute =
        slv_hdf_check(file, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    slv_hdf_check(file, H5Awrite(attribute, type, values));
    slv_hdf_release(file, attribute);
    slv_hdf_release(file, space);
}

hid_t slv_hdf_text_type(const slv_hdf *file, size_t width)
{
    const hid_t type = slv_hdf_check(file, H5Tcopy(H5T_C_S1));
    slv_hdf_check(file, H5Tset_size(type, width));
    slv_hdf_check(file, H5Tset_strpad(type, H5T_STR_NULLPAD));
    return type;
}

void slv_hdf_put_text(const slv_hdf *file, hid_t object, const char *name, const char *text)
{
    const hid_t type = slv_hdf_text_type(file, strlen(text));
    slv_hdf_put(file, object, name, type, 1, text);
    slv_hdf_release(file, type);
}

/* A CRC is linear. libdeflate is the faster, but only zlib can advance one over bytes unseen. */
uint32_t slv_crc_part(const void *values, int64_t bytes, int64_t bytes_after)
{
    return (uint32_t)crc32_combine(libdeflate_crc32(0, values, (size_t)bytes), 0, bytes_after);
}

static int64_t whole_crc(const slv_hdf *file, uint32_t part)
{
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_UINT32_T, MPI_BXOR, file->rt->comm));
    return part;
}

void slv_hdf_put_crc(const slv_hdf *file, hid_t dataset, uint32_t own_part)
{
    slv_hdf_put(file, dataset, "crc32", H5T_NATIVE_INT64, 1,
                (int64_t[]){whole_crc(file, own_part)});
}

/* A rank that has failed lacks its part, which the others must not take for damage. */
void slv_hdf_check_crc(const slv_hdf *file, hid_t dataset, uint32_t own_part, const char *what)
{
    if (!slv_agree(file->rt) && whole_crc(file, own_part) != slv_hdf_get(file, dataset, "crc32"))
        slv_fail(file->rt, SLV_SYSTEM_FAILED, "cannot read %s: the checksum of %s is wrong",
                 file->path.text, what);
}

bool slv_hdf_read(const slv_hdf *file, hid_t start, const char *path, const char *name, hid_t type,
                  int count, void *values)
{
    const hid_t attribute =
        slv_hdf_check(file, H5Aopen_by_name(start, path, name, H5P_DEFAULT, H5P_DEFAULT));
    const hid_t space = slv_hdf_check(file, H5Aget_space(attribute));
    const bool got = H5Sget_simple_extent_npoints(space) == count &&
                     slv_hdf_check(file, H5Aread(attribute, type, values)) >= 0;
    slv_hdf_release(file, space);
    slv_hdf_release(file, attribute);
    return got;
}

int64_t slv_hdf_get(const slv_hdf *file, hid_t object, const char *name)
{
    int64_t value = 0;
    if (!slv_hdf_read(file, object, ".", name, H5T_NATIVE_INT64, 1, &value))
        slv_fail(file->rt, SLV_SYSTEM_FAILED, "cannot read %s: \"%s\" is not one number",
                 file->path.text, name);
    return value;
}

bool slv_hdf_text_is(const slv_hdf *file, hid_t object, const char *name, const char *text)
{
    slv_short_text found = {""};
    const hid_t type = slv_hdf_text_type(file, sizeof found.text - 1);
    slv_hdf_read(file, object, ".", name, type, 1, found.text);
    slv_hdf_release(file, type);
    return strcmp(found.text, text) == 0;
}

int64_t slv_hdf_count(const slv_hdf *file, const char *name, int64_t count)
{
    if (count >= 0 && count <= INT64_C(1) << 60)
        return count;
    slv_fail(file->rt, SLV_SYSTEM_FAILED, "cannot read %s: \"%s\" is %lld, which is no count",
             file->path.text, name, (long long)count);
    return 0;
}

#include "datawarehouse/files/dataset.h"

#include "datawarehouse/files/names.h"
#include "datawarehouse/files/slabs.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/comm/message.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    COMPONENT_AXIS = 3,
    NO_AXIS = 4,
    SLABS_PER_SYNC = 16
};

typedef struct shape {
    int rank;
    hsize_t lengths[H5S_MAX_RANK];
    int axes[H5S_MAX_RANK]; /* what each of the dataset's dimensions runs along */
} shape;

typedef struct transfer {
    const slv_hdf *file;
    const slv_var *var;
    shape shape;
    hid_t dataset;
    hid_t space;
    void *buffer;
    uint32_t crc; /* this rank's part */
} transfer;

hid_t slv_hdf_type_of(const slv_var *var)
{
    if (var->type == SLV_DOUBLE)
        return H5T_NATIVE_DOUBLE;
    return var->type == SLV_FLOAT ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT;
}

static bool wraps(const slv_var *var, int axis)
{
    return axis < var->grid->info.dimensions && var->grid->info.periodic[axis] &&
           slv_staggered(var->stagger, axis);
}

static shape shape_of(const slv_var *var, slv_dataset_form form)
{
    shape made = {0};
    for (int axis = var->grid->info.dimensions - 1; axis >= 0; axis--) {
        const bool closed = form == SLV_DATASET_CLOSED && wraps(var, axis);
        made.axes[made.rank] = axis;
        made.lengths[made.rank++] = (hsize_t)slv_var_box(var).hi[axis] + closed;
    }
    if (var->components > 1) {
        made.axes[made.rank] = COMPONENT_AXIS;
        made.lengths[made.rank++] = (hsize_t)var->components;
    }
    return made;
}

int64_t slv_dataset_bytes(const slv_var *var, slv_dataset_form form)
{
    const shape whole = shape_of(var, form);
    int64_t bytes = (int64_t)slv_type_size(var->type);
    for (int n = 0; n < whole.rank; n++)
        bytes *= (int64_t)whole.lengths[n];
    return bytes;
}

/* Selects a slab in the file, and returns the space of the buffer that holds it. */
static hid_t select_slab(const transfer *t, slv_box slab)
{
    hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t count[H5S_MAX_RANK] = {0};
    for (int n = 0; n < t->shape.rank; n++) {
        const int axis = t->shape.axes[n];
        start[n] = axis < COMPONENT_AXIS ? (hsize_t)slab.lo[axis] : 0;
        count[n] =
            axis < COMPONENT_AXIS ? (hsize_t)slv_box_length(slab, axis) : t->shape.lengths[n];
    }
    if (t->shape.rank > 0)
        slv_hdf_check(t->file,
                      H5Sselect_hyperslab(t->space, H5S_SELECT_SET, start, NULL, count, NULL));
    return slv_hdf_check(t->file, H5Screate_simple(t->shape.rank, count, NULL));
}

/* Writes some of this rank's points, moved by `shift`. The ranks do so independently, since a
 * collective write may report success to a rank whose values another one failed to write. */
static void write_points(transfer *t, slv_box points, const int shift[3], bool checked)
{
    const slv_var *var = t->var;
    const slv_slabs slabs = slv_slabs_of(var, points);
    for (int64_t n = 0; n < slabs.count && !slv_failure(t->file->rt); n++) {
        const slv_box slab = slv_slab_at(&slabs, n);
        slv_slab_pack(var, slab, t->buffer);
        if (checked)
            t->crc ^= slv_slab_crc(var, slab, t->buffer);
        const hid_t memory = select_slab(t, slv_box_shift(slab, shift));
        slv_hdf_check(t->file, H5Dwrite(t->dataset, slv_hdf_type_of(var), memory, t->space,
                                        H5P_DEFAULT, t->buffer));
        slv_hdf_release(t->file, memory);
        if ((n + 1) % SLABS_PER_SYNC == 0)
            slv_hdf_start_sync(t->file);
    }
}

/* Repeats the first nodes at the far end of each set of periodic axes. */
static void write_closing_points(transfer *t)
{
    for (unsigned axes = 1; axes < 8; axes++) {
        slv_box points = slv_rank_points(t->var);
        int shift[3] = {0};
        bool all_wrap = true;
        for (int axis = 0; axis < 3; axis++) {
            if (!slv_staggered(axes, axis))
                continue;
            all_wrap = all_wrap && wraps(t->var, axis);
            points.hi[axis] = slv_min(points.hi[axis], 1);
            shift[axis] = t->var->grid->info.cells[axis];
        }
        if (all_wrap)
            write_points(t, points, shift, false);
    }
}

static int64_t whole_crc(const transfer *t)
{
    uint32_t crc = t->crc;
    SLV_MPI(MPI_Allreduce(MPI_IN_PLACE, &crc, 1, MPI_UINT32_T, MPI_BXOR, t->file->rt->comm));
    return crc;
}

static void *slab_buffer(const slv_var *var)
{
    return slv_calloc(var->grid->rt, slv_slabs_of(var, slv_rank_points(var)).most_bytes, 1);
}

static slv_status end_transfer(transfer *t)
{
    slv_hdf_release(t->file, t->space);
    slv_hdf_release(t->file, t->dataset);
    free(t->buffer);
    return slv_agree(t->file->rt);
}

slv_status slv_dataset_write(const slv_hdf *file, hid_t group, slv_var *var, slv_dataset_form form)
{
    static const char *const centerings[] = {"cell", "node", "face x", "face y", "face z", "patch"};
    slv_runtime *rt = file->rt;
    if (slv_agree(rt))
        return slv_failure(rt);
    transfer t = {.file = file, .var = var, .shape = shape_of(var, form)};
    t.dataset = slv_hdf_add_dataset(file, group, slv_dataset_name(var->name).text,
                                    slv_hdf_type_of(var), t.shape.rank, t.shape.lengths);
    slv_hdf_put_text(file, t.dataset, "centering", centerings[var->centering]);
    t.space = slv_hdf_check(file, H5Dget_space(t.dataset));
    t.buffer = slab_buffer(var);
    slv_var_bring_to_host(var);
    if (slv_agree(rt))
        return end_transfer(&t);

    write_points(&t, slv_rank_points(var), (int[3]){0}, form == SLV_DATASET_CHECKED);
    if (form == SLV_DATASET_CLOSED)
        write_closing_points(&t);
    if (form == SLV_DATASET_CHECKED) {
        const int64_t crc = whole_crc(&t);
        slv_hdf_put(file, t.dataset, "crc32", H5T_NATIVE_INT64, 1, &crc);
    }
    return end_transfer(&t);
}

/* Pairs the dataset's dimensions with the variable's axes, passing over lengths of 1. */
static bool match_axes(const slv_var *var, shape *found)
{
    const shape wanted = shape_of(var, SLV_DATASET_PLAIN);
    int next = 0;
    for (int n = 0; n < found->rank; n++) {
        found->axes[n] = NO_AXIS;
        for (; found->lengths[n] != 1 && found->axes[n] == NO_AXIS; next++) {
            if (next == wanted.rank)
                return false;
            const hsize_t length = wanted.lengths[next];
            if (found->lengths[n] == length ||
                (found->lengths[n] == length + 1 && wraps(var, wanted.axes[next])))
                found->axes[n] = wanted.axes[next];
            else if (length != 1)
                return false;
        }
    }
    while (next < wanted.rank && wanted.lengths[next] == 1)
        next++;
    return next == wanted.rank;
}

static slv_short_text shape_text(const shape *of)
{
    slv_short_text made = {"1"};
    size_t used = 0;
    for (int n = 0; n < of->rank && used < sizeof made.text; n++)
        used += (size_t)snprintf(made.text + used, sizeof made.text - used, "%s%llu",
                                 n ? " x " : "", (unsigned long long)of->lengths[n]);
    return made;
}

static void check_fit(transfer *t, const char *path)
{
    const slv_hdf *file = t->file;
    const hid_t type = slv_hdf_check(file, H5Dget_type(t->dataset));
    const H5T_class_t kind = H5Tget_class(type);
    slv_hdf_release(file, type);
    if (kind != H5T_INTEGER && (kind != H5T_FLOAT || t->var->type == SLV_INT))
        slv_fail(file->rt, SLV_BAD_INPUT, "%s in %s does not hold %s, as \"%s\" does", path,
                 file->path.text, t->var->type == SLV_INT ? "integers" : "numbers", t->var->name);

    t->shape.rank =
        (int)slv_hdf_check(file, H5Sget_simple_extent_dims(t->space, t->shape.lengths, NULL));
    const shape wanted = shape_of(t->var, SLV_DATASET_PLAIN);
    if (!match_axes(t->var, &t->shape) || H5Sget_simple_extent_npoints(t->space) < 1)
        slv_fail(file->rt, SLV_BAD_INPUT, "%s in %s has the shape %s, but \"%s\" has %s (x last%s)",
                 path, file->path.text, shape_text(&t->shape).text, t->var->name,
                 shape_text(&wanted).text, t->var->components > 1 ? " but for components" : "");
}

static void read_points(transfer *t, slv_field *values, bool checked)
{
    const slv_slabs slabs = slv_slabs_of(t->var, slv_rank_points(t->var));
    for (int64_t n = 0; n < slabs.count && !slv_failure(t->file->rt); n++) {
        const slv_box slab = slv_slab_at(&slabs, n);
        const hid_t memory = select_slab(t, slab);
        slv_hdf_check(t->file, H5Dread(t->dataset, slv_hdf_type_of(t->var), memory, t->space,
                                       H5P_DEFAULT, t->buffer));
        slv_hdf_release(t->file, memory);
        if (checked)
            t->crc ^= slv_slab_crc(t->var, slab, t->buffer);
        slv_slab_unpack(t->var, values, slab, t->buffer);
    }
}

slv_status slv_dataset_read(const slv_hdf *file, const char *path, const slv_var *var,
                            slv_dataset_form form, slv_field *values)
{
    slv_runtime *rt = file->rt;
    transfer t = {.file = file, .var = var};
    t.dataset = slv_hdf_check(file, H5Dopen2(file->id, path, H5P_DEFAULT));
    t.space = slv_hdf_check(file, H5Dget_space(t.dataset));
    if (!slv_failure(rt))
        check_fit(&t, path);

    *values = slv_field_for(var);
    double bytes[SLV_SPACES] = {0};
    for (int block = 0; block < var->grid->store->block_count; block++)
        bytes[SLV_HOST] += (double)values->arrays[block].bytes;
    if (slv_agree(rt) || slv_memory_check(rt, path, bytes))
        return end_transfer(&t);
    for (int block = 0; block < var->grid->store->block_count; block++)
        slv_array_bring(rt, &values->arrays[block], SLV_HOST);
    t.buffer = slab_buffer(var);

    const bool checked = form == SLV_DATASET_CHECKED;
    read_points(&t, values, checked);
    if (checked && whole_crc(&t) != slv_hdf_get(file, t.dataset, "crc32") && !slv_failure(rt))
        slv_fail(rt, SLV_SYSTEM_FAILED, "cannot read %s: the checksum of \"%s\" is wrong",
                 file->path.text, var->name);
    return end_transfer(&t);
}

void slv_var_take(slv_var *var, slv_field *values)
{
    slv_field_free(var->grid->rt, &var->field);
    var->field = *values;
    *values = (slv_field){0};
    var->has_value = true;
    slv_outdate_twins(var);
    var->grid->rt->declarations++;
}

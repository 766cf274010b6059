#include "datawarehouse/files/dataset.h"

#include "datawarehouse/files/component_names.h"
#include "datawarehouse/files/finite.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/two_phase.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "runtime/settings/io_hints.h"

#include <libdeflate.h> /* the same CRC as zlib, many times faster, but it cannot combine two */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    COMPONENT_AXIS = 3,
    POINT_AXIS = 4,
    NO_AXIS = 5,
    BYTES_PER_SYNC = 1 << 23,
    SLAB_BYTES = 1 << 22,       /* several stripes of a parallel file system */
    CACHED_SLAB_BYTES = 1 << 19 /* stays in the cache between its packing, checksum and write */
};

static const char *const centerings[] = {"cell",   "node",   "face x", "face y", "face z",
                                         "edge x", "edge y", "edge z", "patch"};

typedef struct shape {
    int rank;
    hsize_t lengths[H5S_MAX_RANK];
    int axes[H5S_MAX_RANK]; /* what each of the dataset's dimensions runs along */
} shape;

typedef struct transfer {
    const slv_hdf *file;
    const slv_var *var;
    const slv_boxes *boxes;
    slv_dataset_form form;
    slv_arena arena;
    slv_two_phase job;
    const char *path; /* of a dataset that is read */
    bool compresses;
    shape shape;
    hid_t dataset;
    hid_t space;
    int64_t unsynced;  /* bytes */
    long double *wide; /* a slab as it was read, if its numbers may not fit the variable's type */
    uint32_t crc;      /* this rank's part */
} transfer;

hid_t slv_hdf_type_of(const slv_var *var)
{
    if (var->type == SLV_DOUBLE)
        return H5T_NATIVE_DOUBLE;
    return var->type == SLV_FLOAT ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT;
}

static shape shape_of(const slv_var *var, const slv_boxes *boxes, slv_dataset_form form)
{
    shape made = {0};
    for (int axis = var->grid->info.dimensions - 1; !boxes && axis >= 0; axis--) {
        const bool closed = form == SLV_DATASET_CLOSED && slv_wraps(var, axis);
        made.axes[made.rank] = axis;
        made.lengths[made.rank++] = (hsize_t)slv_var_box(var).hi[axis] + closed;
    }
    if (boxes) {
        made.axes[made.rank++] = POINT_AXIS;
        SLV_FOR_EACH (box, *boxes)
            made.lengths[0] += (hsize_t)slv_box_volume(slv_frame_around(var, *box));
    }
    if (var->components > 1) {
        made.axes[made.rank] = COMPONENT_AXIS;
        made.lengths[made.rank++] = (hsize_t)var->components;
    }
    return made;
}

int64_t slv_dataset_bytes(const slv_var *var, const slv_boxes *boxes, slv_dataset_form form)
{
    const shape whole = shape_of(var, boxes, form);
    int64_t bytes = (int64_t)slv_type_size(var->type);
    for (int n = 0; n < whole.rank; n++)
        bytes *= (int64_t)whole.lengths[n];
    return bytes + slv_component_names_bytes(var);
}

static void cut_into_slabs(transfer *t)
{
    const slv_runtime *rt = t->file->rt;
    int64_t lengths[H5S_MAX_RANK];
    for (int n = 0; n < t->shape.rank; n++)
        lengths[n] = t->shape.axes[n] == COMPONENT_AXIS ? 1 : (int64_t)t->shape.lengths[n];
    const int64_t bytes = slv_io_hint(
        rt, "cb_buffer_size", rt->ranks > 1 || t->compresses ? SLAB_BYTES : CACHED_SLAB_BYTES);
    t->job.slabs = slv_slabs_of(lengths, t->shape.rank, bytes / (int64_t)slv_bytes_each(t->var));
}

/* The lengths of a slab of so many points, along the dataset's dimensions. */
static void measure_slab(const transfer *t, int64_t points, hsize_t *lengths)
{
    const slv_slabs *slabs = &t->job.slabs;
    for (int n = 0; n < t->shape.rank; n++)
        lengths[n] = n > slabs->dimension || t->shape.axes[n] == COMPONENT_AXIS
                         ? t->shape.lengths[n]
                     : n == slabs->dimension ? (hsize_t)(points / slabs->layer_points)
                                             : 1;
}

/* Selects some points in the file, and returns the space of the buffer that holds them. */
static hid_t select_slab(const transfer *t, slv_range span)
{
    hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t lengths[H5S_MAX_RANK] = {0};
    measure_slab(t, span.end - span.first, lengths);
    hsize_t place = (hsize_t)span.first * (hsize_t)t->var->components;
    for (int n = t->shape.rank - 1; n >= 0; place /= t->shape.lengths[n--])
        start[n] = place % t->shape.lengths[n];
    const hid_t memory = slv_hdf_check(t->file, H5Screate_simple(t->shape.rank, lengths, NULL));
    if (span.end == 0) {
        slv_hdf_check(t->file, H5Sselect_none(t->space));
        slv_hdf_check(t->file, H5Sselect_none(memory));
    } else if (t->shape.rank > 0) {
        slv_hdf_check(t->file,
                      H5Sselect_hyperslab(t->space, H5S_SELECT_SET, start, NULL, lengths, NULL));
    }
    return memory;
}

/* A CRC is linear: each slab adds its own, advanced over the bytes that follow it. */
static void add_to_crc(transfer *t, slv_range span, const void *values)
{
    const int64_t size = (int64_t)slv_bytes_each(t->var);
    const int64_t end = slv_span_of_slab(&t->job.slabs, t->job.slabs.count - 1).end;
    if (t->form == SLV_DATASET_CHECKED && span.end > 0)
        t->crc ^= (uint32_t)crc32_combine(
            libdeflate_crc32(0, values, (size_t)((span.end - span.first) * size)), 0,
            (end - span.end) * size);
}

static void write_slab(void *context, int64_t slab, void *values)
{
    transfer *t = context;
    if (slab < 0 && !t->compresses)
        return;
    const slv_range span = slab < 0 ? (slv_range){0} : slv_span_of_slab(&t->job.slabs, slab);
    slv_note_not_finite(t->var, values, span.end - span.first);
    add_to_crc(t, span, values);
    const hid_t memory = select_slab(t, span);
    const hid_t type = slv_hdf_type_of(t->var);
    if (t->compresses)
        slv_hdf_write_chunks(t->file, t->dataset, type, memory, t->space, values);
    else
        slv_hdf_check(t->file, H5Dwrite(t->dataset, type, memory, t->space, H5P_DEFAULT, values));
    slv_hdf_release(t->file, memory);
    if ((t->unsynced += (span.end - span.first) * (int64_t)slv_bytes_each(t->var)) >=
        BYTES_PER_SYNC) {
        slv_hdf_start_sync(t->file);
        t->unsynced = 0;
    }
}

/* A file may repeat the first points of periodic axes. A reader wants the originals. */
static void fit_portions_to_file(transfer *t)
{
    const slv_portions all = t->job.portions;
    t->job.portions.count = 0;
    SLV_FOR_EACH (portion, all) {
        const int *origin = portion->frame.lo;
        if (!portion->block && (origin[0] || origin[1] || origin[2]))
            continue;
        for (int n = 0; n < t->shape.rank; n++)
            if (t->shape.axes[n] < COMPONENT_AXIS)
                portion->frame.hi[t->shape.axes[n]] = (int)t->shape.lengths[n];
        all.items[t->job.portions.count++] = *portion;
    }
}

static void find_portions(void *context)
{
    transfer *t = context;
    t->job.portions = t->boxes
                          ? slv_portions_in_boxes(&t->arena, t->var, *t->boxes)
                          : slv_portions_in_grid(&t->arena, t->var, t->form == SLV_DATASET_CLOSED);
    if (t->job.into)
        fit_portions_to_file(t);
}

static void move_points(transfer *t, void (*access)(void *context, int64_t slab, void *values))
{
    slv_work_in(t->file->rt, &t->arena, find_portions, t, "to place \"%s\" in %s", t->var->name,
                t->file->path.text);
    t->job.var = t->var;
    t->job.access = access;
    t->job.context = t;
    slv_move_in_two_phases(&t->job);
}

static slv_status end_transfer(transfer *t)
{
    slv_hdf_release(t->file, t->space);
    slv_hdf_release(t->file, t->dataset);
    free(t->wide);
    slv_arena_free(&t->arena);
    return slv_agree(t->file->rt);
}

slv_status slv_dataset_write(const slv_hdf *file, hid_t group, slv_var *var, const slv_boxes *boxes,
                             slv_dataset_form form)
{
    slv_runtime *rt = file->rt;
    if (slv_agree(rt))
        return slv_failure(rt);
    transfer t = {file, var, boxes, form, .shape = shape_of(var, boxes, form)};
    t.compresses = rt->options.files.compression > 0;
    cut_into_slabs(&t);
    hsize_t chunk[H5S_MAX_RANK];
    measure_slab(&t, slv_most_points(&t.job.slabs), chunk);
    t.dataset =
        slv_hdf_add_chunked(file, group, slv_dataset_name(var->name).text, slv_hdf_type_of(var),
                            t.shape.rank, t.shape.lengths, t.compresses ? chunk : NULL);
    if (rt->failure.agreed)
        return end_transfer(&t);
    slv_hdf_put_text(file, t.dataset, "centering", centerings[var->centering]);
    if (form != SLV_DATASET_CHECKED)
        slv_component_names_write(file, t.dataset, var);
    t.space = slv_hdf_check(file, H5Dget_space(t.dataset));
    slv_var_bring_to_host(var);
    move_points(&t, write_slab);
    if (form == SLV_DATASET_CHECKED && !slv_agree(rt))
        slv_hdf_put_crc(file, t.dataset, t.crc);
    return end_transfer(&t);
}

/* Pairs the dataset's dimensions from `n` on with the variable's axes from `next` on, passing over
 * lengths of 1. A 2 may be a closed axis of one point or the one after it, so both are tried. */
static bool match_axes(const slv_var *var, const shape *wanted, int next, shape *found, int n)
{
    for (; n < found->rank && found->lengths[n] == 1; n++)
        found->axes[n] = NO_AXIS;
    if (next == wanted->rank)
        return n == found->rank;
    const hsize_t length = wanted->lengths[next];
    if (n < found->rank && (found->lengths[n] == length || (found->lengths[n] == length + 1 &&
                                                            slv_wraps(var, wanted->axes[next])))) {
        found->axes[n] = wanted->axes[next];
        if (match_axes(var, wanted, next + 1, found, n + 1))
            return true;
    }
    return length == 1 && match_axes(var, wanted, next + 1, found, n);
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
    /* A checkpoint has been found to be of this problem, so only damage can make it a misfit. */
    const slv_status misfit = t->form == SLV_DATASET_CHECKED ? SLV_SYSTEM_FAILED : SLV_BAD_INPUT;
    const char *centering = centerings[t->var->centering];
    const bool of_output =
        t->boxes || (t->form == SLV_DATASET_FIELD && H5Aexists(t->dataset, "centering") > 0);
    if (of_output && !slv_hdf_text_is(file, t->dataset, "centering", centering))
        slv_fail(file->rt, misfit, "%s in %s lacks the centering of \"%s\", which is \"%s\"", path,
                 file->path.text, t->var->name, centering);

    const hid_t type = slv_hdf_check(file, H5Dget_type(t->dataset));
    const H5T_class_t kind = H5Tget_class(type);
    slv_hdf_release(file, type);
    if (kind != H5T_INTEGER && (kind != H5T_FLOAT || t->var->type == SLV_INT))
        slv_fail(file->rt, misfit, "%s in %s does not hold %s, as \"%s\" does", path,
                 file->path.text, t->var->type == SLV_INT ? "integers" : "numbers", t->var->name);

    t->shape.rank =
        (int)slv_hdf_check(file, H5Sget_simple_extent_dims(t->space, t->shape.lengths, NULL));
    const shape wanted = shape_of(t->var, t->boxes, SLV_DATASET_PLAIN);
    if (!match_axes(t->var, &wanted, 0, &t->shape, 0) || H5Sget_simple_extent_npoints(t->space) < 1)
        slv_fail(file->rt, misfit, "%s in %s has the shape %s, but \"%s\" has %s (x last%s)", path,
                 file->path.text, shape_text(&t->shape).text, t->var->name,
                 shape_text(&wanted).text, t->var->components > 1 ? " but for components" : "");
    if (t->form == SLV_DATASET_FIELD)
        slv_component_names_check(file, t->dataset, path, t->var);
}

static bool may_overflow(const transfer *t)
{
    const hid_t type = slv_hdf_check(t->file, H5Dget_type(t->dataset));
    const size_t size = H5Tget_size(type);
    const bool integers = H5Tget_class(type) == H5T_INTEGER;
    const bool has_no_sign = integers && H5Tget_sign(type) == H5T_SGN_NONE;
    slv_hdf_release(t->file, type);
    return integers == (t->var->type == SLV_INT) &&
           size + has_no_sign > slv_type_size(t->var->type);
}

/* HDF5 would put the nearest int, or an infinity, in place of a number that is too large. */
static void narrow(const transfer *t, void *values, int64_t count)
{
    const slv_type type = t->var->type;
    for (int64_t n = 0; n < count; n++) {
        const long double value = t->wide[n];
        bool fits = value >= INT_MIN && value <= INT_MAX;
        if (type == SLV_INT)
            ((int *)values)[n] = fits ? (int)value : 0;
        else if (type == SLV_FLOAT)
            fits = isfinite(((float *)values)[n] = (float)value) || !isfinite(value);
        else
            fits = isfinite(((double *)values)[n] = (double)value) || !isfinite(value);
        if (!fits) {
            slv_fail(t->file->rt, SLV_BAD_INPUT,
                     "%s in %s holds %.12Lg, which is out of range for \"%s\", of type %s", t->path,
                     t->file->path.text, value, t->var->name, slv_type_name(type));
            return;
        }
    }
}

static void read_slab(void *context, int64_t slab, void *values)
{
    transfer *t = context;
    if (slab < 0)
        return;
    const slv_range span = slv_span_of_slab(&t->job.slabs, slab);
    const hid_t memory = select_slab(t, span);
    slv_hdf_check(t->file,
                  H5Dread(t->dataset, t->wide ? H5T_NATIVE_LDOUBLE : slv_hdf_type_of(t->var),
                          memory, t->space, H5P_DEFAULT, t->wide ? t->wide : values));
    slv_hdf_release(t->file, memory);
    if (t->wide)
        narrow(t, values, (span.end - span.first) * t->var->components);
    add_to_crc(t, span, values);
}

slv_status slv_dataset_read(const slv_hdf *file, const char *path, const slv_var *var,
                            const slv_boxes *boxes, slv_dataset_form form, slv_field *values)
{
    slv_runtime *rt = file->rt;
    transfer t = {file, var, boxes, form, .job.into = values, .path = path};
    t.dataset = slv_hdf_check(file, H5Dopen2(file->id, path, H5P_DEFAULT));
    t.space = slv_hdf_check(file, H5Dget_space(t.dataset));
    if (!slv_failure(rt))
        check_fit(&t, path);

    *values = slv_field_in(var->grid->layout, var);
    double bytes[SLV_SPACES] = {0};
    for (int array = 0; array < var->grid->layout->array_count; array++)
        bytes[SLV_HOST] += (double)values->arrays[array].bytes;
    if (slv_agree(rt) || slv_memory_check(rt, path, bytes))
        return end_transfer(&t);
    for (int array = 0; array < var->grid->layout->array_count; array++)
        slv_array_bring(rt, &values->arrays[array], SLV_HOST);
    cut_into_slabs(&t);
    if (form != SLV_DATASET_CHECKED && may_overflow(&t))
        t.wide = slv_calloc(rt, (size_t)(slv_most_points(&t.job.slabs) * var->components),
                            sizeof *t.wide);

    move_points(&t, read_slab);
    if (form == SLV_DATASET_CHECKED)
        slv_hdf_check_crc(file, t.dataset, t.crc, slv_path_of(rt, "\"%.1000s\"", var->name).text);
    return end_transfer(&t);
}

void slv_var_take(slv_var *var, slv_field *values)
{
    slv_field_free(var->grid->rt, &var->field);
    var->field = *values;
    *values = (slv_field){0};
    var->has_value = true;
    slv_outdate_finer_values(var);
    var->grid->rt->declarations++;
}

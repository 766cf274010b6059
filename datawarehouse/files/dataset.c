#include "datawarehouse/files/dataset.h"

#include "datawarehouse/files/component_names.h"
#include "datawarehouse/files/finite.h"
#include "datawarehouse/files/names.h"
#include "datawarehouse/files/two_phase.h"
#include "datawarehouse/refinement/hierarchy.h"
#include "runtime/runtime.h"
#include "runtime/settings/io_hints.h"

#include <math.h>
#include <stdlib.h>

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

/* The writing or reading of one dataset. */
typedef struct dataset_access {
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
} dataset_access;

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

static void cut_into_slabs(dataset_access *it)
{
    const slv_runtime *rt = it->file->rt;
    int64_t lengths[H5S_MAX_RANK];
    for (int n = 0; n < it->shape.rank; n++)
        lengths[n] = it->shape.axes[n] == COMPONENT_AXIS ? 1 : (int64_t)it->shape.lengths[n];
    const int64_t bytes = slv_io_hint(
        rt, "cb_buffer_size", rt->ranks > 1 || it->compresses ? SLAB_BYTES : CACHED_SLAB_BYTES);
    it->job.slabs = slv_slabs_of(lengths, it->shape.rank, bytes / (int64_t)slv_bytes_each(it->var));
}

/* The lengths of a slab of so many points, along the dataset's dimensions. */
static void measure_slab(const dataset_access *it, int64_t points, hsize_t *lengths)
{
    const slv_slabs *slabs = &it->job.slabs;
    for (int n = 0; n < it->shape.rank; n++)
        lengths[n] = n > slabs->dimension || it->shape.axes[n] == COMPONENT_AXIS
                         ? it->shape.lengths[n]
                     : n == slabs->dimension ? (hsize_t)(points / slabs->layer_points)
                                             : 1;
}

/* Selects some points in the file, and returns the space of the buffer that holds them. */
static hid_t select_slab(const dataset_access *it, slv_range span)
{
    hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t lengths[H5S_MAX_RANK] = {0};
    measure_slab(it, span.end - span.first, lengths);
    hsize_t place = (hsize_t)span.first * (hsize_t)it->var->components;
    for (int n = it->shape.rank - 1; n >= 0; place /= it->shape.lengths[n--])
        start[n] = place % it->shape.lengths[n];
    const hid_t memory = slv_hdf_check(it->file, H5Screate_simple(it->shape.rank, lengths, NULL));
    if (span.end == 0) {
        slv_hdf_check(it->file, H5Sselect_none(it->space));
        slv_hdf_check(it->file, H5Sselect_none(memory));
    } else if (it->shape.rank > 0) {
        slv_hdf_check(it->file,
                      H5Sselect_hyperslab(it->space, H5S_SELECT_SET, start, NULL, lengths, NULL));
    }
    return memory;
}

static void add_to_crc(dataset_access *it, slv_range span, const void *values)
{
    const int64_t size = (int64_t)slv_bytes_each(it->var);
    const int64_t end = slv_span_of_slab(&it->job.slabs, it->job.slabs.count - 1).end;
    if (it->form == SLV_DATASET_CHECKED && span.end > 0)
        it->crc ^= slv_crc_part(values, (span.end - span.first) * size, (end - span.end) * size);
}

static void write_slab(void *context, int64_t slab, void *values)
{
    dataset_access *it = context;
    if (slab < 0 && !it->compresses)
        return;
    const slv_range span = slab < 0 ? (slv_range){0} : slv_span_of_slab(&it->job.slabs, slab);
    slv_note_not_finite(it->var, values, span.end - span.first);
    add_to_crc(it, span, values);
    const hid_t memory = select_slab(it, span);
    const hid_t type = slv_hdf_type_of(it->var);
    if (it->compresses)
        slv_hdf_write_chunks(it->file, it->dataset, type, memory, it->space, values);
    else
        slv_hdf_check(it->file,
                      H5Dwrite(it->dataset, type, memory, it->space, H5P_DEFAULT, values));
    slv_hdf_release(it->file, memory);
    if ((it->unsynced += (span.end - span.first) * (int64_t)slv_bytes_each(it->var)) >=
        BYTES_PER_SYNC) {
        slv_hdf_start_sync(it->file);
        it->unsynced = 0;
    }
}

/* A file may repeat the first points of periodic axes. A reader wants the originals. */
static void fit_portions_to_file(dataset_access *it)
{
    const slv_portions all = it->job.portions;
    it->job.portions.count = 0;
    SLV_FOR_EACH (portion, all) {
        const int *origin = portion->frame.lo;
        if (!portion->block && (origin[0] || origin[1] || origin[2]))
            continue;
        for (int n = 0; n < it->shape.rank; n++)
            if (it->shape.axes[n] < COMPONENT_AXIS)
                portion->frame.hi[it->shape.axes[n]] = (int)it->shape.lengths[n];
        all.items[it->job.portions.count++] = *portion;
    }
}

static void find_portions(void *context)
{
    dataset_access *it = context;
    it->job.portions =
        it->boxes ? slv_portions_in_boxes(&it->arena, it->var, *it->boxes)
                  : slv_portions_in_grid(&it->arena, it->var, it->form == SLV_DATASET_CLOSED);
    if (it->job.into)
        fit_portions_to_file(it);
}

static void move_points(dataset_access *it,
                        void (*access)(void *context, int64_t slab, void *values))
{
    slv_work_in(it->file->rt, &it->arena, find_portions, it, "to place \"%s\" in %s", it->var->name,
                it->file->path.text);
    it->job.var = it->var;
    it->job.access = access;
    it->job.context = it;
    slv_move_in_two_phases(&it->job);
}

static slv_status end_access(dataset_access *it)
{
    slv_hdf_release(it->file, it->space);
    slv_hdf_release(it->file, it->dataset);
    free(it->wide);
    slv_arena_free(&it->arena);
    return slv_agree(it->file->rt);
}

slv_status slv_dataset_write(const slv_hdf *file, hid_t group, slv_var *var, const slv_boxes *boxes,
                             slv_dataset_form form)
{
    slv_runtime *rt = file->rt;
    if (slv_agree(rt))
        return slv_failure(rt);
    dataset_access it = {file, var, boxes, form, .shape = shape_of(var, boxes, form)};
    it.compresses = rt->options.files.compression > 0;
    cut_into_slabs(&it);
    hsize_t chunk[H5S_MAX_RANK];
    measure_slab(&it, slv_most_points(&it.job.slabs), chunk);
    it.dataset =
        slv_hdf_add_chunked(file, group, slv_dataset_name(var->name).text, slv_hdf_type_of(var),
                            it.shape.rank, it.shape.lengths, it.compresses ? chunk : NULL);
    if (rt->failure.agreed)
        return end_access(&it);
    slv_hdf_put_text(file, it.dataset, "centering", centerings[var->centering]);
    if (form != SLV_DATASET_CHECKED)
        slv_component_names_write(file, it.dataset, var);
    it.space = slv_hdf_check(file, H5Dget_space(it.dataset));
    slv_var_bring_to_host(var);
    move_points(&it, write_slab);
    if (form == SLV_DATASET_CHECKED && !slv_agree(rt))
        slv_hdf_put_crc(file, it.dataset, it.crc);
    return end_access(&it);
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
    slv_short_text made = {""};
    for (int n = 0; n < of->rank; n++)
        slv_append_text(made.text, sizeof made.text, "%s%llu", n ? " x " : "",
                        (unsigned long long)of->lengths[n]);
    return of->rank > 0 ? made : (slv_short_text){"1"};
}

static void check_fit(dataset_access *it, const char *path)
{
    const slv_hdf *file = it->file;
    /* A checkpoint has been found to be of this problem, so only damage can make it a misfit. */
    const slv_status misfit = it->form == SLV_DATASET_CHECKED ? SLV_SYSTEM_FAILED : SLV_BAD_INPUT;
    const char *centering = centerings[it->var->centering];
    const bool of_output =
        it->boxes || (it->form == SLV_DATASET_FIELD && H5Aexists(it->dataset, "centering") > 0);
    if (of_output && !slv_hdf_text_is(file, it->dataset, "centering", centering))
        slv_fail(file->rt, misfit, "%s in %s lacks the centering of \"%s\", which is \"%s\"", path,
                 file->path.text, it->var->name, centering);

    const hid_t type = slv_hdf_check(file, H5Dget_type(it->dataset));
    const H5T_class_t kind = H5Tget_class(type);
    slv_hdf_release(file, type);
    if (kind != H5T_INTEGER && (kind != H5T_FLOAT || it->var->type == SLV_INT))
        slv_fail(file->rt, misfit, "%s in %s does not hold %s, as \"%s\" does", path,
                 file->path.text, it->var->type == SLV_INT ? "integers" : "numbers", it->var->name);

    it->shape.rank =
        (int)slv_hdf_check(file, H5Sget_simple_extent_dims(it->space, it->shape.lengths, NULL));
    const shape wanted = shape_of(it->var, it->boxes, SLV_DATASET_PLAIN);
    if (!match_axes(it->var, &wanted, 0, &it->shape, 0) ||
        H5Sget_simple_extent_npoints(it->space) < 1)
        slv_fail(file->rt, misfit, "%s in %s has the shape %s, but \"%s\" has %s (x last%s)", path,
                 file->path.text, shape_text(&it->shape).text, it->var->name,
                 shape_text(&wanted).text, it->var->components > 1 ? " but for components" : "");
    if (it->form == SLV_DATASET_FIELD)
        slv_component_names_check(file, it->dataset, path, it->var);
}

static bool may_overflow(const dataset_access *it)
{
    const hid_t type = slv_hdf_check(it->file, H5Dget_type(it->dataset));
    const size_t size = H5Tget_size(type);
    const bool integers = H5Tget_class(type) == H5T_INTEGER;
    const bool has_no_sign = integers && H5Tget_sign(type) == H5T_SGN_NONE;
    slv_hdf_release(it->file, type);
    return integers == (it->var->type == SLV_INT) &&
           size + has_no_sign > slv_type_size(it->var->type);
}

/* HDF5 would put the nearest int, or an infinity, in place of a number that is too large. */
static void narrow(const dataset_access *it, void *values, int64_t count)
{
    const slv_type type = it->var->type;
    for (int64_t n = 0; n < count; n++) {
        const long double value = it->wide[n];
        bool fits = value >= INT_MIN && value <= INT_MAX;
        if (type == SLV_INT)
            ((int *)values)[n] = fits ? (int)value : 0;
        else if (type == SLV_FLOAT)
            fits = isfinite(((float *)values)[n] = (float)value) || !isfinite(value);
        else
            fits = isfinite(((double *)values)[n] = (double)value) || !isfinite(value);
        if (!fits) {
            slv_fail(it->file->rt, SLV_BAD_INPUT,
                     "%s in %s holds %.12Lg, which is out of range for \"%s\", of type %s",
                     it->path, it->file->path.text, value, it->var->name, slv_type_name(type));
            return;
        }
    }
}

static void read_slab(void *context, int64_t slab, void *values)
{
    dataset_access *it = context;
    if (slab < 0)
        return;
    const slv_range span = slv_span_of_slab(&it->job.slabs, slab);
    const hid_t memory = select_slab(it, span);
    slv_hdf_check(it->file,
                  H5Dread(it->dataset, it->wide ? H5T_NATIVE_LDOUBLE : slv_hdf_type_of(it->var),
                          memory, it->space, H5P_DEFAULT, it->wide ? it->wide : values));
    slv_hdf_release(it->file, memory);
    if (it->wide)
        narrow(it, values, (span.end - span.first) * it->var->components);
    add_to_crc(it, span, values);
}

slv_status slv_dataset_read(const slv_hdf *file, const char *path, const slv_var *var,
                            const slv_boxes *boxes, slv_dataset_form form, slv_field *values)
{
    slv_runtime *rt = file->rt;
    dataset_access it = {file, var, boxes, form, .job.into = values, .path = path};
    it.dataset = slv_hdf_check(file, H5Dopen2(file->id, path, H5P_DEFAULT));
    it.space = slv_hdf_check(file, H5Dget_space(it.dataset));
    if (!slv_failure(rt))
        check_fit(&it, path);

    *values = slv_field_in(var->grid->layout, var);
    double bytes[SLV_SPACES] = {0};
    for (int array = 0; array < var->grid->layout->array_count; array++)
        bytes[SLV_HOST] += (double)values->arrays[array].bytes;
    if (slv_agree(rt) || slv_memory_check(rt, path, bytes))
        return end_access(&it);
    for (int array = 0; array < var->grid->layout->array_count; array++)
        slv_array_bring(rt, &values->arrays[array], SLV_HOST);
    cut_into_slabs(&it);
    if (form != SLV_DATASET_CHECKED && may_overflow(&it))
        it.wide = slv_calloc(rt, (size_t)(slv_most_points(&it.job.slabs) * var->components),
                             sizeof *it.wide);

    move_points(&it, read_slab);
    if (form == SLV_DATASET_CHECKED)
        slv_hdf_check_crc(file, it.dataset, it.crc, slv_path_of(rt, "\"%.1000s\"", var->name).text);
    return end_access(&it);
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

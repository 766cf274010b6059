#include "forgery.h"

#include "target.h"

#include <hdf5.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(array, from) (array)[choose(from, 1) % COUNT(array)]

enum {
    MOST_EDITS = 4,
    MOST_PARTS = 256,
    NAME_SIZE = 128,
    MOST_BYTES = 1 << 20 /* larger datasets are declared, but never written */
};

/* A group or a dataset, or one of its attributes. */
typedef struct part {
    char object[NAME_SIZE];
    char attribute[NAME_SIZE];
} part;

typedef struct parts {
    part items[MOST_PARTS];
    int count;
    const char *visited;
} parts;

uint64_t choose(choices *from, int bytes)
{
    uint64_t value = 0;
    for (int n = 0; n < bytes && from->left > 0; n++, from->left--)
        value |= (uint64_t)*from->next++ << 8 * n;
    return value;
}

static int64_t choose_number(choices *from, int64_t present)
{
    const int64_t edges[] = {0, -1, INT32_MAX, INT64_C(1) << 32, INT64_C(1) << 53, INT64_MAX};
    switch (choose(from, 1) % 4) {
    case 0:
        return (int64_t)((uint64_t)present + choose(from, 1) % 7 - 3);
    case 1:
        return ONE_OF(edges, from);
    case 2:
        return ~ONE_OF(edges, from);
    default:
        return (int64_t)choose(from, 8);
    }
}

static int64_t choose_bits(choices *from, int64_t present)
{
    const double edges[] = {NAN, INFINITY, -INFINITY, 1e308, -1e308, 5e-324, -1, 0.5};
    if (choose(from, 1) % 2)
        return choose_number(from, present);
    memcpy(&present, &ONE_OF(edges, from), sizeof present);
    return present;
}

static hid_t choose_type(choices *from)
{
    const hid_t types[] = {H5T_NATIVE_INT64, H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_INT,
                           H5T_NATIVE_UCHAR, H5T_STD_U64BE,     H5T_C_S1,         H5T_NATIVE_B8};
    return ONE_OF(types, from);
}

/* Another shape than that of `space`: one length differs, or their number. */
static hid_t choose_space(choices *from, hid_t space)
{
    hsize_t lengths[H5S_MAX_RANK] = {1, 1, 1, 1, 1, 1};
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    const int choice = (int)(choose(from, 1) % 8);
    if (choice == 0)
        return H5Screate(H5S_NULL);
    if (choice == 1)
        rank = (int)(choose(from, 1) % 6);
    if (choice > 3)
        lengths[choice - 4] = (hsize_t)choose_number(from, (int64_t)lengths[choice - 4]);
    return H5Screate_simple(rank, lengths, NULL);
}

static void add_part(parts *all, const char *attribute)
{
    REQUIRE(all->count < MOST_PARTS);
    part *added = &all->items[all->count++];
    snprintf(added->object, NAME_SIZE, "%s", all->visited);
    snprintf(added->attribute, NAME_SIZE, "%s", attribute);
}

static herr_t note_attribute(hid_t object, const char *name, const H5A_info_t *info, void *all)
{
    (void)object;
    (void)info;
    add_part(all, name);
    return 0;
}

static herr_t note_object(hid_t file, const char *name, const H5L_info_t *info, void *all)
{
    (void)info;
    ((parts *)all)->visited = name;
    add_part(all, "");
    return H5Aiterate_by_name(file, name, H5_INDEX_NAME, H5_ITER_INC, NULL, note_attribute, all,
                              H5P_DEFAULT);
}

static part choose_part(hid_t file, choices *from)
{
    parts all = {0};
    REQUIRE(note_object(file, ".", NULL, &all) >= 0);
    REQUIRE(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_object, &all) >= 0);
    return all.items[choose(from, 1) % all.count];
}

/* From here on HDF5 may refuse an edit, which is then simply not made. */
static void release(hid_t object)
{
    if (object >= 0)
        REQUIRE(H5Idec_ref(object) >= 0);
}

static void put_attribute(hid_t object, const char *name, hid_t type, hid_t space, int64_t value)
{
    H5Adelete(object, name);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 0 || count > 2)
        return;
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, H5T_NATIVE_INT64, (int64_t[]){value, value});
    release(attribute);
}

static void edit_attribute(hid_t object, const char *name, choices *from)
{
    int64_t values[2] = {0};
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    H5Aread(attribute, H5T_NATIVE_INT64, values);
    release(attribute);
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const bool reshapes = choose(from, 1) % 4 == 0;
    const hid_t space = reshapes ? choose_space(from, scalar) : H5Scopy(scalar);
    const hid_t type = reshapes ? choose_type(from) : H5T_NATIVE_INT64;
    put_attribute(object, name, type, space, choose_number(from, values[0]));
    release(space);
    release(scalar);
}

typedef struct contents {
    hid_t type;
    hid_t space;
    size_t size; /* 0 if there is too much */
    char *bytes; /* MOST_BYTES of them */
} contents;

static size_t size_of(hid_t type, hid_t space)
{
    hsize_t lengths[H5S_MAX_RANK];
    double size = H5Sget_simple_extent_npoints(space) > 0 ? (double)H5Tget_size(type) : 0;
    for (int n = H5Sget_simple_extent_dims(space, lengths, NULL); n > 0; n--)
        size *= (double)lengths[n - 1];
    return size <= MOST_BYTES ? (size_t)size : 0;
}

static contents read_contents(hid_t dataset)
{
    contents read = {H5Dget_type(dataset), H5Dget_space(dataset), .bytes = calloc(MOST_BYTES, 1)};
    REQUIRE(read.bytes);
    read.size = size_of(read.type, read.space);
    if (read.size > 0)
        H5Dread(dataset, read.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read.bytes);
    return read;
}

static void replace_dataset(hid_t file, const char *name, contents with)
{
    H5Ldelete(file, name, H5P_DEFAULT);
    const hid_t dataset =
        H5Dcreate2(file, name, with.type, with.space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const size_t size = size_of(with.type, with.space);
    if (size > 0)
        H5Dwrite(dataset, with.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, with.bytes);
    const hid_t scalar = H5Screate(H5S_SCALAR);
    put_attribute(dataset, "crc32", H5T_NATIVE_INT64, scalar,
                  (int64_t)crc32_z(0, (const Bytef *)with.bytes, size));
    release(scalar);
    release(dataset);
    release(with.space);
    release(with.type);
    free(with.bytes);
}

static void edit_dataset(hid_t file, const char *name, hid_t dataset, choices *from)
{
    contents edited = read_contents(dataset);
    const uint64_t choice = choose(from, 1) % 3;
    if (choice == 0) {
        release(edited.type);
        edited.type = H5Tcopy(choose_type(from));
    } else if (choice == 1) {
        const hid_t space = choose_space(from, edited.space);
        release(edited.space);
        edited.space = space;
    } else {
        int64_t *word = (int64_t *)edited.bytes + choose(from, 2) % (edited.size / 8 + 1) % 8192;
        *word = choose_bits(from, *word);
    }
    replace_dataset(file, name, edited);
}

static json_t *choose_json(choices *from, const json_t *present)
{
    const char *const others[] = {"null", "true", "false", "1.5", "\"\"", "\"any\"", "[]", "{}"};
    switch (choose(from, 1) % 3) {
    case 0:
        return json_integer(choose_number(from, json_integer_value(present)));
    case 1:
        return json_sprintf("%016llx", (unsigned long long)choose_bits(from, 0));
    default:
        return json_loads(ONE_OF(others, from), JSON_DECODE_ANY, NULL);
    }
}

static void edit_json(json_t *object, choices *from)
{
    if (json_object_size(object) == 0)
        return;
    void *member = json_object_iter(object);
    for (size_t skipped = choose(from, 1) % json_object_size(object); skipped > 0; skipped--)
        member = json_object_iter_next(object, member);
    json_t *value = json_object_iter_value(member);
    const uint64_t choice = choose(from, 1) % 8;
    if (choice == 0)
        json_object_del(object, json_object_iter_key(member));
    else if (choice > 1 && json_is_object(value))
        edit_json(value, from);
    else
        json_object_iter_set_new(object, member, choose_json(from, value));
}

static void edit_manifest(hid_t file, choices *from)
{
    const hid_t dataset = H5Dopen2(file, "manifest", H5P_DEFAULT);
    contents edited = read_contents(dataset);
    release(dataset);
    json_t *manifest = json_loadb(edited.bytes, edited.size, 0, NULL);
    edit_json(manifest, from);
    const hsize_t length = json_dumpb(manifest, edited.bytes, MOST_BYTES, 0);
    json_decref(manifest);
    release(edited.space);
    edited.space = H5Screate_simple(1, &length, NULL);
    replace_dataset(file, "manifest", edited);
}

static void edit_part(hid_t file, choices *from)
{
    const part chosen = choose_part(file, from);
    const hid_t object = H5Oopen(file, chosen.object, H5P_DEFAULT);
    const bool removes = choose(from, 1) % 8 == 0;
    if (chosen.attribute[0] && removes)
        H5Adelete(object, chosen.attribute);
    else if (chosen.attribute[0])
        edit_attribute(object, chosen.attribute, from);
    else if (removes || H5Iget_type(object) != H5I_DATASET)
        H5Ldelete(file, chosen.object, H5P_DEFAULT);
    else
        edit_dataset(file, chosen.object, object, from);
    release(object);
}

void forge_checkpoint(const char *path, choices *from)
{
    REQUIRE(H5Eset_auto2(H5E_DEFAULT, NULL, NULL) >= 0);
    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    REQUIRE(file >= 0);
    for (int edit = 0; edit < MOST_EDITS && from->left > 0; edit++) {
        if (choose(from, 1) % 3 == 0)
            edit_manifest(file, from);
        else
            edit_part(file, from);
    }
    REQUIRE(H5Fclose(file) >= 0);
}

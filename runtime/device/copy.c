#include "runtime/device/copy_unit.h"

#ifdef __clang__
#define NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed" /* not every kind can be vectorised */
#else
#define NO_OVERLAP _Pragma("GCC ivdep")
#endif

/* Inlined for each type and kind, so that each has a loop without branches. */
SLV_FUNCTION void copy_plane(const slv_copy *copy, const slv_copy_box *box, slv_type type,
                             slv_copy_kind kind, bool adds, double weight, int k, int c)
{
    const int width = slv_units_along(copy, box, 0);
    const int rows = slv_units_along(copy, box, 1);
    /* A wall or halo across the rows is often one point wide. */
    if (kind <= SLV_COPY_FILL && width == 1) {
        for (int j = 0; j < rows; j++)
            slv_copy_unit(copy, box, type, kind, adds, weight, 0, j, k, c);
        return;
    }
    for (int j = 0; j < rows; j++) {
        /* Most rows are a few patches long, or as short as a halo is deep. */
        int i = 0;
        for (; kind <= SLV_COPY_SUM && i + SLV_LANES <= width; i += SLV_LANES) {
            NO_OVERLAP
            for (int lane = 0; lane < SLV_LANES; lane++)
                slv_copy_unit(copy, box, type, kind, adds, weight, i + lane, j, k, c);
        }
        for (; i < width; i++) {
            __asm__("" : "+r"(i)); /* too few to be worth a vector loop's set-up */
            slv_copy_unit(copy, box, type, kind, adds, weight, i, j, k, c);
        }
    }
}

SLV_FUNCTION void copy_all(slv_copy copy, slv_type type, slv_copy_kind kind, bool adds)
{
    copy.kind = kind;
    const double weight = slv_weight_of(&copy);
    for (int n = 0; n < copy.box_count; n++) {
        const slv_copy_box box = copy.boxes[n];
        for (int c = 0; c < slv_units_at_a_point(&copy); c++)
            for (int k = 0; k < slv_units_along(&copy, &box, 2); k++)
                copy_plane(&copy, &box, type, kind, adds, weight, k, c);
    }
}

SLV_FUNCTION void copy_as(const slv_copy *copy, slv_copy_kind kind, bool adds)
{
    if (copy->type == SLV_DOUBLE)
        copy_all(*copy, SLV_DOUBLE, kind, adds);
    else if (copy->type == SLV_FLOAT)
        copy_all(*copy, SLV_FLOAT, kind, adds);
    else
        copy_all(*copy, SLV_INT, kind, adds);
}

static void plain(const slv_copy *copy)
{
    if (copy->adds)
        copy_as(copy, SLV_COPY_PLAIN, true);
    else
        copy_as(copy, SLV_COPY_PLAIN, false);
}

static void affine(const slv_copy *copy)
{
    copy_as(copy, SLV_COPY_AFFINE, false);
}

static void fill(const slv_copy *copy)
{
    copy_as(copy, SLV_COPY_FILL, false);
}

static void blend(const slv_copy *copy)
{
    if (copy->adds)
        copy_as(copy, SLV_COPY_BLEND, true);
    else
        copy_as(copy, SLV_COPY_BLEND, false);
}

static void round_off(const slv_copy *copy)
{
    copy_as(copy, SLV_COPY_ROUND, false);
}

static void sum(const slv_copy *copy)
{
    copy_as(copy, SLV_COPY_SUM, false);
}

static void pack_bits(const slv_copy *copy)
{
    copy_all(*copy, SLV_INT, SLV_COPY_BITS, false);
}

static void repeat(const slv_copy *copy)
{
    if (copy->adds)
        copy_as(copy, SLV_COPY_REPEAT, true);
    else
        copy_as(copy, SLV_COPY_REPEAT, false);
}

static void to_first(const slv_copy *copy)
{
    copy_all(*copy, SLV_INT, SLV_COPY_TO_FIRST, copy->adds);
}

static void count(const slv_copy *copy)
{
    copy_all(*copy, SLV_INT, SLV_COPY_COUNT, copy->adds);
}

/* Doubles at ratio 2 get loops of their own, in which all the inner counts are constants. */
SLV_FUNCTION bool halve_in(int axes, slv_copy copy, slv_copy_kind kind, int face_axis, bool adds)
{
    const unsigned char stagger = face_axis < 0 ? 0 : (unsigned char)(1 << face_axis);
    if (copy.type != SLV_DOUBLE || copy.finer[1] != 1 || copy.finer[2] != (axes == 3) ||
        face_axis >= axes || copy.stagger != stagger || copy.adds != adds)
        return false;
    copy.finer[0] = copy.finer[1] = 1;
    copy.finer[2] = axes == 3;
    copy.stagger = stagger;
    copy_all(copy, SLV_DOUBLE, kind, adds);
    return true;
}

SLV_FUNCTION bool halve(const slv_copy *copy, slv_copy_kind kind, int face_axis, bool adds)
{
    return halve_in(3, *copy, kind, face_axis, adds) || halve_in(2, *copy, kind, face_axis, adds);
}

SLV_FUNCTION bool halve_faces(const slv_copy *copy, slv_copy_kind kind, bool adds)
{
    return halve(copy, kind, 0, adds) || halve(copy, kind, 1, adds) || halve(copy, kind, 2, adds);
}

static void average(const slv_copy *copy)
{
    if (!halve(copy, SLV_COPY_RESTRICT, -1, false) &&
        !halve_faces(copy, SLV_COPY_RESTRICT, false) && !halve_faces(copy, SLV_COPY_RESTRICT, true))
        copy_as(copy, SLV_COPY_RESTRICT, copy->adds);
}

SLV_FUNCTION bool interpolate_one_component(slv_copy copy)
{
    if (copy.components != 1)
        return false;
    copy.components = 1;
    return halve(&copy, SLV_COPY_INTERPOLATE, -1, false) ||
           halve_faces(&copy, SLV_COPY_INTERPOLATE, false);
}

static void interpolate(const slv_copy *copy)
{
    if (!interpolate_one_component(*copy) && !halve(copy, SLV_COPY_INTERPOLATE, -1, false))
        copy_as(copy, SLV_COPY_INTERPOLATE, false);
}

void slv_copy_on_host(const slv_copy *copy)
{
    static void (*const by_kind[])(const slv_copy *) = {plain,     affine, fill,      blend,
                                                        round_off, sum,    pack_bits, repeat,
                                                        to_first,  count,  average,   interpolate};
    (copy->kind < SLV_COPY_RESTRICT_ANY ? by_kind[copy->kind] : slv_copy_any_on_host)(copy);
}

static slv_box_end end_in(const slv_view *view, slv_box box)
{
    return (slv_box_end){slv_offset(view, box.lo[0], box.lo[1], box.lo[2]), view->strides.row,
                         view->strides.plane};
}

slv_copy *slv_copy_between(slv_copy *copy, slv_copy_box *room, const slv_view *to,
                           const slv_view *from, slv_box box)
{
    *room = (slv_copy_box){
        end_in(to, box), end_in(from, box),
        .extent = {box.hi[0] - box.lo[0], box.hi[1] - box.lo[1], box.hi[2] - box.lo[2]}};
    copy->boxes = room;
    copy->box_count = 1;
    copy->to = to->data;
    copy->from = from->data;
    copy->to_component = to->strides.component;
    copy->from_component = from->strides.component;
    return copy;
}

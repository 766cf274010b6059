#include "runtime/remap_unit.h"

#ifdef __clang__
#define NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed" /* not every kind can be vectorised */
#else
#define NO_OVERLAP _Pragma("GCC ivdep")
#endif

/* Inlined for each type and kind, so that each has a loop without branches. */
SLV_FUNCTION void remap_strip(const slv_remap *remap, slv_strip strip, slv_type type,
                              slv_remap_kind kind, bool adds, double weight)
{
    const int width = slv_units_along(remap, &strip, 0);
    const int rows = slv_units_along(remap, &strip, 1);
    const int planes = slv_units_along(remap, &strip, 2);
    for (int c = 0; c < slv_units_at_a_point(remap); c++) {
        for (int k = 0; k < planes; k++) {
            for (int j = 0; j < rows; j++) {
                /* Most rows are a few patches long, or as short as a halo is deep. */
                int i = 0;
                for (; kind <= SLV_REMAP_BLEND && i + SLV_LANES <= width; i += SLV_LANES) {
                    NO_OVERLAP
                    for (int lane = 0; lane < SLV_LANES; lane++)
                        slv_remap_unit(remap, &strip, type, kind, adds, weight, i + lane, j, k, c);
                }
                for (; i < width; i++) {
                    __asm__("" : "+r"(i)); /* too few to be worth a vector loop's set-up */
                    slv_remap_unit(remap, &strip, type, kind, adds, weight, i, j, k, c);
                }
            }
        }
    }
}

SLV_FUNCTION void remap_all(slv_remap remap, slv_type type, slv_remap_kind kind, bool adds)
{
    const double weight = slv_remap_weight(&remap);
    remap.kind = kind;
    for (int n = 0; n < remap.strip_count; n++)
        remap_strip(&remap, remap.strips[n], type, kind, adds, weight);
}

SLV_FUNCTION void remap_as(const slv_remap *remap, slv_remap_kind kind, bool adds)
{
    if (remap->type == SLV_DOUBLE)
        remap_all(*remap, SLV_DOUBLE, kind, adds);
    else if (remap->type == SLV_FLOAT)
        remap_all(*remap, SLV_FLOAT, kind, adds);
    else
        remap_all(*remap, SLV_INT, kind, adds);
}

static void copy(const slv_remap *remap)
{
    if (remap->adds)
        remap_as(remap, SLV_REMAP_COPY, true);
    else
        remap_as(remap, SLV_REMAP_COPY, false);
}

static void mirror(const slv_remap *remap)
{
    remap_as(remap, SLV_REMAP_MIRROR, false);
}

static void fill(const slv_remap *remap)
{
    remap_as(remap, SLV_REMAP_FILL, false);
}

static void blend(const slv_remap *remap)
{
    if (remap->adds)
        remap_as(remap, SLV_REMAP_BLEND, true);
    else
        remap_as(remap, SLV_REMAP_BLEND, false);
}

/* Doubles at ratio 2 get loops of their own, in which all the inner counts are constants. */
SLV_FUNCTION bool halve_in(int axes, slv_remap remap, slv_remap_kind kind, int face_axis, bool adds)
{
    if (remap.type != SLV_DOUBLE || remap.finer[1] != 1 || remap.finer[2] != (axes == 3) ||
        face_axis >= axes || remap.face_axis != face_axis || remap.adds != adds)
        return false;
    remap.finer[0] = remap.finer[1] = 1;
    remap.finer[2] = axes == 3;
    remap.face_axis = face_axis;
    remap_all(remap, SLV_DOUBLE, kind, adds);
    return true;
}

SLV_FUNCTION bool halve(const slv_remap *remap, slv_remap_kind kind, int face_axis, bool adds)
{
    return halve_in(3, *remap, kind, face_axis, adds) || halve_in(2, *remap, kind, face_axis, adds);
}

SLV_FUNCTION bool halve_faces(const slv_remap *remap, slv_remap_kind kind, bool adds)
{
    return halve(remap, kind, 0, adds) || halve(remap, kind, 1, adds) ||
           halve(remap, kind, 2, adds);
}

static void average(const slv_remap *remap)
{
    if (!halve(remap, SLV_REMAP_AVERAGE, -1, false) &&
        !halve_faces(remap, SLV_REMAP_AVERAGE, false) &&
        !halve_faces(remap, SLV_REMAP_AVERAGE, true))
        remap_as(remap, SLV_REMAP_AVERAGE, remap->adds);
}

SLV_FUNCTION bool prolong_one_component(slv_remap remap)
{
    if (remap.components != 1)
        return false;
    remap.components = 1;
    return halve(&remap, SLV_REMAP_PROLONG, -1, false) ||
           halve_faces(&remap, SLV_REMAP_PROLONG, false);
}

static void prolong(const slv_remap *remap)
{
    if (!prolong_one_component(*remap) && !halve(remap, SLV_REMAP_PROLONG, -1, false))
        remap_as(remap, SLV_REMAP_PROLONG, false);
}

void slv_remap_on_host(const slv_remap *remap)
{
    static void (*const by_kind[])(const slv_remap *) = {copy,  mirror,  fill,
                                                         blend, average, prolong};
    by_kind[remap->kind](remap);
}

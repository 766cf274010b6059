#include "runtime/remap.h"

#include <selvedge/detail/sweep.h>

/* Inlined for each type and kind, so that each has a loop without branches. */
SLV_FUNCTION void remap_strip(const slv_remap *remap, slv_strip strip, slv_type type,
                              slv_remap_kind kind, bool adds, double weight)
{
    const int width = slv_units_along(remap, &strip, 0);
    const int rows = slv_units_along(remap, &strip, 1);
    const int planes = slv_units_along(remap, &strip, 2);
    for (int c = 0; c < remap->components; c++) {
        for (int k = 0; k < planes; k++) {
            for (int j = 0; j < rows; j++) {
                /* Most rows are a few patches long, or as short as a halo is deep. */
                int i = 0;
                for (; kind <= SLV_REMAP_BLEND && i + SLV_LANES <= width; i += SLV_LANES) {
                    _Pragma("GCC ivdep") for (int lane = 0; lane < SLV_LANES; lane++)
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

SLV_FUNCTION void remap_typed(const slv_remap *remap, slv_type type)
{
    if (remap->kind == SLV_REMAP_COPY && !remap->adds)
        remap_all(*remap, type, SLV_REMAP_COPY, false);
    else if (remap->kind == SLV_REMAP_COPY)
        remap_all(*remap, type, SLV_REMAP_COPY, true);
    else if (remap->kind == SLV_REMAP_MIRROR)
        remap_all(*remap, type, SLV_REMAP_MIRROR, false);
    else if (remap->kind == SLV_REMAP_FILL)
        remap_all(*remap, type, SLV_REMAP_FILL, false);
    else if (remap->kind == SLV_REMAP_BLEND)
        remap_all(*remap, type, SLV_REMAP_BLEND, false);
    else if (remap->kind == SLV_REMAP_AVERAGE)
        remap_all(*remap, type, SLV_REMAP_AVERAGE, remap->adds);
    else
        remap_all(*remap, type, SLV_REMAP_PROLONG, false);
}

void slv_remap_on_host(const slv_remap *remap)
{
    if (remap->type == SLV_DOUBLE)
        remap_typed(remap, SLV_DOUBLE);
    else if (remap->type == SLV_FLOAT)
        remap_typed(remap, SLV_FLOAT);
    else
        remap_typed(remap, SLV_INT);
}

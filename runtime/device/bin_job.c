#include "runtime/device/bin_job.h"

#include "runtime/base/box.h"

enum {
    BATCH = 128
};

/* Neighbours often share a bin, and a reproducible sum takes many terms faster than one. */
static void add_points(const slv_bin_job *job, const slv_bin_point *points, int count)
{
    double terms[BATCH];
    for (int c = 0; c < job->components; c++) {
        for (int n = 0, first = 0; n < count; n++) {
            terms[n] = slv_bin_term(job, &points[n], c);
            if (n + 1 < count && points[n + 1].bin == points[n].bin)
                continue;
            slv_binned_add(slv_bin_sum(job, points[n].bin, c), terms + first, n + 1 - first);
            first = n + 1;
        }
    }
}

void slv_fill_bins_on_host(const slv_bin_job *job, const slv_copy_box *tile)
{
    slv_bin_point points[BATCH];
    int count = 0;
    const slv_box all = {.hi = {tile->extent[0], tile->extent[1], tile->extent[2]}};
    SLV_FOR_BOX (all, i, j, k) {
        points[count++] = slv_bin_point_at(job, tile, i, j, k);
        if (count == BATCH) {
            add_points(job, points, count);
            count = 0;
        }
    }
    add_points(job, points, count);
}

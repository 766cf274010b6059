#include "solvers/axis.h"

#include <math.h>

/* Nodes that wrap around are just like cells. */
static bool has_wall_nodes(const slv_extent *extent)
{
    return extent->nodes && !extent->periodic;
}

/* Where face i lies. A node on a Neumann wall has half a volume, and one on a Dirichlet wall none.
 */
static double face_at(const slv_extent *extent, int64_t step, int i)
{
    const double shift = has_wall_nodes(extent) ? 0.5 : 0;
    const double low = extent->dirichlet[0] ? shift : 0;
    const double high = extent->cells - (extent->dirichlet[1] ? shift : 0);
    return fmin(fmax((double)step * i - shift, low), high);
}

static double width_of(const slv_extent *extent, int64_t step, int i)
{
    return face_at(extent, step, i + 1) - face_at(extent, step, i);
}

static double centre_of(const slv_extent *extent, int64_t step, int i)
{
    if (step == 1 && has_wall_nodes(extent))
        return i;
    return (face_at(extent, step, i) + face_at(extent, step, i + 1)) / 2;
}

static double coupling_across(const slv_extent *extent, int64_t step, int face)
{
    return 1 / (centre_of(extent, step, face) - centre_of(extent, step, face - 1));
}

slv_axis slv_axis_at(const slv_extent *extent, int64_t step)
{
    const bool nodes = has_wall_nodes(extent);
    const int first = (int)((nodes && extent->dirichlet[0]) / step);
    const int last = (int)((extent->cells - !(nodes && !extent->dirichlet[1])) / step);
    slv_axis axis = {
        .first = first,
        .last = last,
        .width = {width_of(extent, step, first), (double)step, width_of(extent, step, last)}};
    if (last > first)
        axis.between = (slv_ends){coupling_across(extent, step, first + 1), 1 / (double)step,
                                  coupling_across(extent, step, last)};

    const double to_low = centre_of(extent, step, first);
    const double to_high = extent->cells - centre_of(extent, step, last);
    if (extent->periodic && last > first)
        axis.low_wall = axis.high_wall = 1 / (to_low + to_high);
    if (extent->dirichlet[0])
        axis.low_wall = 1 / to_low;
    if (extent->dirichlet[1])
        axis.high_wall = 1 / to_high;
    return axis;
}

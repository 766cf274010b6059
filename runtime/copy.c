#include "runtime/copy.h"

SLV_FUNCTION void add_element(const slv_copy *copy, slv_type type, int64_t to, int64_t from)
{
    void *element = (char *)copy->to + to * (int64_t)slv_type_size(type);
    const double sum = slv_add_plainly_(type, element, slv_load(type, copy->from, from));
    if (copy->scale != 0)
        slv_check_sum_(copy->mishap, copy->scale, sum);
}

/* Inlined for each type and kind, so that each has a loop without branches. */
SLV_FUNCTION void copy_plane(slv_copy copy, slv_type type, slv_copy_kind kind, int64_t to,
                             int64_t from)
{
    copy.kind = kind;
    /* A wall or halo across the rows is one point wide: its long loop is the one over rows. */
    const bool thin = copy.extent[0] == 1;
    const int lines = thin ? 1 : copy.extent[1];
    const int length = thin ? copy.extent[1] : copy.extent[0];
    const int64_t to_step = thin ? copy.to_strides.row : 1;
    const int64_t from_step = thin ? copy.from_strides.row : 1;
    for (int line = 0; line < lines; line++) {
        for (int n = 0; n < length; n++) {
            if (kind == SLV_COPY_ADD)
                add_element(&copy, type, to + n * to_step, from + n * from_step);
            else if (kind == SLV_COPY_ROUND && type == SLV_DOUBLE)
                SLV_ROUND_AS(double, &copy, to + n * to_step);
            else if (kind == SLV_COPY_ROUND)
                SLV_ROUND_AS(float, &copy, to + n * to_step);
            else if (type == SLV_DOUBLE)
                SLV_COPY_AS(double, &copy, to + n * to_step, from + n * from_step);
            else if (type == SLV_FLOAT)
                SLV_COPY_AS(float, &copy, to + n * to_step, from + n * from_step);
            else
                SLV_COPY_AS(int, &copy, to + n * to_step, from + n * from_step);
        }
        to += copy.to_strides.row;
        from += copy.from_strides.row;
    }
}

SLV_FUNCTION void copy_typed(const slv_copy *copy, slv_type type)
{
    for (int c = 0; c < copy->extent[3]; c++) {
        for (int k = 0; k < copy->extent[2]; k++) {
            const int64_t to = c * copy->to_strides.component + k * copy->to_strides.plane;
            const int64_t from = c * copy->from_strides.component + k * copy->from_strides.plane;
            if (copy->kind == SLV_COPY_PLAIN)
                copy_plane(*copy, type, SLV_COPY_PLAIN, to, from);
            else if (copy->kind == SLV_COPY_AFFINE)
                copy_plane(*copy, type, SLV_COPY_AFFINE, to, from);
            else if (copy->kind == SLV_COPY_ADD)
                copy_plane(*copy, type, SLV_COPY_ADD, to, from);
            else if (copy->kind == SLV_COPY_ROUND)
                copy_plane(*copy, type, SLV_COPY_ROUND, to, from);
            else
                copy_plane(*copy, type, SLV_COPY_FILL, to, from);
        }
    }
}

void slv_copy_on_host(const slv_copy *copy)
{
    if (copy->type == SLV_DOUBLE)
        copy_typed(copy, SLV_DOUBLE);
    else if (copy->type == SLV_FLOAT)
        copy_typed(copy, SLV_FLOAT);
    else
        copy_typed(copy, SLV_INT);
}

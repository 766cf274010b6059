/* Reads the shapes of a <geom_object>. ups/shape.h tests points against them. */
#ifndef APPS_UPS_SHAPES_H
#define APPS_UPS_SHAPES_H

#include "ups/shape.h"
#include "ups/tree.h"

SLV_BEGIN_C

#define UPS_SHAPE_NAMES "box, sphere, cylinder, ellipsoid, union, difference, intersection"

/* Labels that are used within each other could otherwise exhaust the memory or the stack. */
#define UPS_MAX_SOLIDS 1000000
#define UPS_MAX_SHAPE_DEPTH 256

typedef struct ups_label {
    const char *text;
    const ups_node *shape;
} ups_label;

/* All the shapes of a file. It starts as zeros. */
typedef struct ups_shapes {
    ups_solid *solids;
    int count;
    ups_label *labels; /* these last as long as the tree */
    int label_count;
} ups_shapes;

/* Appends the union of the shapes in `parent`, and returns the index of its first solid. */
int ups_read_shape(const ups_node *parent, ups_shapes *shapes);

void ups_free_shapes(ups_shapes *shapes);

SLV_END_C

#endif

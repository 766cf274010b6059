/* The values of elements and attributes. A node that is NULL or refused gives zeros. */
#ifndef APPS_UPS_VALUES_H
#define APPS_UPS_VALUES_H

#include "ups/tree.h"

SLV_BEGIN_C

typedef enum ups_sign {
    UPS_ANY_SIGN,
    UPS_NOT_NEGATIVE,
    UPS_POSITIVE
} ups_sign;

double ups_real(const ups_node *node, ups_sign sign);

int64_t ups_integer(const ups_node *node, int64_t min, int64_t max);

bool ups_boolean(const ups_node *node);

/* These read "[x, y, z]". */
void ups_reals(const ups_node *node, ups_sign sign, double values[3]);
void ups_integers(const ups_node *node, int min, int max, int values[3]);

/* Reads a list such as "[0, 2]" or "0", of numbers below `count`, and sets their places in
 * `listed`. */
void ups_indices(const ups_node *node, int count, bool listed[]);

SLV_END_C

#endif

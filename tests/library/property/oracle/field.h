/* One variable on one mesh, as an array over the whole domain. */
#ifndef TESTS_PROPERTY_ORACLE_FIELD_H
#define TESTS_PROPERTY_ORACLE_FIELD_H

#include "property/scenario.h"

typedef struct field {
    const scenario *s;
    int mesh;
    int variable;
    slv_box box;
    double *values; /* in the order of slv_var_read; NaN at the points that a level lacks */
} field;

/* It lacks every point. */
field new_field(const scenario *s, int mesh, int variable);
field copy_of(const field *original);
void free_field(field *f);

static inline const slv_var_desc *desc_of(const field *f)
{
    return &f->s->variables[f->variable].desc;
}

/* The point may lie across a periodic wall. */
double *element(const field *f, const int point[3], int c);
bool has_point(const field *f, const int point[3]);
void get_point(const field *f, const int point[3], double *values);
void set_point(const field *f, const int point[3], const double *values);

double rounded_to(slv_type type, double value);

/* Gives a point on a Dirichlet wall that wall's value. */
void pin(const field *f, const int point[3], double *values);

/* All the components of a point on the next finer level, and of one on the next coarser. */
void interpolate(const field *coarse, const int point[3], double *values);
void average(const field *fine, const int point[3], double *values);

/* By halves, along z, then y, then x. */
double mean_in(const field *f, slv_box box, int c);

#endif

/* Keeps NaN and infinity from passing for results. Values are tested on their way to a file, while
 * they are in the cache. */
#ifndef SLV_DATAWAREHOUSE_FILES_FINITE_H
#define SLV_DATAWAREHOUSE_FILES_FINITE_H

#include "datawarehouse/files/checkpoint.h"

/* Marks the variable if one of these points is not finite. What no step has written is an input,
 * which may use such values as a mask. */
void slv_note_not_finite(const slv_var *var, const void *values, int64_t points);

/* Fails, and says where, if any rank has marked one of the variables. Collective. */
slv_status slv_refuse_not_finite(slv_runtime *rt, slv_saved_vars vars, int64_t step);

#endif

/* Fills tables of slv_flag from text. A bad value is a recorded failure. */
#ifndef SLV_RUNTIME_SETTINGS_FLAGS_H
#define SLV_RUNTIME_SETTINGS_FLAGS_H

#include <selvedge/runtime.h>

/* --some-flag is read from SLV_SOME_FLAG. */
void slv_flags_from_environment(slv_runtime *rt, const slv_flag *flags);

/* A table may be NULL. */
void slv_flags_from_command_line(slv_runtime *rt, const slv_runtime_desc *desc,
                                 const slv_flag *const *tables, int table_count);

/* Either table may be NULL. */
void slv_flags_print(const slv_flag *flags, const slv_flag *but);

#endif

/* The list of --io-hints: KEY=VALUE, with commas between. */
#ifndef SLV_RUNTIME_SETTINGS_IO_HINTS_H
#define SLV_RUNTIME_SETTINGS_IO_HINTS_H

#include <mpi.h>
#include <selvedge/runtime.h>

/* Records a failure if the list is malformed. */
void slv_check_io_hints(slv_runtime *rt);

/* The caller frees it. */
MPI_Info slv_io_hints_for_mpi(const slv_runtime *rt);

/* The value of cb_nodes or cb_buffer_size. */
int64_t slv_io_hint(const slv_runtime *rt, const char *key, int64_t otherwise);

#endif

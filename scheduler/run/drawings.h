/* The file of --graph. */
#ifndef SLV_SCHEDULER_RUN_DRAWINGS_H
#define SLV_SCHEDULER_RUN_DRAWINGS_H

#include "runtime/runtime.h"

/* Writes it anew, with every graph compiled so far. */
void slv_write_drawings(slv_runtime *rt);

#endif

/* NCCL's own collectives, on a stream of their own. Any failure is fatal, as is a build without it.
 */
#ifndef BENCH_BY_NCCL_H
#define BENCH_BY_NCCL_H

#include "collectives/subject.h"

void nccl_open(void);
void nccl_close(void);

void nccl_start(const subject *it);
void nccl_test(void);
void nccl_wait(void);

#endif

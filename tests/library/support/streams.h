/* What tests put on a stream, which is the fake device's or CUDA's. */
#ifndef TESTS_SUPPORT_STREAMS_H
#define TESTS_SUPPORT_STREAMS_H

#include "property/formula.h"

SLV_BEGIN_C

void enqueue_delay(void *stream, int microseconds);
void enqueue_illegal_access(void *stream);
void enqueue_job(void *stream, const patch_job *job);

/* The same in streams.cu, which a build without CUDA lacks. */
void cuda_enqueue_delay(void *stream, int microseconds);
void cuda_enqueue_illegal_access(void *stream);
void cuda_enqueue_job(void *stream, const patch_job *job);

SLV_END_C

#endif

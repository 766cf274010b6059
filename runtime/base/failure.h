/* The first failure of a runtime, and the words that report one. */
#ifndef SLV_RUNTIME_BASE_FAILURE_H
#define SLV_RUNTIME_BASE_FAILURE_H

#include "runtime/base/arena.h"
#include "runtime/base/text.h"

#include <selvedge/runtime.h>
#include <stdarg.h>
#include <stdatomic.h>

enum {
    SLV_MESSAGE_SIZE = 2048
};

typedef struct slv_failure_record {
    atomic_int status;   /* any thread may set it */
    bool agreed;         /* every rank has it, so no rank enters another collective call */
    atomic_bool hearsay; /* it is only the news of another rank's */
    bool restartable;    /* the run left a checkpoint to go on from */
    char message[SLV_MESSAGE_SIZE];
} slv_failure_record;

/* `prefix` goes before the formatted words. */
slv_status slv_vfail(slv_runtime *rt, slv_status status, const char *prefix, const char *format,
                     va_list values) __attribute__((format(printf, 4, 0)));

/* Records a failure if a required argument is NULL. */
bool slv_given(slv_runtime *rt, const void *argument, const char *function, const char *what);

/* calloc; NULL is a recorded failure. */
void *slv_calloc(slv_runtime *rt, size_t count, size_t size);

/* slv_arena_try, which on failure records "rank N has no memory " and the formatted words. */
slv_status slv_work_in(slv_runtime *rt, slv_arena *arena, void (*work)(void *context),
                       void *context, const char *format, ...) SLV_PRINTF(5);

/* When MPI itself fails the other ranks cannot be told, so this ends the job. */
#define SLV_MPI(call) slv_check_mpi(call, #call)
void slv_check_mpi(int code, const char *call);

/* Prints "program: kind: ..." on standard error. */
void slv_tell(const slv_runtime *rt, const char *kind, const char *format, ...) SLV_PRINTF(3);

/* What a run can do without, at some loss of speed. */
typedef enum slv_lack {
    SLV_LACKS_GROUPS,
    SLV_LACKS_IR,
    SLV_LACKS_LINKER,
    SLV_LACKS_CACHE
} slv_lack;

/* A note that rank 0 prints once for each lack. */
void slv_tell_of_lack(slv_runtime *rt, slv_lack lack, const char *format, ...) SLV_PRINTF(3);

#endif

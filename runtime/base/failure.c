#include "runtime/base/failure.h"

#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

slv_status slv_vfail(slv_runtime *rt, slv_status status, const char *prefix, const char *format,
                     va_list values)
{
    int none = SLV_OK;
    if (rt && status != SLV_OK &&
        atomic_compare_exchange_strong(&rt->failure.status, &none, (int)status)) {
        char *message = rt->failure.message;
        const int used = snprintf(message, SLV_MESSAGE_SIZE / 2, "%.1000s", prefix);
        vsnprintf(message + used, SLV_MESSAGE_SIZE - (size_t)used, format, values);
    }
    return slv_failure(rt);
}

slv_status slv_fail(slv_runtime *rt, slv_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    status = slv_vfail(rt, status, "", format, values);
    va_end(values);
    return status;
}

slv_status slv_failure(const slv_runtime *rt)
{
    return rt ? (slv_status)atomic_load_explicit(&rt->failure.status, memory_order_relaxed)
              : SLV_NO_MEMORY;
}

const char *slv_failure_message(const slv_runtime *rt)
{
    return rt ? rt->failure.message : "no memory to start the runtime";
}

bool slv_given(slv_runtime *rt, const void *argument, const char *function, const char *what)
{
    if (!argument)
        slv_fail(rt, SLV_BAD_INPUT, "%s: the %s is NULL", function, what);
    return argument != NULL;
}

void *slv_calloc(slv_runtime *rt, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        slv_fail(rt, SLV_NO_MEMORY, "rank %d has no memory for %s more", rt->rank,
                 slv_bytes_text((double)count * (double)size).text);
    return memory;
}

slv_status slv_work_in(slv_runtime *rt, slv_arena *arena, void (*work)(void *context),
                       void *context, const char *format, ...)
{
    if (slv_arena_try(arena, work, context))
        return slv_failure(rt);
    char prefix[48];
    snprintf(prefix, sizeof prefix, "rank %d has no memory ", rt->rank);
    va_list values;
    va_start(values, format);
    const slv_status status = slv_vfail(rt, SLV_NO_MEMORY, prefix, format, values);
    va_end(values);
    return status;
}

void slv_check_mpi(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return;
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    if (MPI_Error_string(code, reason, &length) != MPI_SUCCESS)
        length = 0;
    slv_tell(NULL, "error", "%.*s failed: %.*s", (int)strcspn(call, "("), call, length, reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void slv_tell(const slv_runtime *rt, const char *kind, const char *format, ...)
{
    char words[SLV_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(words, sizeof words, format, values);
    va_end(values);
    fflush(stdout);
    fprintf(stderr, "%s: %s: %s\n", rt && rt->options.program ? rt->options.program : "selvedge",
            kind, words);
}

void slv_tell_of_lack(slv_runtime *rt, slv_lack lack, const char *format, ...)
{
    char words[SLV_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(words, sizeof words, format, values);
    va_end(values);
    if (!(rt->lacks & 1U << lack) && (rt->rank == 0 || rt->dry))
        slv_tell(rt, "note", "%s", words);
    rt->lacks |= 1U << lack;
}

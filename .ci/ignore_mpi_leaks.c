/* Linked into every program of the asan stage. Open MPI leaks as it starts and ends, and in the
 * threads that it starts, so LeakSanitizer ignores those allocations and no others: a request or a
 * communicator that we fail to free is still reported.
 *
 * Suppressions would need the slow unwinder, which adds over a second to every process. */
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct thread_start {
    void *(*routine)(void *);
    void *argument;
} thread_start;

static _Thread_local bool inside_mpi;

static void enter_mpi(void)
{
    inside_mpi = true;
    __lsan_disable();
}

static int leave_mpi(int result)
{
    __lsan_enable();
    inside_mpi = false;
    return result;
}

__attribute__((weak)) int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    enter_mpi();
    return leave_mpi(PMPI_Init_thread(argc, argv, required, provided));
}

__attribute__((weak)) int MPI_Finalize(void)
{
    enter_mpi();
    return leave_mpi(PMPI_Finalize());
}

static void *run_mpi_thread(void *data)
{
    const thread_start start = *(thread_start *)data;
    free(data);
    enter_mpi();
    return start.routine(start.argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
__attribute__((weak)) int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                         void *(*routine)(void *), void *argument)
{
    __typeof__(pthread_create) *create = NULL;
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    if (!inside_mpi)
        return create(thread, attributes, routine, argument);

    thread_start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (thread_start){routine, argument};
    return create(thread, attributes, run_mpi_thread, start);
}

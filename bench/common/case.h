/* The command line of every driver: DRIVER CASE [FLAG...] [CASE [FLAG...]]...
 *
 * A case is a word such as cells=128,patch=16. One process runs many, because starting MPI or a
 * GPU takes longer than measuring one.
 */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_case {
    char variant[32]; /* what to run, if the driver has several things */
    char pattern[32]; /* of conflicting updates */
    int group;        /* updates in a transaction */
    int cells;        /* per axis */
    int patch;        /* cells per axis */
    int variables;
    int work;         /* iterations of arithmetic in a task */
    int steps;        /* the most in one timed block */
    int fewest;       /* steps in a timed block, however long they take */
    int milliseconds; /* to spend in the timed blocks */

    /* The program's name and the flags after this case, for slv_start. */
    int argc;
    char **argv;
} bench_case;

/* Calls `run` for each case on the command line. */
void bench_each_case(int argc, char **argv, void (*run)(const bench_case *));

bool bench_is(const bench_case *given, const char *variant);

/* Prints one line and ends the process. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_die(const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif

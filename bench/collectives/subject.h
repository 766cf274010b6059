/* One collective at one size, by MPI, Selvedge or NCCL, with data that can be verified. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <selvedge/selvedge.h>

#include "common/ranks.h"

enum {
    SUBJECT_ROOT = 0
};

/* In the order of --by. */
typedef enum contender {
    BY_MPI,
    BY_SELVEDGE,
    BY_NCCL
} contender;

static inline const char *name_of_contender(contender by)
{
    return by == BY_MPI ? "mpi" : by == BY_NCCL ? "nccl" : "selvedge";
}

typedef struct subject {
    slv_collective_kind kind;
    const char *name;
    int bytes; /* of a block; an all-reduce adds ints */
    bool on_gpu;
    contender by;

    unsigned char *send;
    unsigned char *receive; /* the same, in a broadcast */
    unsigned char *mirror;  /* on the host */
    unsigned salt;
    slv_runtime *rt;
    slv_collective *ours;
    MPI_Request request;
} subject;

/* The caller has set the first five fields. */
void subject_open(subject *it, slv_runtime *rt);
void subject_close(subject *it);

/* Gives it data that it has not yet sent, and later ends the program unless that has arrived. */
void subject_refill(subject *it);
void subject_verify(subject *it);

void subject_start(subject *it);
void subject_test(subject *it);
void subject_wait(subject *it);

#endif

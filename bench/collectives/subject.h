/* One collective at one size, by MPI or by Selvedge, with data that can be verified. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include <selvedge/selvedge.h>

#include "common/ranks.h"

typedef struct subject {
    slv_collective_kind kind;
    const char *name;
    int bytes; /* of a block; an all-reduce adds ints */
    bool on_gpu;
    bool by_mpi;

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

/* Counts the library's messages, through MPI's profiling interface. */
#ifndef TESTS_SUPPORT_TRAFFIC_H
#define TESTS_SUPPORT_TRAFFIC_H

#include <stdint.h>

typedef struct traffic_counts {
    int sends_opened;
    int64_t bytes_opened;
    uint64_t receivers; /* a bit for each rank that those go to */
    int largest_send;   /* in bytes */
    int largest_tag;
    int64_t starts;      /* of sends and receives */
    int64_t all_reduces; /* those that do not block */
} traffic_counts;

extern traffic_counts traffic;

#endif

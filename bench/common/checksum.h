/* The checksum of slv_var_measure, for the baselines that must match Selvedge bit for bit. */
#ifndef BENCH_CHECKSUM_H
#define BENCH_CHECKSUM_H

#include <stdint.h>
#include <string.h>

/* A field's checksum is the sum of these. Positions count along x first, and components last. */
static inline uint64_t checksum_term(double value, uint64_t position)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ bits >> 32) * (2 * position + 1);
}

static inline uint64_t checksum_with_field(uint64_t so_far, uint64_t of_field)
{
    return 31 * so_far + of_field;
}

#endif

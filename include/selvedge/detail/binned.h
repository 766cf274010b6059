/* A sum that does not depend on the order of its terms. Not for direct use.
 *
 * The range of doubles is cut into levels 40 bits apart, the same for every sum. A term is sliced
 * at the three highest levels that any term reaches, and each slice is added as an integer. What a
 * term gives to a level depends on nothing else, so levels can be dropped as larger terms arrive.
 */
#ifndef SELVEDGE_DETAIL_BINNED_H
#define SELVEDGE_DETAIL_BINNED_H

#include <math.h>
#include <string.h>

#include <selvedge/core.h>

enum {
    SLV_BINS = 3,
    SLV_BIN_BITS = 40,
    SLV_BIN_LOW_BITS = 26,
    SLV_TOP_LEVEL = 50,
    SLV_BINNED_BATCH = 1 << 20 /* this many slices fit an int64_t */
};

/* All zero is the empty sum. Bin n counts units of 2^(40 (level + n) - 1074). */
typedef struct slv_binned {
    int64_t level;
    double not_finite; /* the plain sum of the infinite and NaN terms */
    int64_t high[SLV_BINS];
    int64_t low[SLV_BINS];
} slv_binned;

SLV_FUNCTION uint64_t slv_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The lowest level whose bins hold a term with this biased exponent. */
SLV_FUNCTION int slv_level_for(int exponent)
{
    return exponent < 28 ? 0 : (exponent - 28) / SLV_BIN_BITS;
}

/* The size of the least term that is too large for a level below the top. */
SLV_FUNCTION double slv_limit_of(int level)
{
    return ldexp(1.0, SLV_BIN_BITS * (level + SLV_BINS) - 1075);
}

/* Adding a bin's rounder to a term leaves the term's slice in the last bits. */
typedef struct slv_slicer {
    double scale; /* of the terms, since at the top level a rounder would overflow */
    double rounders[SLV_BINS];
} slv_slicer;

SLV_FUNCTION slv_slicer slv_slicer_for(int level)
{
    const int top = level >= SLV_TOP_LEVEL;
    slv_slicer slicer = {top ? 0x1p-40 : 1, {0}};
    for (int n = 0; n < SLV_BINS; n++) {
        const uint64_t bits = (uint64_t)(SLV_BIN_BITS * (level - top + n) + 1) << 52 | 1ULL << 51;
        memcpy(&slicer.rounders[n], &bits, sizeof bits);
    }
    return slicer;
}

/* `slices` also gets the rounders' bits, which slv_slices_in takes off. */
SLV_FUNCTION void slv_slice_term(const slv_slicer *slicer, double term, uint64_t *slices)
{
    for (int n = SLV_BINS - 1; n >= 0; n--) {
        const double rounded = term + slicer->rounders[n];
        slices[n] += slv_bits_of(rounded);
        term -= rounded - slicer->rounders[n];
    }
}

SLV_FUNCTION int64_t slv_slices_in(const slv_slicer *slicer, const uint64_t *slices, int bin,
                                   int terms)
{
    return (int64_t)(slices[bin] - (uint64_t)terms * slv_bits_of(slicer->rounders[bin]));
}

/* Without an index that is known only at run time, so that a GPU keeps the bins in registers. */
SLV_FUNCTION void slv_binned_raise(slv_binned *sum, int64_t level)
{
    for (int step = 0; step < SLV_BINS && sum->level + step < level; step++) {
        for (int n = 0; n < SLV_BINS; n++) {
            sum->high[n] = n + 1 < SLV_BINS ? sum->high[n + 1] : 0;
            sum->low[n] = n + 1 < SLV_BINS ? sum->low[n + 1] : 0;
        }
    }
    sum->level = level > sum->level ? level : sum->level;
}

SLV_FUNCTION void slv_binned_carry(slv_binned *sum, int bin, int64_t units)
{
    const int64_t low = sum->low[bin] + units;
    sum->high[bin] += low >> SLV_BIN_LOW_BITS;
    sum->low[bin] = low & ((1 << SLV_BIN_LOW_BITS) - 1);
}

SLV_FUNCTION void slv_binned_merge(slv_binned *sum, slv_binned other)
{
    slv_binned_raise(sum, other.level);
    slv_binned_raise(&other, sum->level);
    sum->not_finite += other.not_finite;
    for (int n = 0; n < SLV_BINS; n++) {
        sum->high[n] += other.high[n];
        slv_binned_carry(sum, n, other.low[n]);
    }
}

/* Adds up to SLV_BINNED_BATCH terms. */
SLV_FUNCTION void slv_binned_add(slv_binned *sum, const double *terms, int count)
{
    for (;;) {
        const slv_slicer slicer = slv_slicer_for((int)sum->level);
        uint64_t slices[SLV_BINS] = {0};
        int64_t largest = 0;
        for (int n = 0; n < count; n++) {
            const int64_t size = (int64_t)(slv_bits_of(terms[n]) & INT64_MAX);
            largest = size > largest ? size : largest;
            slv_slice_term(&slicer, slicer.scale * terms[n], slices);
        }
        for (int n = 0; largest >> 52 == 0x7FF && n < count; n++)
            sum->not_finite += isfinite(terms[n]) ? 0 : terms[n];
        const int level = slv_level_for((int)(largest >> 52));
        if (sum->not_finite != 0)
            return;
        if (level <= sum->level) {
            for (int n = 0; n < SLV_BINS; n++)
                slv_binned_carry(sum, n, slv_slices_in(&slicer, slices, n, count));
            return;
        }
        slv_binned_raise(sum, level);
    }
}

SLV_FUNCTION double slv_binned_value(slv_binned sum)
{
    if (sum.not_finite != 0)
        return isnan(sum.not_finite) ? (double)NAN : sum.not_finite;
    /* Bins may cancel each other, so what each addition rounds off is kept. */
    double total = 0;
    double lost = 0;
    double unit = 1;
    for (int n = 0; n < SLV_BINS; n++) {
        slv_binned_carry(&sum, n, 0);
        for (int half = 0; half < 2; half++) {
            const double part =
                unit * (half ? (double)sum.high[n] * (1 << SLV_BIN_LOW_BITS) : (double)sum.low[n]);
            const double next = total + part;
            const double taken = next - total;
            lost += (total - (next - taken)) + (part - taken);
            total = next;
        }
        unit *= 0x1p40;
    }
    return ldexp(total + lost, SLV_BIN_BITS * (int)sum.level - 1074);
}

#endif

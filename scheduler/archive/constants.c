#include "scheduler/archive/constants.h"

#include "scheduler/archive/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum {
    WORD = sizeof(uint64_t),
    MOST_BYTES_LISTED = 4096, /* a larger constant gets a checksum */
    MOST_DIGITS_TYPED = 9
};

/* Large blocks are mapped within this distance of the C library, and unmapped when freed. */
#define NEAR_THE_LIBRARY (UINT64_C(1) << 36)

#define POINTER_MARK '*'

typedef struct word {
    uint64_t bits;
    bool pointer;
} word;

static bool is_address(uint64_t bits)
{
    const uint64_t library = (uintptr_t)stdin;
    if (bits == 0 || bits >> 56 != 0)
        return false;
    if (library > NEAR_THE_LIBRARY && bits - (library - NEAR_THE_LIBRARY) < 2 * NEAR_THE_LIBRARY)
        return true;
    const uint64_t page = bits - bits % (uint64_t)sysconf(_SC_PAGESIZE);
    unsigned char resident = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system is asked whether it is one */
    return mincore((void *)(uintptr_t)page, 1, &resident) == 0;
}

static word word_at(const slv_use *use, size_t offset)
{
    const size_t left = use->constant_size - offset;
    word found = {0};
    memcpy(&found.bits, (const char *)use->constant + offset, left < WORD ? left : WORD);
    found.pointer =
        !use->constant_number && use->constant_size % WORD == 0 && is_address(found.bits);
    return found;
}

/* Members are aligned to their size, so a word does not begin with padding. */
static uint64_t first_byte_of(uint64_t bits)
{
    unsigned char first = 0;
    memcpy(&first, &bits, 1);
    return first;
}

static word checksum_of(const slv_use *use)
{
    uLong crc = 0;
    for (size_t offset = 0; offset < use->constant_size; offset += WORD) {
        const word each = word_at(use, offset);
        uint64_t bits = each.pointer ? 0 : each.bits;
        bits = use->padding_is_zero ? bits : first_byte_of(bits);
        crc = crc32_z(crc, (const Bytef *)&bits, sizeof bits);
    }
    return (word){crc, false};
}

json_t *slv_constant_record(const slv_use *use)
{
    double lone = NAN;
    if (use->constant_number == SLV_NUMBER_DOUBLE && use->constant_size == sizeof lone)
        memcpy(&lone, use->constant, sizeof lone);
    if (isfinite(lone))
        return json_real(lone);
    const bool listed = use->constant_size <= MOST_BYTES_LISTED;
    json_t *words = json_array();
    bool whole = words != NULL;
    for (size_t offset = 0; whole && offset < (listed ? use->constant_size : 1); offset += WORD) {
        const word each = listed ? word_at(use, offset) : checksum_of(use);
        whole =
            json_array_append_new(words, json_sprintf("%016" PRIx64 "%.*s", each.bits, each.pointer,
                                                      &(char){POINTER_MARK})) == 0;
    }
    json_t *record = whole ? json_pack("{sI sb sO}", "size", (json_int_t)use->constant_size,
                                       "padding_is_zero", use->padding_is_zero, "words", words)
                           : NULL;
    json_decref(words);
    return record;
}

static word word_in(const json_t *record, size_t index)
{
    const char *text = json_string_value(json_array_get(json_object_get(record, "words"), index));
    return text ? (word){strtoull(text, NULL, 16), strchr(text, POINTER_MARK) != NULL} : (word){0};
}

static double as_double(uint64_t bits)
{
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool is_moderate(double value)
{
    return value == 0 || (fabs(value) > 1e-30 && fabs(value) < 1e30);
}

/* Whether it is a double such as people type. Stray bytes hardly ever make one. */
static bool is_round(uint64_t bits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", MOST_DIGITS_TYPED, as_double(bits));
    return is_moderate(as_double(bits)) && strtod(text, NULL) == as_double(bits);
}

static slv_likeness compare_words(word saved, word present, bool without_padding)
{
    if (saved.bits == present.bits || (saved.pointer && present.pointer))
        return SLV_ALIKE;
    return without_padding || first_byte_of(saved.bits) != first_byte_of(present.bits) ||
                   (is_round(saved.bits) && is_round(present.bits))
               ? SLV_UNLIKE
               : SLV_UNSURE;
}

static slv_short_text word_text(uint64_t bits, bool is_double, json_int_t size, size_t index)
{
    slv_short_text made = slv_number_text(as_double(bits));
    if (!is_double)
        snprintf(made.text, sizeof made.text, "0x%" PRIx64, bits);
    const size_t used = strlen(made.text);
    if (size > MOST_BYTES_LISTED)
        snprintf(made.text, sizeof made.text, "a table with the checksum %08" PRIx64, bits);
    else if (size > WORD)
        snprintf(made.text + used, sizeof made.text - used, " at byte %zu", index * WORD);
    return made;
}

static json_int_t size_of(const json_t *record)
{
    return json_integer_value(json_object_get(record, "size"));
}

static bool lacks_padding(const json_t *record)
{
    return json_is_true(json_object_get(record, "padding_is_zero"));
}

slv_comparison slv_compare_constants(const json_t *saved, const json_t *present)
{
    const json_int_t size = size_of(present);
    slv_comparison found = {.likeness = SLV_ALIKE};
    if (size_of(saved) != size) {
        found.likeness = SLV_UNLIKE;
        snprintf(found.saved.text, sizeof found.saved.text, "%lld bytes", size_of(saved));
        snprintf(found.present.text, sizeof found.present.text, "%lld bytes", size);
        return found;
    }
    const bool table = size > MOST_BYTES_LISTED;
    const bool exact = table || (lacks_padding(saved) && lacks_padding(present));
    for (size_t n = 0; n < json_array_size(json_object_get(present, "words")); n++) {
        const word there = word_in(saved, n);
        const word here = word_in(present, n);
        const slv_likeness likeness = table && lacks_padding(saved) != lacks_padding(present)
                                          ? SLV_UNSURE
                                          : compare_words(there, here, exact);
        const bool doubles =
            is_moderate(as_double(there.bits)) && is_moderate(as_double(here.bits));
        if (likeness > found.likeness)
            found = (slv_comparison){likeness, word_text(there.bits, doubles, size, n),
                                     word_text(here.bits, doubles, size, n)};
    }
    return found;
}

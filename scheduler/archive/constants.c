#include "scheduler/archive/constants.h"

#include "datawarehouse/use.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WORD = sizeof(uint64_t),
    MOST_BYTES_LISTED = 4096, /* a larger constant gets a checksum */
    MOST_DIGITS_TYPED = 9
};

/* Large blocks are mapped within this distance of the C library, and unmapped when freed. */
#define NEAR_THE_LIBRARY (UINT64_C(1) << 36)

#define POINTER_MARK '*'
#define MEMBERS_MARK '/'

/* Members are aligned to their size, so a word does not begin with padding. */
static const union {
    unsigned char bytes[WORD];
    uint64_t bits;
} first_byte = {{UCHAR_MAX}};

typedef struct word {
    uint64_t bits;
    uint64_t members; /* the bits that are surely no padding */
    bool guessed;     /* the layout is unknown */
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

/* A bit-field has some bits of a byte, and a floating-point number all. */
static uint64_t members_at(const slv_arg *arg, size_t offset)
{
    const unsigned char *ones = arg->samples[0];
    const unsigned char *others = arg->samples[1];
    unsigned char bytes[WORD];
    for (size_t n = 0, at = offset % arg->size; n < WORD; n++, at = (at + 1) % arg->size)
        bytes[n] = others[at] & ~ones[at] ? UCHAR_MAX : ones[at];
    uint64_t members = 0;
    memcpy(&members, bytes, sizeof members);
    return members;
}

static bool has_samples(const slv_use *use, const slv_arg *arg)
{
    return !use->padding_is_zero && arg && arg->samples[0];
}

static word word_at(const slv_use *use, const slv_arg *arg, size_t offset)
{
    const size_t left = use->constant_size - offset;
    word found = {.members = use->padding_is_zero    ? UINT64_MAX
                             : has_samples(use, arg) ? members_at(arg, offset)
                                                     : 0};
    found.guessed = !found.members && !(has_samples(use, arg) && arg->size <= MOST_BYTES_LISTED);
    memcpy(&found.bits, slv_bytes_to_compare(use, arg) + offset, left < WORD ? left : WORD);
    found.pointer = !use->constant_number && use->constant_size % WORD == 0 &&
                    (found.guessed || found.members == UINT64_MAX) && is_address(found.bits);
    if (found.guessed)
        found.members = first_byte.bits;
    return found;
}

static word checksum_of(const slv_use *use, const slv_arg *arg, bool with_padding)
{
    uint32_t crc = 0;
    for (size_t offset = 0; offset < use->constant_size; offset += WORD) {
        const word each = word_at(use, arg, offset);
        const uint64_t bits = each.pointer   ? 0
                              : with_padding ? each.bits
                                             : each.bits & each.members;
        crc = libdeflate_crc32(crc, &bits, sizeof bits);
    }
    return (word){crc, .members = with_padding ? 0 : UINT64_MAX};
}

static json_t *text_of(word it)
{
    if (it.guessed)
        return json_sprintf("%016" PRIx64 "%.*s", it.bits, it.pointer, &(char){POINTER_MARK});
    return json_sprintf("%016" PRIx64 "%.*s%c%" PRIx64, it.bits, it.pointer, &(char){POINTER_MARK},
                        MEMBERS_MARK, it.members);
}

json_t *slv_constant_record(const slv_use *use, const slv_arg *arg)
{
    double lone = NAN;
    if (use->constant_number == SLV_NUMBER_DOUBLE && use->constant_size == sizeof lone)
        memcpy(&lone, use->constant, sizeof lone);
    if (isfinite(lone))
        return json_real(lone);
    const bool listed = use->constant_size <= MOST_BYTES_LISTED;
    const size_t count = listed                 ? (use->constant_size + WORD - 1) / WORD
                         : use->padding_is_zero ? 1
                                                : 2;
    json_t *words = json_array();
    bool whole = words != NULL;
    for (size_t n = 0; whole && n < count; n++)
        whole = json_array_append_new(words, text_of(listed ? word_at(use, arg, n * WORD)
                                                            : checksum_of(use, arg, n == 1))) == 0;
    json_t *record = whole ? json_pack("{sI sb sb sO}", "size", (json_int_t)use->constant_size,
                                       "padding_is_zero", use->padding_is_zero, "has_members",
                                       has_samples(use, arg), "words", words)
                           : NULL;
    json_decref(words);
    return record;
}

static bool says(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

static size_t count_words(const json_t *record)
{
    return json_array_size(json_object_get(record, "words"));
}

static word word_in(const json_t *record, size_t index)
{
    const char *text = json_string_value(json_array_get(json_object_get(record, "words"), index));
    if (!text)
        return (word){0};
    const char *members = strchr(text, MEMBERS_MARK);
    const bool guessed = !members && !says(record, "padding_is_zero");
    return (word){strtoull(text, NULL, 16),
                  members   ? strtoull(members + 1, NULL, 16)
                  : guessed ? first_byte.bits
                            : UINT64_MAX,
                  guessed, .pointer = strchr(text, POINTER_MARK) != NULL};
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
    const double value = as_double(bits);
    return is_moderate(value) &&
           slv_read_number(slv_rounded_text(value, MOST_DIGITS_TYPED).text, NULL) == value;
}

static slv_likeness compare_words(word saved, word present)
{
    if (saved.bits == present.bits || (saved.pointer && present.pointer))
        return SLV_ALIKE;
    const bool guessed = saved.guessed || present.guessed;
    return (saved.bits ^ present.bits) & saved.members & present.members ||
                   (guessed && is_round(saved.bits) && is_round(present.bits))
               ? SLV_UNLIKE
               : SLV_UNSURE;
}

/* The first is of the members, and the second of all bytes. */
static slv_likeness compare_checksums(const json_t *saved, const json_t *present, size_t index)
{
    if (index >= count_words(saved) || word_in(saved, index).bits == word_in(present, index).bits)
        return SLV_ALIKE;
    return index == 0 && says(saved, "padding_is_zero") == says(present, "padding_is_zero") &&
                   says(saved, "has_members") == says(present, "has_members")
               ? SLV_UNLIKE
               : SLV_UNSURE;
}

static slv_short_text word_text(uint64_t bits, bool is_double, json_int_t size, size_t index)
{
    slv_short_text made = slv_number_text(as_double(bits));
    if (!is_double)
        snprintf(made.text, sizeof made.text, "0x%" PRIx64, bits);
    if (size > MOST_BYTES_LISTED)
        snprintf(made.text, sizeof made.text, "a table with the checksum %08" PRIx64, bits);
    else if (size > WORD)
        slv_append_text(made.text, sizeof made.text, " at byte %zu", index * WORD);
    return made;
}

static json_int_t size_of(const json_t *record)
{
    return json_integer_value(json_object_get(record, "size"));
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
    for (size_t n = 0; n < count_words(present); n++) {
        const word there = word_in(saved, n);
        const word here = word_in(present, n);
        const slv_likeness likeness = size > MOST_BYTES_LISTED
                                          ? compare_checksums(saved, present, n)
                                          : compare_words(there, here);
        const bool doubles =
            is_moderate(as_double(there.bits)) && is_moderate(as_double(here.bits));
        if (likeness > found.likeness)
            found = (slv_comparison){likeness, word_text(there.bits, doubles, size, n),
                                     word_text(here.bits, doubles, size, n)};
    }
    return found;
}

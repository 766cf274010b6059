#include "runtime/device/recycler.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADROOM_PARTS = 8,
    FEWEST_BYTES = 64 << 10,
    MOST_PINNED_HEADROOM = 8 << 20,
    MOST_SHARED_BYTES = 4 << 20
};

typedef struct slv_spare {
    struct slv_spare *next;
    void *memory;
    size_t bytes;
    size_t used; /* the rest is 0 */
    bool pinned;
} slv_spare;

static slv_spare unlink_spare(slv_recycler *recycler, slv_spare **link)
{
    const slv_spare spare = **link;
    free(*link);
    *link = spare.next;
    recycler->bytes[spare.pinned] -= (double)spare.bytes;
    return spare;
}

static void release_between(slv_recycler *recycler, slv_device *device, size_t least, size_t most)
{
    for (slv_spare **link = &recycler->spares; *link;) {
        if ((*link)->bytes < least || (*link)->bytes > most) {
            link = &(*link)->next;
            continue;
        }
        const slv_spare spare = unlink_spare(recycler, link);
        device->calls->release(device, spare.memory, spare.pinned);
    }
}

static slv_spare **best_fit(slv_recycler *recycler, size_t bytes, bool pinned)
{
    slv_spare **best = NULL;
    for (slv_spare **link = &recycler->spares; *link; link = &(*link)->next) {
        const slv_spare *spare = *link;
        if (spare->pinned == pinned && spare->bytes >= bytes &&
            spare->bytes <= 3 * (bytes + FEWEST_BYTES) && (!best || spare->bytes < (*best)->bytes))
            best = link;
    }
    return best;
}

/* Levels grow from one regrid to the next. An array has room to double while that leaves most of
 * the device free. */
static size_t with_headroom(slv_recycler *recycler, slv_device *device, size_t bytes, bool pinned)
{
    bool plenty = bytes <= MOST_PINNED_HEADROOM;
    if (!pinned) {
        const double available = (double)device->calls->free_bytes(device);
        recycler->most_free = fmax(recycler->most_free, available);
        plenty = available - 2 * (double)bytes > 0.75 * recycler->most_free;
    }
    return bytes + (plenty ? bytes : bytes / HEADROOM_PARTS) + FEWEST_BYTES;
}

void *slv_recycler_take(slv_recycler *recycler, slv_device *device, size_t *bytes, bool pinned,
                        bool unset)
{
    slv_spare **fit = best_fit(recycler, *bytes, pinned);
    if (fit) {
        const slv_spare spare = unlink_spare(recycler, fit);
        if (pinned) {
            device->calls->wait(device); /* as a release does: queued work may still use it */
            const size_t first = unset ? *bytes : 0;
            if (spare.used > first)
                memset((char *)spare.memory + first, 0, spare.used - first);
        } else if (spare.used) {
            device->calls->clear(device, spare.memory, spare.used);
        }
        *bytes = spare.bytes;
        return spare.memory;
    }
    release_between(recycler, device, *bytes - *bytes / 4, *bytes); /* they have been outgrown */
    const size_t roomy = recycler->on ? with_headroom(recycler, device, *bytes, pinned) : 0;
    void *memory = roomy ? device->calls->allocate(device, roomy, pinned) : NULL;
    if (memory) {
        *bytes = roomy;
        return memory;
    }
    release_between(recycler, device, 0, SIZE_MAX);
    return device->calls->allocate(device, *bytes, pinned);
}

void slv_recycler_give(slv_recycler *recycler, slv_device *device, void *memory, size_t bytes,
                       size_t used, bool pinned)
{
    slv_spare *spare = recycler->on && !device->failure[0] ? malloc(sizeof *spare) : NULL;
    if (!spare) {
        device->calls->release(device, memory, pinned);
        return;
    }
    *spare = (slv_spare){recycler->spares, memory, bytes, used, pinned};
    recycler->spares = spare;
    recycler->bytes[pinned] += (double)bytes;
}

/* A launch takes longer than clearing a small array, so those share them. */
void slv_recycler_clear(slv_recycler *recycler, slv_device *device)
{
    slv_copy fills[SLV_MOST_UNLISTED_COPIES];
    slv_copy_box boxes[SLV_MOST_UNLISTED_COPIES];
    int count = 0;
    for (slv_spare *spare = recycler->spares; spare; spare = spare->next) {
        const size_t used = spare->pinned ? 0 : spare->used;
        spare->used -= used;
        if (used > MOST_SHARED_BYTES || used % sizeof(int) != 0) {
            device->calls->clear(device, spare->memory, used);
        } else if (used > 0) {
            boxes[count] = (slv_copy_box){.extent = {(int)(used / sizeof(int)), 1, 1}};
            fills[count] = (slv_copy){SLV_COPY_FILL,          SLV_INT,
                                      .components = 1,        .box_count = 1,
                                      .boxes = &boxes[count], .to = spare->memory};
            count++;
        }
        if (count == SLV_MOST_UNLISTED_COPIES || (count > 0 && !spare->next)) {
            device->calls->copy(device, 0, fills, count, NULL);
            count = 0;
        }
    }
}

void slv_recycler_stop(slv_recycler *recycler, slv_device *device)
{
    recycler->on = false;
    release_between(recycler, device, 0, SIZE_MAX);
}

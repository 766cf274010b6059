#include "scheduler/emit/hazards.h"

#include "scheduler/execute/copies.h"

#include <assert.h>

/* What writes leave of earlier touches may never be overwritten, as at the walls of a task on the
 * interior. Once there are so many remnants, an op's first write counts as one of all the buffer.
 */
enum {
    MOST_REMNANTS = 512,
    REMNANTS_PER_WORKER = 128
};

slv_buffer *slv_buffer_new(slv_emitter *e, slv_array *array, const char *name, bool owned)
{
    slv_buffer *buffer = SLV_NEW(e->scratch, slv_buffer, 1);
    *buffer = (slv_buffer){.array = array, .name = name, .owned = owned};
    SLV_APPEND(e->scratch, e->buffers, buffer);
    return buffer;
}

slv_buffer *slv_buffer_like(slv_emitter *e, slv_array shape, const char *name)
{
    slv_array *array = SLV_NEW(e->arena, slv_array, 1);
    *array = shape;
    memset(array->memory, 0, sizeof array->memory);
    array->valid = 0;
    return slv_buffer_new(e, array, name, true);
}

slv_buffer *slv_buffer_of(slv_emitter *e, slv_slot *slot, int array)
{
    if (slot->source && slot->arrays[array] == slot->source->arrays[array])
        slot = slot->source;
    slv_buffer **buffer = &slot->buffers[slot->memory ? 0 : array];
    if (*buffer)
        return *buffer;
    *buffer =
        slv_buffer_new(e, slot->arrays[slot->memory ? 0 : array], slot->like->name, slot->owned);
    (*buffer)->memory = slot->memory;
    return *buffer;
}

static void follow(slv_emitter *e, slv_buffer *buffer)
{
    if (buffer->plan == e->draft.plan)
        return;
    buffer->plan = e->draft.plan;
    buffer->valid_before = buffer->valid = 0;
    buffer->written = false;
    for (int space = 0; space < SLV_SPACES; space++)
        buffer->reads[space] = buffer->writes[space] = (slv_touches){0};
    SLV_APPEND(e->scratch, e->draft.buffers, buffer);
}

void slv_reads(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box)
{
    follow(e, buffer);
    slv_touches *writes = &buffer->writes[space];
    SLV_FOR_TOUCHES_AT (n, writes, box)
        slv_add_dependence(e, writes->all.items[n].node, node, buffer->name, false);
    slv_touches_add(e->scratch, &buffer->reads[space], box, node);
}

/* Whoever touches these points later follows this write, and through it the earlier touches. */
static void overwrite(slv_emitter *e, slv_node *node, const slv_buffer *buffer,
                      slv_touches *touches, slv_box box, bool of_reads)
{
    SLV_FOR_TOUCHES_AT (n, touches, box) {
        slv_add_dependence(e, touches->all.items[n].node, node, buffer->name, of_reads);
        slv_cut_touch(e->scratch, touches, n, box);
    }
}

void slv_writes(slv_emitter *e, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box)
{
    follow(e, buffer);
    slv_touches *reads = &buffer->reads[space];
    slv_touches *writes = &buffer->writes[space];
    if (buffer->last_writer != node->label &&
        reads->remnants + writes->remnants >
            MOST_REMNANTS + REMNANTS_PER_WORKER * e->rt->placement.threads)
        box = SLV_ALL_INDICES;
    buffer->last_writer = node->label;
    overwrite(e, node, buffer, writes, box, false);
    overwrite(e, node, buffer, reads, box, true);
    slv_touches_add(e->scratch, writes, box, node);
}

void slv_relocate(slv_emitter *e, slv_relocations *list, void *target, slv_buffer *buffer,
                  slv_space space, size_t offset)
{
    if (!buffer->memory)
        buffer->spaces |= slv_space_bit(space);
    void *const *base = buffer->memory ? buffer->memory : &buffer->array->memory[space].data;
    SLV_APPEND(e->scratch, *list, (slv_relocation){target, base, offset});
}

static void add_upload(slv_emitter *e, slv_buffer *buffer, slv_space to)
{
    const slv_space from = to == SLV_GPU ? SLV_HOST : SLV_GPU;
    assert(buffer->valid & slv_space_bit(from));
    const slv_label *interrupted = e->label;
    slv_begin_label(e, SLV_DOING_TRANSFERS,
                    slv_phrase(e->c, "%s %s", to == SLV_GPU ? "upload" : "download", buffer->name));
    slv_upload_node *it = SLV_ADD_NODE(e, slv_upload_node, SLV_GPU, 0);
    it->bytes = buffer->array->bytes;
    slv_relocate(e, &it->node.relocations, (void *)&it->from, buffer, from, 0);
    slv_relocate(e, &it->node.relocations, (void *)&it->to, buffer, to, 0);
    slv_reads(e, &it->node, buffer, from, SLV_ALL_INDICES);
    slv_writes(e, &it->node, buffer, to, SLV_ALL_INDICES);
    e->label = interrupted;
}

void slv_will_read(slv_emitter *e, slv_buffer *buffer, slv_space space)
{
    if (buffer->memory)
        return;
    follow(e, buffer);
    const unsigned bit = slv_space_bit(space);
    if (!buffer->written)
        buffer->valid_before |= bit;
    else if (!(buffer->valid & bit))
        add_upload(e, buffer, space);
    buffer->valid |= bit;
    buffer->spaces |= bit;
}

void slv_will_write(slv_emitter *e, slv_buffer *buffer, slv_space space, bool discards)
{
    if (buffer->memory)
        return;
    follow(e, buffer);
    if (!discards)
        slv_will_read(e, buffer, space);
    buffer->written = true;
    buffer->valid = slv_space_bit(space);
    buffer->spaces |= buffer->valid;
}

void slv_reserve_scratch(slv_emitter *e, slv_space space, size_t bytes)
{
    slv_program *program = e->program;
    size_t *parts = program->scratch_parts;
    if (program->scratch.bytes == 0 && bytes > 0)
        slv_buffer_new(e, &program->scratch, "scratch", true)->spaces = slv_space_bit(SLV_HOST);
    parts[space] = bytes > parts[space] ? bytes : parts[space];
    program->scratch.bytes = parts[SLV_GPU] + parts[SLV_HOST] * (size_t)e->rt->placement.threads;
}

#include "scheduler/compile/hazards.h"

#include "runtime/runtime.h"
#include "scheduler/compile/drawing.h"

/* A touch that no one write covers is never forgotten, and in a long graph those would pile up. A
 * write that meets more of them than this counts as one of the whole buffer. */
enum {
    MOST_TOUCHES_LEFT = 512
};

slv_buffer *slv_buffer_new(slv_compiler *c, slv_array *array, const char *name, bool owned)
{
    slv_buffer *buffer = SLV_NEW(c->arena, slv_buffer, 1);
    *buffer = (slv_buffer){.array = array, .name = name, .owned = owned};
    SLV_APPEND(c->arena, c->buffers, buffer);
    return buffer;
}

slv_buffer *slv_buffer_like(slv_compiler *c, slv_array shape, const char *name)
{
    slv_array *array = SLV_NEW(c->arena, slv_array, 1);
    *array = shape;
    memset(array->memory, 0, sizeof array->memory);
    array->valid = 0;
    return slv_buffer_new(c, array, name, true);
}

static void follow(const slv_compiler *c, slv_buffer *buffer)
{
    if (buffer->plan == c->plan)
        return;
    buffer->plan = c->plan;
    buffer->valid_before = buffer->valid = 0;
    buffer->written = false;
    for (int space = 0; space < SLV_SPACES; space++)
        buffer->reads[space] = buffer->writes[space] = (slv_touches){0};
}

void slv_begin_label(slv_compiler *c, slv_activity activity, const char *name)
{
    slv_label *label = SLV_NEW(c->arena, slv_label, 1);
    *label = (slv_label){name, activity, c->label_count++, NULL};
    if (c->rt->ledger && !(label->account = slv_account_for(c->rt->ledger, activity, name)))
        longjmp(c->escape, 1);
    c->label = label;
}

slv_node *slv_add_node(slv_compiler *c, slv_node_kind kind, slv_space space, int home)
{
    slv_node *node = SLV_NEW(c->arena, slv_node, 1);
    node->kind = kind;
    node->space = space;
    node->ticket.home = home;
    node->label = c->label;
    SLV_APPEND(c->arena, c->plan->nodes, node);
    return node;
}

void slv_add_edge(slv_compiler *c, slv_node *from, slv_node *to)
{
    /* A node gets all its edges together, so a repeat would be the last one. */
    const slv_nodes known = from->successors;
    if (from == to || (known.count && known.items[known.count - 1] == to))
        return;
    SLV_APPEND(c->arena, from->successors, to);
    SLV_APPEND(c->arena, to->predecessors, from);
}

static void follow_touch(slv_compiler *c, slv_node *node, const slv_buffer *buffer,
                         const slv_touch *touch, bool overwrites)
{
    slv_add_edge(c, touch->node, node);
    slv_sketch_edge(c, touch->node->label, node->label, buffer->name, overwrites);
}

void slv_reads(slv_compiler *c, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box)
{
    follow(c, buffer);
    SLV_FOR_TOUCHES_AT (touch, &buffer->writes[space], box)
        follow_touch(c, node, buffer, touch, false);
    slv_touches_add(&c->scratch, &buffer->reads[space], box, node);
}

/* Whoever touches these points later follows this write, and through it the earlier touches.
 * Returns how many it overlaps only in part. */
static int overwrite(slv_compiler *c, slv_node *node, slv_buffer *buffer, slv_space space,
                     slv_box box)
{
    int left = 0;
    for (int of_reads = 0; of_reads < 2; of_reads++) {
        slv_touches *touches = of_reads ? &buffer->reads[space] : &buffer->writes[space];
        SLV_FOR_TOUCHES_AT (touch, touches, box) {
            follow_touch(c, node, buffer, touch, of_reads);
            if (slv_box_contains(box, touch->box))
                slv_forget_touch(touches, touch);
            else
                left++;
        }
    }
    return left;
}

void slv_writes(slv_compiler *c, slv_node *node, slv_buffer *buffer, slv_space space, slv_box box)
{
    follow(c, buffer);
    if (overwrite(c, node, buffer, space, box) > MOST_TOUCHES_LEFT) {
        box = SLV_ALL_INDICES;
        overwrite(c, node, buffer, space, box);
    }
    slv_touches_add(&c->scratch, &buffer->writes[space], box, node);
}

void slv_relocate(slv_compiler *c, slv_node *node, void *target, slv_buffer *buffer,
                  slv_space space, size_t offset)
{
    buffer->spaces |= slv_space_bit(space);
    void *const *base = buffer->message ? buffer->message : &buffer->array->memory[space].data;
    SLV_APPEND(c->arena, node->relocations,
               (slv_relocation){target, base, buffer->message_offset + offset});
}

void slv_bind_view_from(slv_compiler *c, slv_node *node, slv_view *view, slv_buffer *buffer,
                        slv_space space, int component)
{
    *view = slv_array_view(buffer->array, space);
    slv_relocate(c, node, &view->data, buffer, space,
                 (size_t)(component * view->strides.component) *
                     slv_type_size(buffer->array->type));
}

void slv_bind_view(slv_compiler *c, slv_node *node, slv_view *view, slv_buffer *buffer,
                   slv_space space)
{
    slv_bind_view_from(c, node, view, buffer, space, 0);
}

static void add_transfer(slv_compiler *c, slv_buffer *buffer, slv_space to)
{
    const slv_space from = to == SLV_GPU ? SLV_HOST : SLV_GPU;
    const slv_label *interrupted = c->label;
    slv_begin_label(c, SLV_DOING_TRANSFERS,
                    slv_phrase(c, "%s %s", to == SLV_GPU ? "upload" : "download", buffer->name));
    slv_node *node = slv_add_node(c, SLV_NODE_TRANSFER, SLV_GPU, 0);
    node->bytes = buffer->array->bytes;
    slv_relocate(c, node, &node->from, buffer, from, 0);
    slv_relocate(c, node, &node->to, buffer, to, 0);
    slv_reads(c, node, buffer, from, SLV_ALL_INDICES);
    slv_writes(c, node, buffer, to, SLV_ALL_INDICES);
    c->label = interrupted;
}

void slv_will_read(slv_compiler *c, slv_buffer *buffer, slv_space space)
{
    follow(c, buffer);
    const unsigned bit = slv_space_bit(space);
    if (!buffer->written)
        buffer->valid_before |= bit;
    else if (!(buffer->valid & bit))
        add_transfer(c, buffer, space);
    buffer->valid |= bit;
    buffer->spaces |= bit;
}

void slv_will_write(slv_compiler *c, slv_buffer *buffer, slv_space space, bool discards)
{
    follow(c, buffer);
    if (!discards)
        slv_will_read(c, buffer, space);
    buffer->written = true;
    buffer->valid = slv_space_bit(space);
    buffer->spaces |= buffer->valid;
}

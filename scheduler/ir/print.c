#include "scheduler/ir/print.h"

#include "scheduler/ir/skewing.h"

void slv_put_label_text(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '&')
            fputs("&amp;", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

int slv_number_of_graph(const slv_graph *graph)
{
    int number = 0;
    for (const slv_graph *older = graph->next; older; older = older->next)
        number++;
    return number;
}

static void print_op(FILE *file, const slv_op *op, int depth);

static void print_bindings(FILE *file, const slv_op *op, bool writes)
{
    const char *lead = writes ? " writes " : " reads ";
    SLV_FOR_EACH (binding, op->bindings) {
        if (!binding->var || binding->writes != writes)
            continue;
        fputs(lead, file);
        slv_put_label_text(file, binding->var->name);
        fprintf(file, "#%d", binding->slot->id);
        lead = ", ";
    }
}

static void print_list(FILE *file, const char *heading, slv_ops ops, int depth)
{
    if (heading && ops.count > 0)
        fprintf(file, "%*s%s:\\l", 2 * depth++, "", heading);
    SLV_FOR_EACH (op, ops)
        print_op(file, *op, depth);
}

static void print_op(FILE *file, const slv_op *op, int depth)
{
    static const char *const kinds[SLV_OP_KINDS] = {
        "task",      "copy", "exchange", "transfer", "reduction", "collective",
        "migration", "loop", "fused",    "skewed",   "protected"};
    fprintf(file, "%*s%s [", 2 * depth, "", kinds[op->kind]);
    slv_put_label_text(file, op->name);
    fputc(']', file);
    if (op->loop && op->loop->substeps)
        fprintf(file, " %d times", op->loop->substeps);
    print_bindings(file, op, false);
    print_bindings(file, op, true);
    fputs("\\l", file);
    for (int n = 0; op->skewing && n < op->skewing->stages.count; n++)
        if (!op->skewing->stages.items[n].walls)
            print_op(file, op->skewing->stages.items[n].op, depth + 1);
    for (int n = 0; op->group && n < op->group->members.count; n++)
        print_op(file, &(slv_op){SLV_OP_TASK, .name = op->group->members.items[n].task->desc.name},
                 depth + 1);
    print_list(file, "first", op->prologue, depth + 1);
    print_list(file, NULL, op->body, depth + 1);
    print_list(file, "to undo", op->undo, depth + 1);
    print_list(file, "or several passes at once", op->temporal_block, depth + 1);
}

void slv_draw_ops(FILE *file, const slv_op *root, int place, const char *compiler_pass)
{
    const int graph = slv_number_of_graph(root->loop->graph);
    fprintf(file, "g%d_%d [shape=box, fillcolor=white, fontname=monospace, label=\"after %s:\\l",
            graph, place, compiler_pass);
    print_op(file, root, 0);
    fputs("\"];\n", file);
    if (place > 0)
        fprintf(file, "g%d_%d -> g%d_%d;\n", graph, place - 1, graph, place);
}

#include "scheduler/compile/drawing.h"

#include "runtime/runtime.h"
#include "scheduler/execute/turnover.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct arrow {
    const slv_label *from;
    const slv_label *to;
    const char *name;
    bool overwrites;
} arrow;

typedef struct shape {
    const slv_plan *plan;
    const slv_label *label;
    int nodes[SLV_SPACES];
} shape;

typedef struct slv_sketch {
    SLV_LIST(arrow) arrows;
    SLV_LIST(shape) shapes;
} slv_sketch;

typedef struct pen {
    const slv_sketch *sketch;
    FILE *file;
    int graph;             /* keeps the names of different graphs' shapes apart */
    const slv_label *last; /* the end of the stage before */
} pen;

static bool is_drawing(const slv_runtime *rt)
{
    return rt->rank == 0 || rt->dry;
}

void slv_sketch_begin(slv_compiler *c)
{
    if (c->rt->options.graph_file && is_drawing(c->rt))
        c->sketch = SLV_NEW(c->arena, slv_sketch, 1);
}

void slv_sketch_edge(slv_compiler *c, const slv_label *from, const slv_label *to, const char *name,
                     bool overwrites)
{
    if (!c->sketch || from == to)
        return;
    SLV_FOR_EACH (known, c->sketch->arrows)
        if (known->from == from && known->to == to && strcmp(known->name, name) == 0)
            return;
    SLV_APPEND(c->arena, c->sketch->arrows, (arrow){from, to, name, overwrites});
}

void slv_sketch_plan(slv_compiler *c)
{
    if (!c->sketch)
        return;
    SLV_FOR_EACH (node, c->plan->nodes) {
        int n = c->sketch->shapes.count - 1;
        while (n >= 0 && c->sketch->shapes.items[n].label != (*node)->label)
            n--;
        if (n < 0) {
            n = c->sketch->shapes.count;
            SLV_APPEND(c->arena, c->sketch->shapes,
                       (shape){.plan = c->plan, .label = (*node)->label});
        }
        c->sketch->shapes.items[n].nodes[(*node)->space]++;
    }
}

/* In a label, Graphviz gives meaning to quotes, backslashes and HTML entities. */
static void put_text(FILE *file, const char *text)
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

static void draw_shape(const pen *p, const shape *it)
{
    static const char *const colours[SLV_ACTIVITIES] = {
        [SLV_DOING_TASKS] = "lightblue",      [SLV_DOING_HALOS] = "white",
        [SLV_DOING_PACKING] = "white",        [SLV_DOING_MESSAGES] = "khaki",
        [SLV_DOING_REDUCTIONS] = "palegreen", [SLV_DOING_TRANSFERS] = "mistyrose"};
    const slv_activity activity = it->label->activity;
    fprintf(p->file, "g%d_%d [shape=%s, fillcolor=%s, label=\"", p->graph, it->label->id,
            activity == SLV_DOING_TASKS ? "box" : "ellipse", colours[activity]);
    put_text(p->file, it->label->name);
    if (it->nodes[SLV_GPU])
        fputs("\\non the GPU", p->file);
    if (it->nodes[SLV_HOST] > 1)
        fprintf(p->file, "\\n%d %s", it->nodes[SLV_HOST],
                activity == SLV_DOING_MESSAGES ? "ranks" : "tiles");
    fputs("\"];\n", p->file);
}

static void draw_next(pen *p, const shape *it)
{
    draw_shape(p, it);
    if (p->last)
        fprintf(p->file, "g%d_%d -> g%d_%d [style=dotted];\n", p->graph, p->last->id, p->graph,
                it->label->id);
    p->last = it->plan ? NULL : it->label;
}

static void draw_plan(pen *p, const slv_plan *plan)
{
    SLV_FOR_EACH (it, p->sketch->shapes)
        if (it->plan == plan)
            draw_next(p, it);
    p->last = plan->closing->label;
}

static void draw_loop(pen *p, const slv_loop *loop)
{
    fprintf(p->file, "subgraph cluster_g%d_%d {\nlabel=\"%s", p->graph, loop->clock_cell,
            loop->repeat ? "repeat " : "");
    put_text(p->file, loop->graph->name);
    fputs("\";\n", p->file);
    if (loop->prologue) {
        fprintf(p->file, "subgraph cluster_g%d_%d_once {\nlabel=\"before the first pass\";\n",
                p->graph, loop->clock_cell);
        draw_plan(p, loop->prologue);
        fputs("}\n", p->file);
    }
    SLV_FOR_EACH (stage, loop->stages) {
        if (stage->plan)
            draw_plan(p, stage->plan);
        else if (stage->turnover)
            draw_next(p, &(shape){.label = stage->turnover->label});
        else
            draw_loop(p, stage->loop);
    }
    SLV_FOR_EACH (inner, loop->nested) {
        pen apart = {p->sketch, p->file, p->graph, NULL};
        draw_loop(&apart, *inner);
    }
    fputs("}\n", p->file);
}

void slv_sketch_end(slv_compiler *c, slv_graph *graph)
{
    if (!c->sketch)
        return;
    free(graph->drawing);
    graph->drawing = NULL;
    size_t size = 0;
    pen p = {.sketch = c->sketch, .file = open_memstream(&graph->drawing, &size)};
    if (!p.file)
        longjmp(c->escape, 1);
    for (const slv_graph *older = graph->next; older; older = older->next)
        p.graph++;
    draw_loop(&p, c->program->loop);
    SLV_FOR_EACH (it, c->sketch->arrows) {
        fprintf(p.file, "g%d_%d -> g%d_%d [style=%s, label=\"", p.graph, it->from->id, p.graph,
                it->to->id, it->overwrites ? "dashed" : "solid");
        put_text(p.file, it->name);
        fputs("\"];\n", p.file);
    }
    if (fclose(p.file))
        longjmp(c->escape, 1);
}

static void put_oldest_first(FILE *file, const slv_graph *graph)
{
    if (!graph)
        return;
    put_oldest_first(file, graph->next);
    if (graph->drawing)
        fputs(graph->drawing, file);
}

void slv_write_drawings(slv_runtime *rt)
{
    if (!rt->options.graph_file || !is_drawing(rt))
        return;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    bool written = file != NULL;
    if (file) {
        fputs(SLV_DRAWING_OPENING "\nnode [style=filled];\n", file);
        put_oldest_first(file, rt->graphs);
        fputs("}\n", file);
        written = !ferror(file);
        written = fclose(file) == 0 && written;
    }
    if (written && text) {
        slv_report_drawing(rt, text);
        return;
    }
    free(text);
    slv_fail(rt, SLV_NO_MEMORY, "--graph: there is no memory for the drawing");
}

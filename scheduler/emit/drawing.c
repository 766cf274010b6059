#include "scheduler/emit/drawing.h"

#include "scheduler/execute/migration.h"
#include "scheduler/ir/print.h"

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
    const slv_label *last; /* the end of the section before */
    int clusters;
} pen;

void slv_sketch_begin(slv_emitter *e)
{
    e->sketch = SLV_NEW(e->scratch, slv_sketch, 1);
}

void slv_sketch_edge(slv_emitter *e, const slv_label *from, const slv_label *to, const char *name,
                     bool overwrites)
{
    if (from == to)
        return;
    for (int n = e->sketch->arrows.count - 1; n >= 0; n--) {
        const arrow *known = &e->sketch->arrows.items[n];
        if (known->from == from && known->to == to && strcmp(known->name, name) == 0)
            return;
    }
    SLV_APPEND(e->scratch, e->sketch->arrows, (arrow){from, to, name, overwrites});
}

void slv_sketch_plan(slv_emitter *e)
{
    slv_sketch *sketch = e->sketch;
    SLV_FOR_EACH (node, e->draft.nodes) {
        int n = sketch->shapes.count - 1;
        while (n >= 0 && sketch->shapes.items[n].label != (*node)->label)
            n--;
        if (n < 0) {
            n = sketch->shapes.count;
            SLV_APPEND(e->scratch, sketch->shapes,
                       (shape){.plan = e->draft.plan, .label = (*node)->label});
        }
        sketch->shapes.items[n].nodes[(*node)->space]++;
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
    slv_put_label_text(p->file, it->label->name);
    if (it->label->remark) {
        fputs("\\n", p->file);
        slv_put_label_text(p->file, it->label->remark);
    }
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

static void begin_cluster(pen *p, const char *label)
{
    fprintf(p->file, "subgraph cluster_g%d_%d {\nlabel=\"%s", p->graph, p->clusters++, label);
}

static void draw_apart(pen *p, const slv_plan *plan, const char *label)
{
    if (!plan)
        return;
    begin_cluster(p, label);
    fputs("\";\n", p->file);
    draw_plan(p, plan);
    fputs("}\n", p->file);
}

static void draw_loop(pen *p, const slv_loop *loop)
{
    begin_cluster(p, loop->repeat ? "repeat " : "");
    if (loop->substeps)
        fprintf(p->file, "%d substeps of ", loop->substeps);
    slv_put_label_text(p->file, loop->graph->name);
    fputs("\";\n", p->file);
    draw_apart(p, loop->prologue, "before the first pass");
    SLV_FOR_EACH (section, loop->sections) {
        if (section->plan)
            draw_plan(p, section->plan);
        else if (section->migration)
            draw_next(p, &(shape){.label = section->migration->label});
        else
            draw_loop(p, section->loop);
    }
    const slv_label *last = p->last;
    SLV_FOR_EACH (inner, loop->nested) {
        p->last = NULL;
        if (!(*inner)->is_section)
            draw_loop(p, *inner);
    }
    p->last = last;
    draw_apart(p, loop->undo, "after a rejected pass");
    fputs("}\n", p->file);
}

void slv_draw_sketch(const slv_emitter *e, FILE *file)
{
    pen p = {e->sketch, file, .graph = slv_number_of_graph(e->c->graph)};
    draw_loop(&p, e->program->loop);
    SLV_FOR_EACH (it, e->sketch->arrows) {
        fprintf(file, "g%d_%d -> g%d_%d [style=%s, label=\"", p.graph, it->from->id, p.graph,
                it->to->id, it->overwrites ? "dashed" : "solid");
        slv_put_label_text(file, it->name);
        fputs("\"];\n", file);
    }
}

#include "scheduler/run/drawings.h"

#include "scheduler/ir/print.h"

#include <stdlib.h>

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
    if (!slv_is_drawing(rt))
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

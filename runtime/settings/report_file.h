/* The files that reports go to: see selvedge/report.h. */
#ifndef SLV_RUNTIME_SETTINGS_REPORT_FILE_H
#define SLV_RUNTIME_SETTINGS_REPORT_FILE_H

#include <selvedge/report.h>

#define SLV_DRAWING_OPENING "digraph selvedge {"

typedef struct slv_report_state {
    bool under_way; /* a run has got past all that could refuse it */
    bool drawn;     /* the file of --graph is this job's */
    char *drawing;  /* what waits to replace an earlier job's; from malloc */
} slv_report_state;

/* Closes a file of slv_report_open, and records a failure if any write to it failed. */
void slv_report_close(slv_runtime *rt, const slv_report_desc *desc, FILE *file);

/* Takes over the text for --graph. It is written at once, since a run may never end, unless the run
 * may still be refused and there is an earlier drawing to lose. */
void slv_report_drawing(slv_runtime *rt, char *text);

/* These write the drawing if it waits: before a run's first step, and at the end of the job. */
void slv_reports_under_way(slv_runtime *rt);
void slv_reports_finish(slv_runtime *rt);

#endif

/** @file
 * A report of the program's own, such as a summary, under the rules that --trace and --graph keep:
 * it replaces only an earlier report of its kind, and not even that if the run was refused. */
#ifndef SELVEDGE_REPORT_H
#define SELVEDGE_REPORT_H

#include <selvedge/core.h>
#include <stdio.h>

SLV_BEGIN_C

/** A file that the program writes, and how to know an earlier one. */
typedef struct slv_report_desc {
    const char *path; /**< of the file */
    const char *flag; /**< that gave the path, such as "--summary"; messages begin with it */

    /** How each report of this kind begins, within 256 bytes. It is a shell pattern, in which *
     *  stands for any text and a backslash makes the next character plain. */
    const char *opening;
} slv_report_desc;

/** Fails if the report could not be written, or would replace another kind of file. It changes no
 *  file, so call it before the run, on the rank that is to write. */
SLV_API slv_status slv_report_check(slv_runtime *rt, const slv_report_desc *desc);

/** Opens the report, after a failure too. The caller closes it. NULL means that nothing is to be
 *  written: either a failure is recorded, or the run was refused and the earlier report stays. */
SLV_API FILE *slv_report_open(slv_runtime *rt, const slv_report_desc *desc);

SLV_END_C

#endif

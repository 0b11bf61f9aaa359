/* split.h - an export as numbered files: orders.csv becomes orders.part00001.csv, orders.part00002.csv and so on. */
#pragma once

#include "export/export.h"

typedef struct export_split {
    const char *path;
    const char *mirror_path; /* which no part may damage */
    int64_t rows_per_file;

    /* Results. */
    int file_count;
    int removed_count; /* parts of an earlier export that had more */
} export_split;

/* No part gets its name until all are written. The first part is the first to go and the last to come, so while it
 * is there, the parts are all those of one export. */
odp_status export_to_parts(export_format *format, export_job *job, export_split *split, odp_error *err);

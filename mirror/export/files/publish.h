/* publish.h - keeps a job's file current, or a folder with one for each of its parts. A file that would be the same is
 * not touched, so whatever watches it sees only real changes. */
#pragma once

#include "export/export.h"

typedef struct export_published {
    const char *path;
    bool has_changed;
    const odp_error *failure; /* why it could not be replaced, as when Excel has it open; or NULL */
    odp_output *output;
} export_published;

/* The caller sets the first three members, and frees it whatever the result. */
typedef struct export_publication {
    const char *path;
    bool is_folder;
    const char *mirror_path; /* which no file may damage */

    export_published *files;
    int count;
    size_t capacity;
    odp_arena arena;
} export_publication;

/* Whether the path ends with a slash, or is a folder already. */
bool export_is_folder(const char *path);
/* Whether the format always gives the same bytes for the same rows. */
bool export_can_publish(export_format *format);

/* Makes the folder if need be. No file is replaced until all are written, so an error leaves each as it was. One
 * that is there and cannot be replaced is no error, and gets a `failure`. */
odp_status export_publish(export_format *format, export_job *job, export_publication *publication, odp_error *err);
void export_publication_free(export_publication *publication);

/* export.h - a format reads a stream of rows and writes bytes to a sink. It knows no tables and no files, so whatever
 * splits rows wraps the stream (pieces.h), and whatever compresses or sends bytes wraps the sink. */
#pragma once

#include "core/batch.h"
#include "core/os/output.h"
#include "core/schema.h"

typedef struct export_sink {
    odp_status (*write)(void *context, const void *bytes, size_t size, odp_error *err);
    void *context;
} export_sink;

typedef enum export_compression { EXPORT_UNCOMPRESSED, EXPORT_GZIP, EXPORT_LZ4 } export_compression;

/* Tables that follow a job's first. */
typedef struct export_tables export_tables;
struct export_tables {
    /* Both results are valid until the next call. *rows is NULL after the last table. */
    odp_status (*next)(export_tables *tables, const char **title, odp_stream **rows, odp_error *err);
};

/* Zeroed members are the defaults. */
typedef struct export_job {
    odp_stream *rows; /* borrowed */
    export_sink sink;
    odp_output *file; /* set by export_to_output: the file that takes the format's bytes unchanged, if there is one */

    /* Applied by export_run, for any format. */
    export_compression compression;
    bool clean_names;

    export_tables *more_tables; /* SQLite */
    const char *title;          /* XLSX, SQLite: the name of the sheet or table */
    bool labels;                /* CSV, XLSX: head a column with its field's label */
    bool verbatim;              /* CSV: leave formulas unguarded */
    bool decimal_comma;         /* CSV */
    bool bom;                   /* CSV */
    char separator;             /* CSV: a comma if 0 */
    bool vertical;              /* table: a line for each field of each row */
    int terminal_columns;       /* table: the width to fit, or 0 for any */

    /* Results, which each run adds to. */
    int64_t guarded_cells;
    int64_t cells_as_text; /* XLSX: numbers, dates and times that Excel cannot hold as such */
    int64_t rounded_cells; /* XLSX: floating point that needs 17 digits */
    int added_sheets;
    int hidden_columns;
} export_job;

typedef odp_status export_format(export_job *job, odp_error *err);

export_format export_csv, export_json, export_jsonl, export_aligned;
export_format export_xlsx, export_sqlite;
export_format export_parquet;

/* What --format accepts. Ends with NULL. */
extern const char *const export_format_names[];

/* NULL for a name that is not listed. */
export_format *export_format_named(const char *name);
/* By the path's ending, in any letter case and before any .gz or .lz4. NULL if it names no format. */
export_format *export_format_of_path(const char *path);
/* Such as ".csv". */
const char *export_format_ending(export_format *format);
bool export_format_is_binary(export_format *format);
/* The error for binary output that would go to a terminal. */
odp_status export_fail_terminal(odp_error *err);

export_compression export_compression_of_path(const char *path);
/* ".gz", ".lz4" or "". */
const char *export_compression_ending(export_compression compression);
/* The length of a path without the endings that name its format and its compression. */
size_t export_path_stem(const char *path);

/* Writes all of the job's rows to its sink, with its `clean_names` and `compression`. A job may be run again. */
odp_status export_run(export_format *format, export_job *job, odp_error *err);
/* Sets the job's sink and runs it. The caller commits the output. */
odp_status export_to_output(export_format *format, export_job *job, odp_output *output, odp_error *err);
/* The same. A failure leaves what was at `path` as it was. */
odp_status export_to_file(export_format *format, export_job *job, const char *path, odp_error *err);

/* Writes the buffer to the job's sink and empties it. Fails if it ran out of memory. */
odp_status export_flush(export_job *job, odp_buf *buffer, odp_error *err);

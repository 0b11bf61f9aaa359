/* output.h - takes rows to where --format and --output say. */
#pragma once

#include "commands/command.h"
#include "export/export.h"

#define CLI_VERTICAL_OPTION                                                                                     \
    {                                                                                                           \
        .name = "vertical", .kind = CLI_FLAG, .help = "Show each row with a line for each field", .letter = 'x' \
    }

#define CLI_CODEC_OPTION                                                                                     \
    {                                                                                                        \
        .name = "codec", .kind = CLI_CHOICE, .placeholder = "NAME",                                          \
        .help = "In Parquet, what compresses the pages, by default the first", .choices = export_codec_names \
    }

extern const cli_option cli_output_options[];

typedef struct cli_output {
    const cli_call *call;
    export_format *format;
    const char *path; /* NULL for standard output */
    bool is_folder;   /* `path` gets a file for each part */
    int64_t rows_per_file;
    export_job job; /* what the options ask for; the caller adds what it knows of the `part`, and any `more_parts` */
    /* With this, a file is replaced only if it has changed, as a folder's are, and it is told what became of each. */
    void (*tell)(const struct cli_output *output, const char *path, const char *result);
    const void *context;
} cli_output;

/* Checks the options, before any work is done. With neither option the format is `on_terminal` there, and else CSV. */
odp_status cli_output_choose(const cli_call *call, export_format *on_terminal, cli_output *output, odp_error *err);
/* Writes all rows, with progress, and says what was done to them. Refuses a path that is part of a mirror. */
odp_status cli_output_write(const cli_output *output, sqlite3 *mirror, odp_stream *rows, odp_error *err);

/* Sets the job's sink to standard output and runs it. */
odp_status cli_output_show(export_format *format, export_job *job, odp_error *err);

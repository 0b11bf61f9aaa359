/* project.h - what a project file asks for. Reading one finds every mistake that shows without a mirror or SAP. */
#pragma once

#include "export/export.h"
#include "project/table_settings.h"

enum { PROJECT_MOST_SQL_BYTES = 16 << 20 }; /* in all of its files */

typedef struct project_query {
    const project_node *name;
    const project_node *place; /* of the SQL, or of the name of its file */
    const char *sql;
    export_chart chart;
    int decimals;
} project_query;

typedef struct project_queries {
    project_query *items;
    int count;
} project_queries;

/* A report, or a folder to publish. */
typedef struct project_output {
    const project_node *name;
    const char *path;
    bool is_folder;
    const project_node *entry; /* whose members may be options of `export`; or NULL */
    const char *format;        /* of a folder */
    project_queries queries;   /* of a report: several only in a workbook */
    const project_node *names; /* of a folder's tables and views; NULL for the project's tables */
} project_output;

/* The caller sets the first three, and zeroes the rest. */
typedef struct project_file {
    const char *path;
    const char *out;    /* the folder for outputs; NULL for the file's own */
    const char *mirror; /* NULL for the one that the file names */

    const char *folder;
    const project_node *parameters; /* a map, or NULL */
    project_table *tables;
    int table_count;
    project_queries views, checks;
    project_output *outputs;
    int output_count;
    size_t sql_bytes;
    odp_arena arena; /* holds all of it */
} project_file;

/* `system`, unless NULL, takes the place of the one that the file names for all tables. */
odp_status project_read(project_file *project, const char *system, odp_error *err);
/* Checks the way to an output once more, since a link may have appeared while a schedule ran. */
odp_status project_output_check_path(const project_file *project, const project_output *output, odp_error *err);

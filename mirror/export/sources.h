/* sources.h - the tables and views of a mirror, and which of them a statement reads, also through other views. */
#pragma once

#include "core/db.h"

typedef enum export_source_kind {
    EXPORT_MIRRORED_TABLE,
    EXPORT_OWN_TABLE,
    EXPORT_VIEW,
    EXPORT_STORED_QUERY, /* an odp_query */
} export_source_kind;

typedef struct export_source {
    const char *name;
    export_source_kind kind;
    const char *sql; /* a view's CREATE VIEW, or a stored query's SELECT */
    bool is_read;
} export_source;

/* All that a mirror has, its mirrored tables first. Starts zeroed. */
typedef struct export_sources {
    export_source *items;
    int count;
    bool converts; /* a marked statement calls odp_convert, which reads the tables of rates */
    size_t capacity;
    odp_arena arena;
} export_sources;

/* Free the list also after a failure. */
odp_status export_sources_list(sqlite3 *db, export_sources *sources, odp_error *err);
/* Keeps a copy, unless the name is listed. */
odp_status export_sources_add(export_sources *sources, export_source source, odp_error *err);
void export_sources_free(export_sources *sources);
/* In any letter case, or NULL. */
export_source *export_sources_find(const export_sources *sources, const char *name);
/* Sets `is_read` for what the statement reads. It goes by the text, so a common table expression that hides a table
 * counts as that table. */
void export_sources_mark(export_sources *sources, const char *sql);
void export_sources_unmark(export_sources *sources);

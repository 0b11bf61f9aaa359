/* table.h - the life cycle of a live table. Only creating one asks SAP; its columns are then kept in NAME_layout. */
#pragma once

#include "odata/metadata/source.h"
#include "sql/live/arguments.h"
#include "sql/live/connection.h"

/* SQLite's column numbers. It may count the identity as used, which past the 63rd column would stand for all there. */
enum { ODP_LIVE_IDENTITY, ODP_LIVE_FIRST_FIELD };

typedef struct odp_live_table {
    sqlite3_vtab base;
    sqlite3 *db;
    odp_connection *connection;
    const char *database;
    const char *name;
    odp_live_arguments arguments;
    odp_schema schema;                   /* the columns, less the hidden identity */
    odp_source *source;                  /* NULL until it is first read */
    odp_error damage;                    /* why the stored table cannot be read, unless its status is ODP_OK */
    bool takes_select;                   /* false where $select would regroup the rows, or SAP has rejected it */
    struct odp_live_cursor *just_opened; /* until the next scan starts or a cursor closes */
    odp_arena arena;
} odp_live_table;

/* Checks that the table may send requests, and finds its source. */
odp_status odp_live_table_reach(odp_live_table *table, odp_client **client, odp_error *err);

/* Methods of the module, whose client data is the odp_connection. */
int odp_live_create(sqlite3 *db, void *connection, int count, const char *const *texts, sqlite3_vtab **out,
                    char **message);
int odp_live_connect(sqlite3 *db, void *connection, int count, const char *const *texts, sqlite3_vtab **out,
                     char **message);
int odp_live_disconnect(sqlite3_vtab *base);
int odp_live_destroy(sqlite3_vtab *base);
int odp_live_rename(sqlite3_vtab *base, const char *name);
int odp_live_is_shadow_name(const char *suffix);

#include "sql/live/connection.h"

#include <string.h>

#include "core/db.h"
#include "core/memory.h"
#include "core/os/clock.h"

enum { INTERRUPT_CHECK_MS = 20, TEMP_DATABASE = 1 };

typedef struct permit {
    struct permit *next;
    const char *database;
    const char *file;
    const char *system; /* NULL for all */
    const char *source;
} permit;

struct odp_connection {
    sqlite3 *db;
    int holders;
    int64_t checked_ms;
    odp_systems *systems;
    permit *permits;
    odp_arena arena;
};

odp_connection *odp_connection_new(sqlite3 *db)
{
    odp_connection *connection = odp_alloc(sizeof *connection);
    if (!connection) return NULL;
    *connection = (odp_connection){.db = db, .holders = 1, .systems = odp_systems_new()};
    if (connection->systems) return connection;
    odp_free(connection);
    return NULL;
}

odp_connection *odp_connection_hold(odp_connection *connection)
{
    connection->holders++;
    return connection;
}

void odp_connection_release(void *connection)
{
    odp_connection *released = connection;
    if (--released->holders > 0) return;
    odp_systems_free(released->systems);
    odp_arena_free(&released->arena);
    odp_free(released);
}

/* SQLite 3.40 has no sqlite3_is_interrupted, but its parser stops at a blank while an interrupt is pending. As nothing
 * runs, a host's trace and authorizer see nothing. */
bool odp_connection_is_interrupted(const odp_connection *connection)
{
    sqlite3_stmt *none;
    return sqlite3_prepare_v2(connection->db, " ", -1, &none, NULL) == SQLITE_INTERRUPT;
}

static bool must_stop(void *context)
{
    odp_connection *connection = context;
    int64_t now_ms = odp_clock_steady_ms();
    if (now_ms - connection->checked_ms < INTERRUPT_CHECK_MS) return false;
    connection->checked_ms = now_ms;
    return odp_connection_is_interrupted(connection);
}

odp_systems *odp_connection_systems(const odp_connection *connection)
{
    return connection->systems;
}

odp_status odp_connection_client(odp_connection *connection, const char *system, odp_client **client, odp_error *err)
{
    return odp_systems_client(connection->systems, system, (odp_cancel){must_stop, connection}, client, err);
}

static const char *file_of(const odp_connection *connection, const char *database)
{
    const char *file = sqlite3_db_filename(connection->db, database);
    return file ? file : "";
}

bool odp_connection_allows(const odp_connection *connection, const char *database, const char *system,
                           const char *source)
{
    for (const permit *at = connection->permits; at; at = at->next) {
        if (sqlite3_stricmp(at->database, database) != 0 || strcmp(at->file, file_of(connection, database)) != 0)
            continue;
        if (!at->system || (system && strcmp(at->system, system) == 0 && strcmp(at->source, source) == 0)) return true;
    }
    return false;
}

odp_status odp_connection_allow(odp_connection *connection, const char *database, const char *system,
                                const char *source, odp_error *err)
{
    if (odp_connection_allows(connection, database, system, source)) return ODP_OK;
    odp_arena *arena = &connection->arena;
    arena->failed = false;
    permit granted = {connection->permits, odp_arena_text(arena, database),
                      odp_arena_text(arena, file_of(connection, database)), odp_arena_text(arena, system),
                      odp_arena_text(arena, source)};
    permit *kept = odp_arena_alloc(arena, sizeof *kept);
    if (!kept || arena->failed) return odp_fail_memory(err);
    *kept = granted;
    connection->permits = kept;
    return ODP_OK;
}

odp_status odp_connection_find_caller(const odp_connection *connection, const char *function, const char **database,
                                      odp_error *err)
{
    char pattern[64];
    sqlite3_snprintf(sizeof pattern, pattern, "%%VIRTUAL%%%s%%", function);
    for (int i = 0; (*database = sqlite3_db_name(connection->db, i)); i++) {
        if (i == TEMP_DATABASE || odp_connection_allows(connection, *database, NULL, NULL)) continue;
        sqlite3_stmt *select;
        ODP_TRY(odp_db_prepare(connection->db, &select, err, "SELECT sql FROM \"%w\".sqlite_master WHERE sql NOTNULL",
                               *database));
        odp_status rc;
        bool has_row;
        while ((rc = odp_db_step(select, &has_row, err)) == ODP_OK && has_row) {
            const char *sql = (const char *)sqlite3_column_text(select, 0);
            if (!sql) rc = odp_fail_memory(err);
            if (!sql || sqlite3_strlike(pattern, sql, 0) == 0) break;
        }
        sqlite3_finalize(select);
        if (rc != ODP_OK || has_row) return rc;
    }
    return ODP_OK;
}

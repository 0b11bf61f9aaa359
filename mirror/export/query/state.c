/* An earlier state is a twin of each table and view, in another database. A view in the file reads the file's tables,
 * whatever hides them, and its twin reads the twins. */
#include "export/query/state.h"

#include "core/os/file.h"
#include "core/sql_token.h"
#include "sql.h"
#include "sql/functions/functions.h"
#include "store/history/sync_ref.h"
#include "store/sharing.h"
#include "store/shown_exchange.h"
#include "store/tables/table.h"

typedef struct twins {
    sqlite3 *db;
    odp_moment moment;
    const char *database;
    int64_t sync;
    odp_buf sql;
} twins;

/* Puts the SQL into the buffer. Beside the present, it gets the past's rates, and `main.` no longer means today. */
static const char *redirect(twins *self, const char *sql)
{
    self->sql.size = 0;
    for (odp_token token = odp_token_read(sql); self->moment == ODP_MOMENT_PAST && token.kind != ODP_TOKEN_END;
         token = odp_token_read(token.end)) {
        odp_token next = odp_token_read(token.end);
        odp_token name = token;
        if (token.kind == ODP_TOKEN_QUOTED) name = (odp_token){ODP_TOKEN_WORD, token.start + 1, token.end - 1};
        bool is_call = odp_token_is(name, "odp_amount odp_convert") && odp_token_is(next, "(");
        if (!is_call && !(odp_token_is(name, "main") && odp_token_is(next, "."))) continue;
        odp_buf_add(&self->sql, sql, (size_t)((is_call ? name.end : name.start) - sql));
        odp_buf_puts(&self->sql, is_call ? ODP_PAST_SUFFIX : self->database);
        sql = name.end;
    }
    odp_buf_puts(&self->sql, sql);
    return odp_buf_text(&self->sql);
}

/* `start` is how SQLite begins each stored definition of this kind. */
static odp_status copy_definition(twins *self, const char *start, const char *sql, odp_error *err)
{
    sqlite3_stmt *create;
    if (strncmp(sql, start, strlen(start)) != 0)
        return odp_fail(err, ODP_CORRUPT, "a definition in the file is damaged");
    ODP_TRY(
        odp_db_prepare(self->db, &create, err, "%s%s.%s", start, self->database, redirect(self, sql + strlen(start))));
    return odp_db_finish(create, err);
}

/* Reading it fails, with its source as the message. */
static odp_status add_refusal(const twins *self, const char *name, const char *reason, odp_error *err)
{
    return odp_db_exec(self->db, err, "CREATE VIEW %s.\"%w\" AS SELECT * FROM \"%w %w\"", self->database, name, name,
                       reason);
}

static odp_status copy_mirrored(twins *self, const char *const *table, odp_error *err)
{
    return odp_db_exec(self->db, err, "CREATE VIRTUAL TABLE %s.\"%w\" USING odp_asof('main.%q', %lld)", self->database,
                       table[0], table[0], (long long)self->sync);
}

static odp_status copy_own(twins *self, const char *const *table, odp_error *err)
{
    ODP_TRY(copy_definition(self, "CREATE TABLE ", table[1], err));
    return odp_db_exec(self->db, err, "INSERT INTO %s.\"%w\" SELECT %s FROM main.\"%w\"", self->database, table[0],
                       table[2], table[0]);
}

static odp_status copy_view(twins *self, const char *const *view, odp_error *err)
{
    return copy_definition(self, "CREATE VIEW ", view[0], err);
}

static odp_status copy_query(twins *self, const char *const *query, odp_error *err)
{
    odp_status rc = odp_db_exec(self->db, err, "CREATE VIRTUAL TABLE %s.\"%w\" USING odp_query(%Q)", self->database,
                                query[0], redirect(self, query[1]));
    return rc == ODP_ERROR ? add_refusal(self, query[0], "at that time", err) : rc;
}

static odp_status copy_each(twins *self, const char *select, int column_count,
                            odp_status (*copy)(twins *self, const char *const *row, odp_error *err), odp_error *err)
{
    odp_names cells = {0};
    odp_status rc = odp_names_select(self->db, &cells, err, "%s", select);
    for (int i = 0; rc == ODP_OK && i < cells.count; i += column_count) rc = copy(self, &cells.items[i], err);
    odp_names_free(&cells);
    return rc == ODP_OK ? odp_buf_check(&self->sql, err) : rc;
}

static odp_status copy_all(twins *self, odp_error *err)
{
    ODP_TRY(odp_moment_set(self->db, self->moment, self->sync, err));
    ODP_TRY(copy_each(self, "SELECT name FROM main.odp_tables ORDER BY id", 1, copy_mirrored, err));
    /* Only a temporary view can read the tables of another database. */
    if (self->moment == ODP_MOMENT_PAST) ODP_TRY(copy_each(self, odp_sql_own_tables_in_views, 3, copy_own, err));
    ODP_TRY(copy_each(self, "SELECT sql FROM main.sqlite_schema WHERE type = 'view'", 1, copy_view, err));
    /* Today's texts must not pass for those of that time. */
    ODP_TRY(add_refusal(self, "odp_raw", "for an earlier sync; export --as-of has the exact values", err));
    return copy_each(self, odp_sql_stored_queries, 2, copy_query, err);
}

static odp_status show(twins self, const char *when, odp_error *err)
{
    ODP_TRY(odp_sync_ref_resolve(self.db, "main", when, ODP_DAY_END, &self.sync, err));
    ODP_TRY(odp_sync_ref_require_kept(self.db, "main", self.sync, err));
    ODP_TRY(odp_db_exec(self.db, err, "PRAGMA query_only = OFF"));
    odp_status rc = copy_all(&self, err);
    odp_buf_free(&self.sql);
    return rc == ODP_OK ? odp_db_exec(self.db, err, "PRAGMA query_only = ON") : rc;
}

odp_status export_state_look_back(sqlite3 *db, const char *when, odp_error *err)
{
    return show((twins){.db = db, .moment = ODP_MOMENT_SHOWN, .database = "temp"}, when, err);
}

odp_status export_state_add_past(sqlite3 *db, const char *when, odp_error *err)
{
    int code = odp_money_functions_register(db, true);
    if (code != SQLITE_OK) return odp_db_fail(db, code, err);
    /* A plain :memory: would be read only if the mirror is. */
    ODP_TRY(odp_db_exec(db, err, "ATTACH 'file:past?mode=memory' AS " EXPORT_PAST_DATABASE));
    return show((twins){.db = db, .moment = ODP_MOMENT_PAST, .database = EXPORT_PAST_DATABASE}, when, err);
}

static odp_status attach_as(sqlite3 *db, const char *name, const char *path, const char *mode, odp_error *err)
{
    odp_buf uri = {0};
    odp_mirror_name_uri(path, mode, &uri);
    odp_status rc = odp_buf_check(&uri, err);
    if (rc == ODP_OK) rc = odp_db_exec(db, err, "ATTACH %Q AS \"%w\"", odp_buf_text(&uri), name);
    odp_buf_free(&uri);
    if (rc == ODP_OK || (sqlite3_errcode(db) != SQLITE_CANTOPEN && sqlite3_errcode(db) != SQLITE_IOERR)) return rc;
    return odp_fail_hint(err, ODP_ERROR, "check that it is a file, and that you may read it", "it cannot be opened");
}

static odp_status attach(sqlite3 *db, const char *name, const char *path, odp_error *err)
{
    int64_t number;
    odp_status rc = attach_as(db, name, path, "mode=ro", err);
    if (rc != ODP_OK && sqlite3_errcode(db) == SQLITE_NOTADB)
        return odp_fail_hint(err, ODP_USAGE, "give a mirror or another SQLite file", "this is not a SQLite file");
    if (rc != ODP_OK) {
        ODP_TRY(odp_sharing_allow_immutable(&(odp_mirror){.db = db, .path = path, .file = path}, err));
        ODP_TRY(attach_as(db, name, path, "immutable=1", err));
    }
    /* The first read also settles which state of the file the connection sees. */
    ODP_TRY(odp_db_int(db, &number, err, "SELECT count(*) FROM \"%w\".sqlite_schema", name));
    rc = odp_format_read(db, name, &number, err);
    return rc == ODP_ERROR && err->remedy == ODP_REMEDY_NAME_A_MIRROR ? ODP_OK : rc;
}

odp_status export_state_attach(sqlite3 *db, const char *name, const char *path, odp_error *err)
{
    bool is_taken = odp_is_one_of(name, "temp " EXPORT_PAST_DATABASE);
    for (int i = 0; sqlite3_db_name(db, i); i++) is_taken |= sqlite3_stricmp(sqlite3_db_name(db, i), name) == 0;
    if (is_taken) return odp_fail_hint(err, ODP_USAGE, "attach the file under another", "the name %s is taken", name);
    if (odp_file_size(path) < 0) return odp_fail_hint(err, ODP_ERROR, "check the path", "there is no file %s", path);
    return attach(db, name, path, err) == ODP_OK ? ODP_OK : odp_context(err, "%s", path);
}

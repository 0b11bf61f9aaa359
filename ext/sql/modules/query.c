/* query.c - module odp_query: a SELECT as a table, sped up each time that it is read. */
#include "query/query.h"

#include "core/db.h"
#include "core/schema.h"
#include "sql/arguments.h"
#include "sql/errors.h"
#include "sql/modules/modules.h"

/* One run of the statement. A second scan only steps it again, over the same summaries. */
typedef struct run {
    odp_query *query;
    sqlite3_stmt *given; /* as the user wrote it */
    sqlite3_stmt *rows;
} run;

typedef struct table {
    sqlite3_vtab base;
    sqlite3 *db;
    const char *database; /* NULL for temp, whose statements are the user's own */
    const char *name, *sql;
    const char *declaration; /* NULL if the statement failed when the table was connected */
    int open_cursors;
    bool is_stepping;
    run spare; /* SQLite opens a new cursor for each run of a correlated subquery */
    odp_arena arena;
} table;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    run run;
    bool has_row;
    int64_t row;
} cursor;

static void end_run(run *own)
{
    odp_query_close(own->query);
    sqlite3_finalize(own->given);
    *own = (run){0};
}

static odp_status prepare(const table *self, sqlite3_stmt **statement, odp_error *err)
{
    char *qualified = NULL;
    if (self->database && odp_query_vet(self->db, self->database, self->sql, &qualified, err) != ODP_OK) {
        if (err->status != ODP_DECISION) return err->status;
        odp_hint(err, "create it in temp instead");
        return odp_context(err, "this odp_query cannot be kept in a file");
    }
    odp_status rc = odp_query_prepare(self->db, qualified ? qualified : self->sql, statement, err);
    sqlite3_free(qualified);
    return rc;
}

/* A name that an earlier column has gets :1, :2 and so on, as in a view. */
static odp_status describe(sqlite3_stmt *statement, odp_buf *sql, odp_error *err)
{
    odp_schema names = {0};
    odp_status rc = ODP_OK;
    odp_buf_puts(sql, "CREATE TABLE x (");
    for (int i = 0; rc == ODP_OK && i < sqlite3_column_count(statement); i++) {
        const char *given = sqlite3_column_name(statement, i), *name = given;
        const char *type = sqlite3_column_decltype(statement, i);
        for (int number = 1; name && odp_schema_find(&names, name) >= 0; number++)
            name = odp_arena_format(&names.arena, "%s:%d", given, number);
        rc = name ? odp_schema_add(&names, &(odp_field){.name = name}, err) : odp_fail_memory(err);
        if (rc == ODP_OK) odp_buf_sql(sql, type ? "%s\"%w\" \"%w\"" : "%s\"%w\"", i ? ", " : "", name, type);
    }
    odp_buf_byte(sql, ')');
    odp_schema_free(&names);
    return rc == ODP_OK ? odp_buf_check(sql, err) : rc;
}

static odp_status set_up(table *self, int argc, const char *const *argv, bool is_new, odp_error *err)
{
    if (argc != 4 || *argv[3] != '\'')
        return odp_fail_hint(err, ODP_ERROR, "write odp_query('SELECT ...'), with each ' inside it doubled",
                             "odp_query takes one statement in quotes");
    self->database = sqlite3_stricmp(argv[1], "temp") == 0 ? NULL : odp_arena_text(&self->arena, argv[1]);
    self->name = odp_arena_text(&self->arena, argv[2]);
    self->sql = odp_argument_unquote(argv[3], &self->arena);
    if (self->arena.failed) return odp_fail_memory(err);
    sqlite3_stmt *statement = NULL;
    odp_buf sql = {0};
    odp_status rc = prepare(self, &statement, err);
    if (rc == ODP_OK) rc = describe(statement, &sql, err);
    if (rc == ODP_OK && !(self->declaration = odp_arena_text(&self->arena, odp_buf_text(&sql))))
        rc = odp_fail_memory(err);
    sqlite3_finalize(statement);
    odp_buf_free(&sql);
    /* One whose tables are gone must still connect, or it could not be dropped. It fails when it is read. */
    if (rc != ODP_OK && (is_new || (rc != ODP_ERROR && rc != ODP_DECISION))) return rc;
    int code = sqlite3_declare_vtab(self->db, self->declaration ? self->declaration : "CREATE TABLE x (broken)");
    if (self->database) sqlite3_vtab_config(self->db, SQLITE_VTAB_INNOCUOUS);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(self->db, code, err);
}

static int disconnect(sqlite3_vtab *base)
{
    odp_arena_free(&((table *)base)->arena);
    odp_free(base);
    return SQLITE_OK;
}

static int open_table(sqlite3 *db, int argc, const char *const *argv, bool is_new, sqlite3_vtab **out, char **message)
{
    odp_error err;
    table *self = odp_alloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    self->db = db;
    if (set_up(self, argc, argv, is_new, &err) == ODP_OK) {
        *out = &self->base;
        return SQLITE_OK;
    }
    disconnect(&self->base);
    return odp_error_to_sqlite(&err, message);
}

static int create(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)unused;
    return open_table(db, argc, argv, true, out, message);
}

static int connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)unused;
    return open_table(db, argc, argv, false, out, message);
}

/* It has no index, so the high cost makes it the outer loop of a join. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    (void)base;
    info->estimatedCost = 1e9;
    info->estimatedRows = 10000;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    if (!(*out = odp_alloc(sizeof(cursor)))) return SQLITE_NOMEM;
    ((table *)base)->open_cursors++;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    table *self = (table *)base->pVtab;
    end_run(&self->spare);
    self->spare = ((cursor *)base)->run;
    if (--self->open_cursors == 0) end_run(&self->spare);
    odp_free(base);
    return SQLITE_OK;
}

static odp_status start_run(table *self, run *own, odp_error *err)
{
    odp_buf now = {0};
    end_run(own);
    ODP_TRY(prepare(self, &own->given, err));
    odp_status rc = describe(own->given, &now, err);
    if (rc == ODP_OK && (!self->declaration || strcmp(odp_buf_text(&now), self->declaration) != 0))
        rc = odp_fail_hint(err, ODP_ERROR, "open the file again, or drop this table and create it again",
                           "the columns of %s have changed", self->name);
    odp_buf_free(&now);
    if (rc == ODP_OK) rc = odp_query_open(self->db, sqlite3_sql(own->given), &(odp_query_options){0}, &own->query, err);
    if (rc == ODP_OK) own->rows = odp_query_statement(own->query) ? odp_query_statement(own->query) : own->given;
    return rc;
}

static int advance(sqlite3_vtab_cursor *base)
{
    cursor *own = (cursor *)base;
    table *self = (table *)base->pVtab;
    odp_error err;
    if (self->is_stepping) {
        odp_error_set(&err, ODP_ERROR, "%s is defined in terms of itself", self->name);
        return odp_error_to_sqlite(&err, &self->base.zErrMsg);
    }
    self->is_stepping = true;
    odp_status rc = own->run.rows ? ODP_OK : start_run(self, &own->run, &err);
    int code = rc == ODP_OK ? sqlite3_step(own->run.rows) : SQLITE_OK;
    self->is_stepping = false;
    own->has_row = code == SQLITE_ROW;
    own->row++;
    if (rc != ODP_OK) return odp_error_to_sqlite(&err, &self->base.zErrMsg);
    if (code == SQLITE_ROW || code == SQLITE_DONE) return SQLITE_OK;
    sqlite3_free(self->base.zErrMsg);
    self->base.zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(self->db));
    return code;
}

static int filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int count, sqlite3_value **arguments)
{
    cursor *own = (cursor *)base;
    table *self = (table *)base->pVtab;
    (void)flags, (void)plan, (void)count, (void)arguments;
    if (!own->run.given) {
        own->run = self->spare;
        self->spare = (run){0};
    }
    sqlite3_reset(own->run.rows);
    own->row = 0;
    return advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->has_row;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    sqlite3_result_value(context, sqlite3_column_value(((cursor *)base)->run.rows, index));
    return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((cursor *)base)->row;
    return SQLITE_OK;
}

const sqlite3_module odp_query_module = {.xCreate = create,
                                         .xConnect = connect,
                                         .xDisconnect = disconnect,
                                         .xDestroy = disconnect,
                                         .xBestIndex = best_index,
                                         .xOpen = open_cursor,
                                         .xClose = close_cursor,
                                         .xFilter = filter,
                                         .xNext = advance,
                                         .xEof = is_at_end,
                                         .xColumn = column,
                                         .xRowid = rowid};

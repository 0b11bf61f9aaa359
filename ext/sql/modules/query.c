/* query.c - module odp_query: a SELECT as a table, sped up each time that it is read. */
#include "query/query.h"

#include "core/db.h"
#include "core/schema.h"
#include "query/text/catalog.h"
#include "sql/arguments.h"
#include "sql/errors.h"
#include "sql/modules/kept_rows.h"
#include "sql/modules/modules.h"
#include "sql/modules/statement_text.h"

/* One run of the statement. Its first scan streams, and a second one keeps the rows if they fit. */
typedef struct run {
    odp_query *query;
    sqlite3_stmt *given; /* as the user wrote it */
    sqlite3_stmt *rows;
    unsigned findings; /* about the statements that read the table */
    int scan_count;
    odp_kept_rows kept;
    bool is_kept;
} run;

typedef struct cursor {
    sqlite3_vtab_cursor base;
    run *run;
    bool has_row;
    int64_t row;
    const uint32_t *next_match; /* unless NULL, the kept rows are those of this chain */
} cursor;

typedef struct table {
    sqlite3_vtab base;
    sqlite3 *db;
    const char *database; /* NULL for temp, whose statements are the user's own */
    const char *name, *sql;
    const char *columns; /* their names and declared types; NULL if the statement failed when the table was connected */
    bool is_stepping;
    /* For each run of a correlated subquery SQLite opens a new cursor and then closes the last, whose run it takes
     * over. */
    cursor *unused;
    odp_arena arena;
} table;

static void end_run(run *own)
{
    if (!own) return;
    odp_kept_rows_free(&own->kept);
    odp_query_close(own->query);
    sqlite3_finalize(own->given);
    odp_free(own);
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
static odp_status declare(sqlite3_stmt *statement, const char **types, const char **collations, odp_buf *sql,
                          odp_error *err)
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
        if (!type && types) type = types[i];
        if (rc == ODP_OK) odp_buf_sql(sql, type ? "%s\"%w\" \"%w\"" : "%s\"%w\"", i ? ", " : "", name, type);
        if (collations && collations[i]) odp_buf_sql(sql, " COLLATE \"%w\"", collations[i]);
    }
    odp_buf_byte(sql, ')');
    odp_schema_free(&names);
    return rc == ODP_OK ? odp_buf_check(sql, err) : rc;
}

/* The columns compare as those of a view would. */
static odp_status describe(table *self, sqlite3_stmt *statement, odp_buf *sql, odp_error *err)
{
    int count = sqlite3_column_count(statement);
    const char **types = odp_arena_alloc(&self->arena, 2 * (size_t)count * sizeof *types);
    if (!types) return odp_fail_memory(err);
    ODP_TRY(declare(statement, NULL, NULL, sql, err));
    if (!(self->columns = odp_arena_text(&self->arena, odp_buf_text(sql)))) return odp_fail_memory(err);
    ODP_TRY(odp_query_describe(self->db, sqlite3_sql(statement), count, types, types + count, &self->arena, err));
    sql->size = 0;
    return declare(statement, types, types + count, sql, err);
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
    if (rc == ODP_OK) rc = describe(self, statement, &sql, err);
    sqlite3_finalize(statement);
    /* One whose tables are gone must still connect, or it could not be dropped. It fails when it is read. */
    if (rc == ODP_OK || (!is_new && (rc == ODP_ERROR || rc == ODP_DECISION))) {
        int code = sqlite3_declare_vtab(self->db, rc == ODP_OK ? odp_buf_text(&sql) : "CREATE TABLE x (broken)");
        rc = code == SQLITE_OK ? ODP_OK : odp_db_fail(self->db, code, err);
    }
    if (self->database) sqlite3_vtab_config(self->db, SQLITE_VTAB_INNOCUOUS);
    odp_buf_free(&sql);
    return rc;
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

/* Takes one equality of a join, whose column plus 1 becomes the plan's number. SQLite still checks each row. */
static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    (void)base;
    for (int i = 0; !info->idxNum && i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *test = &info->aConstraint[i];
        sqlite3_value *constant;
        if (!test->usable || test->op != SQLITE_INDEX_CONSTRAINT_EQ || test->iColumn < 0 ||
            sqlite3_vtab_in(info, i, -1) || sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0 ||
            sqlite3_vtab_rhs_value(info, i, &constant) == SQLITE_OK)
            continue;
        info->idxNum = test->iColumn + 1;
        info->aConstraintUsage[i].argvIndex = 1;
    }
    info->estimatedCost = info->idxNum ? 100 : 1e6;
    info->estimatedRows = info->idxNum ? 10 : 10000;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    *out = (sqlite3_vtab_cursor *)(((table *)base)->unused = odp_alloc(sizeof(cursor)));
    return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    cursor *own = (cursor *)base, *heir = ((table *)base->pVtab)->unused;
    ((table *)base->pVtab)->unused = NULL;
    if (heir && heir != own)
        heir->run = own->run;
    else
        end_run(own->run);
    odp_free(own);
    return SQLITE_OK;
}

static odp_status start_run(table *self, run *own, odp_error *err)
{
    odp_buf now = {0};
    sqlite3_finalize(own->given);
    own->given = NULL;
    ODP_TRY(prepare(self, &own->given, err));
    odp_status rc = declare(own->given, NULL, NULL, &now, err);
    if (rc == ODP_OK && (!self->columns || strcmp(odp_buf_text(&now), self->columns) != 0))
        rc = odp_fail_hint(err, ODP_ERROR, "open the file again, or drop this table and create it again",
                           "the columns of %s have changed", self->name);
    odp_buf_free(&now);
    if (rc == ODP_OK) rc = odp_query_open(self->db, sqlite3_sql(own->given), &(odp_query_options){0}, &own->query, err);
    if (rc == ODP_OK) own->rows = odp_query_statement(own->query) ? odp_query_statement(own->query) : own->given;
    return rc;
}

static bool may_be_text(sqlite3_stmt *statement, int column)
{
    const char *type = sqlite3_column_decltype(statement, column);
    return !type || odp_affinity_of_type(type) < ODP_AFFINITY_NUMERIC;
}

static odp_status start_scan(table *self, cursor *own, int column, sqlite3_value *wanted, odp_error *err)
{
    if (!own->run && !(own->run = odp_alloc(sizeof *own->run))) return odp_fail_memory(err);
    run *current = own->run;
    if (!current->rows && wanted) ODP_TRY(odp_findings_read(self->db, &current->findings, err));
    if (!current->rows) ODP_TRY(start_run(self, current, err));
    if (wanted && current->findings)
        ODP_TRY(odp_findings_check(current->findings, may_be_text(current->given, column), wanted, err));
    sqlite3_reset(current->rows);
    if (current->scan_count < 2 && ++current->scan_count == 2) {
        odp_status rc = odp_kept_rows_read(&current->kept, current->rows, err);
        if (rc != ODP_OK && rc != ODP_DECISION) return rc;
        current->is_kept = rc == ODP_OK;
        if (!current->is_kept) odp_kept_rows_free(&current->kept);
        sqlite3_reset(current->rows);
    }
    uint32_t first = 0;
    own->next_match = NULL;
    if (wanted && current->is_kept)
        ODP_TRY(odp_kept_rows_find(&current->kept, self->db, column, wanted, &first, &own->next_match, err));
    own->row = first;
    own->has_row = first != 0;
    return ODP_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    cursor *own = (cursor *)base;
    table *self = (table *)base->pVtab;
    own->row = own->next_match ? own->next_match[own->row] : own->row + 1;
    if (own->run->is_kept) {
        own->has_row = own->row && own->row <= own->run->kept.rows.count;
        return SQLITE_OK;
    }
    self->is_stepping = true;
    int code = sqlite3_step(own->run->rows);
    self->is_stepping = false;
    own->has_row = code == SQLITE_ROW;
    if (code == SQLITE_ROW || code == SQLITE_DONE) return SQLITE_OK;
    sqlite3_free(self->base.zErrMsg);
    self->base.zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(self->db));
    return code;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count, sqlite3_value **arguments)
{
    cursor *own = (cursor *)base;
    table *self = (table *)base->pVtab;
    odp_error err;
    (void)plan;
    self->unused = NULL;
    if (self->is_stepping) {
        odp_error_set(&err, ODP_ERROR, "%s is defined in terms of itself", self->name);
        return odp_error_to_sqlite(&err, &self->base.zErrMsg);
    }
    self->is_stepping = true;
    odp_status rc = start_scan(self, own, number - 1, count ? arguments[0] : NULL, &err);
    self->is_stepping = false;
    if (rc != ODP_OK) return odp_error_to_sqlite(&err, &self->base.zErrMsg);
    return own->next_match ? SQLITE_OK : advance(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->has_row;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const cursor *own = (cursor *)base;
    if (own->run->is_kept)
        odp_value_result(odp_rows_cell(&own->run->kept.rows, index, (uint32_t)own->row), context);
    else
        sqlite3_result_value(context, sqlite3_column_value(own->run->rows, index));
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

/* changes.c - the table-valued function odp_changes(TABLE [, SINCE]). */
#include "store/history/changes.h"
#include "sql/arguments.h"
#include "sql/errors.h"
#include "sql/modules/modules.h"
#include "sql/modules/statement_text.h"
#include "store/history/sync_ref.h"

enum { KEY_COLUMN = 3, ARGUMENT_COUNT = 2 };
enum { HAS_TABLE = 1, HAS_SINCE = 2, HAS_KEY = 4 }; /* bits of idxNum */

/* SQLite builds no index on a virtual table, so for a join on `key` the lines are copied to a table that has one. */
typedef struct indexed_copy {
    struct indexed_copy *other;
    char *arguments;
    sqlite3 *scratch;
} indexed_copy;

typedef struct changes_vtab {
    sqlite3_vtab base;
    sqlite3 *db;
    int open_cursors;
    indexed_copy *copies; /* they last for the statement */
    bool has_findings;    /* and so do these, of findings.h */
    unsigned findings;
} changes_vtab;

typedef struct changes_cursor {
    sqlite3_vtab_cursor base;
    odp_arguments arguments;
    sqlite3_stmt *hold;
    odp_table *table;
    odp_stream *lines;
    odp_row line;
    sqlite3_int64 number;
    sqlite3_stmt *lookup; /* unless NULL, the lines come from a copy */
    bool has_found;
} changes_cursor;

static int connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)unused, (void)argc, (void)argv, (void)message;
    int code = sqlite3_declare_vtab(
        db, "CREATE TABLE x (sync BIGINT, time TEXT, operation TEXT, key TEXT, field TEXT, old, new, "
            "table_name HIDDEN, since HIDDEN)");
    if (code != SQLITE_OK) return code;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    changes_vtab *vtab = odp_alloc(sizeof *vtab);
    if (!vtab) return SQLITE_NOMEM;
    vtab->db = db;
    *out = &vtab->base;
    return SQLITE_OK;
}

static int disconnect(sqlite3_vtab *vtab)
{
    odp_free(vtab);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    (void)vtab;
    int code = odp_arguments_take(info, ODP_CHANGES_COLUMNS, ARGUMENT_COUNT, 1);
    if (!(info->idxNum & HAS_TABLE) || info->idxNum >= ODP_READ_BUT_NOT_GIVEN) return code;
    for (int i = 0; code == SQLITE_OK && i < info->nConstraint && !(info->idxNum & HAS_KEY); i++) {
        const struct sqlite3_index_constraint *term = &info->aConstraint[i];
        if (!term->usable || term->op != SQLITE_INDEX_CONSTRAINT_EQ || term->iColumn != KEY_COLUMN ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0)
            continue;
        info->aConstraintUsage[i].argvIndex = info->idxNum & HAS_SINCE ? 3 : 2;
        info->idxNum |= HAS_KEY;
        info->estimatedCost = 100;
        info->estimatedRows = 10;
    }
    return code;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out)
{
    *out = odp_alloc(sizeof(changes_cursor));
    ((changes_vtab *)vtab)->open_cursors += *out != NULL;
    return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static void reset(changes_cursor *cursor)
{
    odp_arguments_free(&cursor->arguments);
    odp_stream_close(cursor->lines);
    odp_table_free(cursor->table);
    sqlite3_finalize(cursor->hold);
    sqlite3_finalize(cursor->lookup);
    *cursor = (changes_cursor){.base = cursor->base};
}

static void drop_newest_copy(changes_vtab *vtab)
{
    indexed_copy *copy = vtab->copies;
    vtab->copies = copy->other;
    sqlite3_close(copy->scratch);
    odp_free(copy->arguments);
    odp_free(copy);
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    changes_vtab *vtab = (changes_vtab *)cursor->pVtab;
    reset((changes_cursor *)cursor);
    odp_free(cursor);
    if (--vtab->open_cursors == 0) vtab->has_findings = false;
    while (!vtab->open_cursors && vtab->copies) drop_newest_copy(vtab);
    return SQLITE_OK;
}

static odp_status start(changes_cursor *cursor, odp_error *err)
{
    sqlite3 *db = ((changes_vtab *)cursor->base.pVtab)->db;
    const char *name = cursor->arguments.texts[0];
    const char *when = cursor->arguments.texts[1];
    odp_span span = {.since = -1, .until = INT64_MAX};
    if (!name) return odp_fail(err, ODP_USAGE, "odp_changes needs a table, as in odp_changes('orders')");
    ODP_TRY(odp_find_mirrored(db, name, &cursor->table, err));
    ODP_TRY(odp_hold_mirror(db, cursor->table->database, &cursor->hold, err));
    if (when) ODP_TRY(odp_sync_ref_resolve(db, cursor->table->database, when, ODP_DAY_START, &span.since, err));
    ODP_TRY(odp_changes_open(cursor->table, &span, NULL, &cursor->lines, err));
    return odp_stream_step(cursor->lines, &cursor->line, err);
}

/* Takes the lines from a cursor that has just been started. */
static odp_status fill_copy(changes_cursor *cursor, indexed_copy *copy, odp_error *err)
{
    sqlite3_stmt *insert;
    ODP_TRY(odp_db_open_scratch(&copy->scratch, err));
    ODP_TRY(odp_db_exec(copy->scratch, err, "BEGIN; CREATE TABLE lines (sync, time, operation, key, field, old, new)"));
    odp_status rc = odp_db_prepare(copy->scratch, &insert, err, "INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?, ?)");
    while (rc == ODP_OK && cursor->line.batch) {
        for (int i = 0; i < ODP_CHANGES_COLUMNS; i++) odp_value_bind(odp_row_cell(cursor->line, i), insert, i + 1);
        rc = odp_db_run(insert, err);
        if (rc == ODP_OK) rc = odp_stream_step(cursor->lines, &cursor->line, err);
    }
    sqlite3_finalize(insert);
    return rc == ODP_OK ? odp_db_exec(copy->scratch, err, "CREATE INDEX by_key ON lines (key); COMMIT") : rc;
}

static odp_status find_copy(changes_cursor *cursor, indexed_copy **found, odp_error *err)
{
    changes_vtab *vtab = (changes_vtab *)cursor->base.pVtab;
    char *arguments = sqlite3_mprintf("%Q %Q", cursor->arguments.texts[0], cursor->arguments.texts[1]);
    if (!arguments) return odp_fail_memory(err);
    for (*found = vtab->copies; *found && strcmp((*found)->arguments, arguments) != 0;) *found = (*found)->other;
    indexed_copy *added = *found ? NULL : odp_alloc(sizeof *added);
    if (!added) {
        odp_free(arguments);
        return *found ? ODP_OK : odp_fail_memory(err);
    }
    *added = (indexed_copy){.other = vtab->copies, .arguments = arguments};
    *found = vtab->copies = added;
    odp_status rc = start(cursor, err);
    if (rc == ODP_OK) rc = fill_copy(cursor, added, err);
    if (rc != ODP_OK) drop_newest_copy(vtab);
    return rc;
}

static odp_status check_key(changes_cursor *cursor, sqlite3_value *key, odp_error *err)
{
    changes_vtab *vtab = (changes_vtab *)cursor->base.pVtab;
    if (!vtab->has_findings) ODP_TRY(odp_findings_read(vtab->db, &vtab->findings, err));
    vtab->has_findings = true;
    return odp_findings_check(vtab->findings, true, key, err);
}

static odp_status look_up(changes_cursor *cursor, sqlite3_value *key, odp_error *err)
{
    indexed_copy *copy;
    ODP_TRY(check_key(cursor, key, err));
    ODP_TRY(find_copy(cursor, &copy, err));
    ODP_TRY(odp_db_prepare(copy->scratch, &cursor->lookup, err, "SELECT *, rowid - 1 FROM lines WHERE key = ?"));
    if (sqlite3_bind_value(cursor->lookup, 1, key) != SQLITE_OK) return odp_fail_memory(err);
    return odp_db_step(cursor->lookup, &cursor->has_found, err);
}

static int filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int argc, sqlite3_value **argv)
{
    changes_cursor *cursor = (changes_cursor *)base;
    odp_error err;
    (void)plan;
    reset(cursor);
    odp_status rc =
        odp_arguments_check(flags, (const char *[]){"table_name", "since"}, "odp_changes('orders', 12)", &err);
    if (rc == ODP_OK) rc = odp_arguments_keep(&cursor->arguments, ARGUMENT_COUNT, flags, argv, &err);
    if (rc == ODP_OK) rc = flags & HAS_KEY ? look_up(cursor, argv[argc - 1], &err) : start(cursor, &err);
    return rc == ODP_OK ? SQLITE_OK : odp_error_to_sqlite(&err, &base->pVtab->zErrMsg);
}

static int next(sqlite3_vtab_cursor *base)
{
    changes_cursor *cursor = (changes_cursor *)base;
    odp_error err;
    cursor->number++;
    odp_status rc = cursor->lookup ? odp_db_step(cursor->lookup, &cursor->has_found, &err)
                                   : odp_stream_step(cursor->lines, &cursor->line, &err);
    return rc == ODP_OK ? SQLITE_OK : odp_error_to_sqlite(&err, &base->pVtab->zErrMsg);
}

static int eof(sqlite3_vtab_cursor *base)
{
    const changes_cursor *cursor = (changes_cursor *)base;
    return cursor->lookup ? !cursor->has_found : !cursor->line.batch;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const changes_cursor *cursor = (changes_cursor *)base;
    if (index >= ODP_CHANGES_COLUMNS)
        odp_arguments_result(&cursor->arguments, index - ODP_CHANGES_COLUMNS, context);
    else if (cursor->lookup)
        sqlite3_result_value(context, sqlite3_column_value(cursor->lookup, index));
    else
        odp_value_result(odp_row_cell(cursor->line, index), context);
    return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    const changes_cursor *cursor = (changes_cursor *)base;
    int64_t number = cursor->lookup ? sqlite3_column_int64(cursor->lookup, ODP_CHANGES_COLUMNS) : cursor->number;
    *out = odp_arguments_rowid(&cursor->arguments, number);
    return SQLITE_OK;
}

const sqlite3_module odp_changes_module = {.xConnect = connect,
                                           .xBestIndex = best_index,
                                           .xDisconnect = disconnect,
                                           .xOpen = open_cursor,
                                           .xClose = close_cursor,
                                           .xFilter = filter,
                                           .xNext = next,
                                           .xEof = eof,
                                           .xColumn = column,
                                           .xRowid = rowid};

#include "sql/modules/block_table.h"

#include "query/handles.h"
#include "sql/errors.h"
#include "store/scan/grouping.h"

/* A column of the rows in hand. SQLite calls three times for each cell, so those calls follow few pointers. */
typedef struct view {
    const odp_value *values;
    const uint16_t *codes; /* by row of the block; NULL if `values` has one for each row in hand */
    uint64_t turn;         /* out of date unless this is the cursor's */
} view;

typedef struct odp_vtab_cursor {
    sqlite3_vtab_cursor base;
    size_t at, count;       /* of the rows in hand: those found in a block, or a grouping's window */
    uint64_t turn;          /* counts the changes of those rows */
    odp_grouping *grouping; /* unless NULL, the rows come from here */
    odp_cursor rows;
    view views[];
} scan_cursor;

static int report(sqlite3_vtab *vtab, odp_error *err)
{
    odp_context(err, "%s", ((odp_vtab *)vtab)->table->name);
    return odp_error_to_sqlite(err, &vtab->zErrMsg);
}

odp_status odp_vtab_declare(odp_vtab *vtab, sqlite3 *db, odp_error *err)
{
    odp_buf sql = {0};
    vtab->host = db;
    odp_buf_puts(&sql, "CREATE TABLE x (");
    odp_schema_declare(&vtab->table->schema, &sql);
    odp_buf_byte(&sql, ')');
    int code = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(db, odp_buf_text(&sql));
    odp_buf_free(&sql);
    /* It reads nothing but the tables of its own file. */
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    return code == SQLITE_OK ? ODP_OK : odp_db_fail(db, code, err);
}

static void free_cursor(scan_cursor *cursor)
{
    if (cursor) odp_cursor_free(&cursor->rows);
    odp_free(cursor);
}

void odp_vtab_disconnect(odp_vtab *vtab)
{
    free_cursor(vtab->spare);
    odp_cache_clear(&vtab->scanned.cache);
    odp_equality_hasher_close(&vtab->scanned.hasher);
    odp_table_free(vtab->table);
}

static void give_table(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc, (void)argv;
    sqlite3_result_pointer(context, ((odp_vtab *)sqlite3_user_data(context))->table, ODP_TABLE_POINTER, NULL);
}

/* Rows that come from a grouping lie in no one block. */
static void tell_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    scan_cursor *cursor = ((odp_vtab *)sqlite3_user_data(context))->last_read;
    odp_row_listener *listener = sqlite3_value_pointer(arguments[count - 1], ODP_VTAB_ROW);
    if (listener && cursor && !cursor->grouping && cursor->at < cursor->count)
        listener->hear(listener, &cursor->rows, cursor->rows.found[cursor->at]);
}

int odp_vtab_find_function(sqlite3_vtab *vtab, int argc, const char *name,
                           void (**function)(sqlite3_context *, int, sqlite3_value **), void **data)
{
    bool is_row = argc == 2 && sqlite3_stricmp(name, ODP_VTAB_ROW) == 0;
    *function = is_row ? tell_row : give_table;
    *data = vtab;
    return is_row || (argc == 1 && sqlite3_stricmp(name, ODP_TABLE_FUNCTION) == 0);
}

int odp_vtab_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    const odp_table *table = ((odp_vtab *)vtab)->table;
    int code = odp_terms_plan(&table->schema, table->rows, info);
    return code == SQLITE_OK ? odp_terms_plan_order(&table->schema, table->rows, info) : code;
}

/* The file cannot change under an open cursor, so the first to open is the one to check. */
static odp_status wake(odp_vtab *vtab, odp_error *err)
{
    if (vtab->prepare) ODP_TRY(vtab->prepare(vtab, err));
    unsigned version = 0;
    sqlite3_file_control(vtab->table->db, vtab->table->database, SQLITE_FCNTL_DATA_VERSION, &version);
    if (version != vtab->data_version) odp_cache_clear(&vtab->scanned.cache);
    vtab->data_version = version;
    vtab->scanned.cache.table = vtab->table;
    vtab->scanned.hasher.db = vtab->table->db;
    return ODP_OK;
}

int odp_vtab_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    odp_vtab *vtab = (odp_vtab *)base;
    odp_error err;
    if (!vtab->open_cursors && wake(vtab, &err) != ODP_OK) return report(base, &err);
    scan_cursor *cursor =
        vtab->spare ? vtab->spare : odp_alloc(sizeof *cursor + (size_t)vtab->table->schema.count * sizeof(view));
    if (!cursor) return SQLITE_NOMEM;
    vtab->spare = NULL;
    vtab->open_cursors++;
    cursor->rows.scanned = &vtab->scanned;
    *out = &cursor->base;
    return SQLITE_OK;
}

static void end_grouping(scan_cursor *cursor)
{
    odp_grouping_close(cursor->grouping);
    cursor->grouping = NULL;
}

int odp_vtab_close(sqlite3_vtab_cursor *base)
{
    odp_vtab *vtab = (odp_vtab *)base->pVtab;
    end_grouping((scan_cursor *)base);
    odp_cursor_stop(&((scan_cursor *)base)->rows);
    free_cursor(vtab->spare);
    vtab->spare = (scan_cursor *)base;
    if (vtab->last_read == vtab->spare) vtab->last_read = NULL;
    /* A subquery opens its next cursor before it closes its last, so this is the end of the statement. */
    if (--vtab->open_cursors == 0) {
        odp_cache_rest(&vtab->scanned.cache);
        odp_joinindex_free_all(&vtab->scanned.indexes);
    }
    return SQLITE_OK;
}

static int take_rows(scan_cursor *cursor, odp_status rc, odp_error *err)
{
    cursor->count = cursor->grouping ? cursor->grouping->window.row_count : (size_t)cursor->rows.found_count;
    cursor->turn++;
    return rc == ODP_OK ? SQLITE_OK : report(cursor->base.pVtab, err);
}

int odp_vtab_filter(sqlite3_vtab_cursor *base, int flags, const char *plan, int count, sqlite3_value **arguments)
{
    scan_cursor *cursor = (scan_cursor *)base;
    odp_error err;
    (void)flags;
    (void)count;
    cursor->at = 0;
    end_grouping(cursor);
    odp_terms_parse(&cursor->rows.terms, plan, ((odp_vtab *)base->pVtab)->host);
    odp_status rc = odp_cursor_start(&cursor->rows, arguments, &err);
    if (rc == ODP_OK && cursor->rows.needs_sorting) rc = odp_grouping_open(&cursor->rows, &cursor->grouping, &err);
    return take_rows(cursor, rc, &err);
}

/* The fetches are kept out of line, so that the calls for each row need no stack for an error. */
__attribute__((noinline)) static int fetch_rows(scan_cursor *cursor)
{
    odp_error err;
    if (!cursor->grouping) cursor->at = 0;
    odp_status rc = cursor->grouping ? odp_grouping_next_window(cursor->grouping, &cursor->at, &err)
                                     : odp_cursor_next_block(&cursor->rows, &err);
    return take_rows(cursor, rc, &err);
}

static int fetch_grouped(scan_cursor *cursor, int column)
{
    odp_error err;
    if (cursor->grouping->values[column]) return SQLITE_OK;
    return take_rows(cursor, odp_grouping_column(cursor->grouping, column, &cursor->at, &err), &err);
}

__attribute__((noinline)) static int fetch_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    scan_cursor *cursor = (scan_cursor *)base;
    odp_error err;
    if (cursor->grouping) {
        int code = fetch_grouped(cursor, column);
        if (code != SQLITE_OK) return code;
        cursor->views[column] = (view){cursor->grouping->values[column], NULL, cursor->turn};
    } else {
        if (odp_cursor_column(&cursor->rows, column, &err) != ODP_OK) return report(base->pVtab, &err);
        const odp_column *cells = cursor->rows.block->columns[column];
        cursor->views[column] = (view){cells->values, cells->codes, cursor->turn};
    }
    return odp_vtab_column(base, context, column);
}

int odp_vtab_next(sqlite3_vtab_cursor *base)
{
    scan_cursor *cursor = (scan_cursor *)base;
    return ++cursor->at < cursor->count ? SQLITE_OK : fetch_rows(cursor);
}

int odp_vtab_eof(sqlite3_vtab_cursor *base)
{
    const scan_cursor *cursor = (scan_cursor *)base;
    return cursor->at >= cursor->count;
}

int odp_vtab_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const scan_cursor *cursor = (scan_cursor *)base;
    const view *cells = &cursor->views[column];
    ((odp_vtab *)base->pVtab)->last_read = (scan_cursor *)base;
    if (cells->turn != cursor->turn) return fetch_column(base, context, column);
    const odp_value *value = &cells->values[cells->codes ? cells->codes[cursor->rows.found[cursor->at]] : cursor->at];
    if (value->kind == ODP_REAL)
        sqlite3_result_double(context, value->real);
    else
        odp_value_result(value, context);
    return SQLITE_OK;
}

int odp_vtab_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    scan_cursor *cursor = (scan_cursor *)base;
    if (!cursor->grouping) {
        *rowid = odp_rowid_of(cursor->rows.place.id, cursor->rows.found[cursor->at]);
        return SQLITE_OK;
    }
    int column = ((odp_vtab *)base->pVtab)->table->schema.count;
    int code = fetch_grouped(cursor, column);
    if (code == SQLITE_OK) *rowid = cursor->grouping->values[column][cursor->at].integer;
    return code;
}

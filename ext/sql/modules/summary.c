/* summary.c - module odp_summary: shows SQLite the rows that a query has computed. query/handles.h has its shape. */
#include "query/handles.h"
#include "query/run/plan.h"
#include "sql/arguments.h"
#include "sql/modules/modules.h"

enum { FORMS = sizeof ODP_SUMMARY_LETTERS - 1, SHOWN = FORMS * ODP_MOST_OUTPUTS, AHEAD = 4 };

typedef struct cursor {
    sqlite3_vtab_cursor base;
    const odp_rows *rows;
    uint32_t row;
} cursor;

static int connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    static const char *const types[FORMS] = {"", "TEXT", "NUMERIC", "INTEGER", "REAL"};
    (void)unused, (void)argc, (void)argv, (void)message;
    odp_buf sql = {0};
    odp_buf_puts(&sql, "CREATE TABLE x (odp_argument HIDDEN");
    for (int i = 0; i < SHOWN; i++)
        odp_buf_printf(&sql, ", %c%d %s", ODP_SUMMARY_LETTERS[i % FORMS], i / FORMS, types[i % FORMS]);
    odp_buf_byte(&sql, ')');
    int code = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(db, odp_buf_text(&sql));
    odp_buf_free(&sql);
    sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
    if (code != SQLITE_OK) return code;
    return (*out = odp_alloc(sizeof **out)) ? SQLITE_OK : SQLITE_NOMEM;
}

static int disconnect(sqlite3_vtab *vtab)
{
    odp_free(vtab);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *vtab, sqlite3_index_info *info)
{
    (void)vtab;
    int code = odp_arguments_take(info, 0, 1, 1);
    info->estimatedRows = 100000;
    return code;
}

static int open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out)
{
    (void)vtab;
    return (*out = odp_alloc(sizeof(cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    odp_free(base);
    return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int given, const char *plan, int count, sqlite3_value **arguments)
{
    cursor *self = (cursor *)base;
    (void)given, (void)plan;
    self->rows = count ? sqlite3_value_pointer(arguments[0], ODP_SUMMARY_POINTER) : NULL;
    self->row = 1;
    if (self->rows) return SQLITE_OK;
    sqlite3_free(base->pVtab->zErrMsg);
    base->pVtab->zErrMsg = sqlite3_mprintf(ODP_SUMMARY_TABLE " is only for odp_query's own use");
    return SQLITE_ERROR;
}

static int next(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    /* Sorting leaves the values where they were, so each row would wait for memory. */
    for (int i = 0; self->row + 2 * AHEAD <= self->rows->count && i < self->rows->width; i++) {
        const odp_value *nearer = odp_rows_cell(self->rows, i, self->row + AHEAD);
        __builtin_prefetch(odp_rows_cell(self->rows, i, self->row + 2 * AHEAD));
        if (nearer->size) __builtin_prefetch(nearer->bytes);
    }
    self->row++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const cursor *self = (cursor *)base;
    return self->row > self->rows->count;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    const cursor *self = (cursor *)base;
    int place = (index - 1) / FORMS;
    if (index && place < self->rows->width) odp_value_result(odp_rows_cell(self->rows, place, self->row), context);
    return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((cursor *)base)->row;
    return SQLITE_OK;
}

const sqlite3_module odp_summary_module = {.xConnect = connect,
                                           .xDisconnect = disconnect,
                                           .xBestIndex = best_index,
                                           .xOpen = open_cursor,
                                           .xClose = close_cursor,
                                           .xFilter = filter,
                                           .xNext = next,
                                           .xEof = is_at_end,
                                           .xColumn = column,
                                           .xRowid = rowid};

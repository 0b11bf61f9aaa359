/* series.c - generate_series(START, STOP, STEP): a table of whole numbers. */
#include "core/decimal.h"
#include "core/memory.h"
#include "functions/functions.h"
#include "sql/errors.h"

enum { VALUE, START, STOP, STEP, COLUMN_COUNT };

typedef struct cursor {
    sqlite3_vtab_cursor base;
    int64_t cells[COLUMN_COUNT];
    bool has_row;
} cursor;

static int connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out, char **message)
{
    (void)unused;
    (void)argc;
    (void)argv;
    (void)message;
    int code = sqlite3_declare_vtab(db, "CREATE TABLE x (value INTEGER, start HIDDEN, stop HIDDEN, step HIDDEN)");
    if (code != SQLITE_OK) return code;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    return (*out = odp_alloc(sizeof **out)) ? SQLITE_OK : SQLITE_NOMEM;
}

static int disconnect(sqlite3_vtab *table)
{
    odp_free(table);
    return SQLITE_OK;
}

/* The plan's number has a bit for each column that is given. */
static int best_index(sqlite3_vtab *table, sqlite3_index_info *info)
{
    int given_count = 0;
    (void)table;
    for (int column = START; column <= STEP; column++) {
        int found = -1;
        for (int i = 0; i < info->nConstraint; i++) {
            const struct sqlite3_index_constraint *test = &info->aConstraint[i];
            if (test->iColumn == column && test->op == SQLITE_INDEX_CONSTRAINT_EQ && (found < 0 || test->usable))
                found = i;
        }
        if (found < 0) continue;
        if (!info->aConstraint[found].usable) return SQLITE_CONSTRAINT;
        info->aConstraintUsage[found] = (struct sqlite3_index_constraint_usage){++given_count, true};
        info->idxNum |= 1 << column;
    }
    info->estimatedRows = 1000;
    info->estimatedCost = info->idxNum & 1 << START ? 1000 : 1e30;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    return (*out = odp_alloc(sizeof(cursor))) ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    odp_free(base);
    return SQLITE_OK;
}

static bool is_within(const int64_t *cells)
{
    return cells[STEP] > 0 ? cells[VALUE] <= cells[STOP] : cells[VALUE] >= cells[STOP];
}

static odp_status start(cursor *self, int given, sqlite3_value **arguments, odp_error *err)
{
    int64_t *cells = self->cells;
    self->has_row = false;
    if (!(given & 1 << START))
        return odp_fail_hint(err, ODP_ERROR, "write generate_series(1, 12)", "generate_series needs a first number");
    cells[STEP] = 1;
    for (int column = START; column <= STEP; column++) {
        odp_value value;
        odp_decimal number;
        if (!(given & 1 << column)) continue;
        if (!odp_value_from_sqlite(*arguments++, &value)) return odp_fail_memory(err);
        if (value.kind == ODP_NULL) return ODP_OK;
        if (!odp_decimal_from_value(&value, &number) || !odp_decimal_to_int(&number, &cells[column]))
            return odp_fail_hint(err, ODP_ERROR, "for days, select date('2026-06-01', value || ' days')",
                                 "generate_series takes only whole numbers");
    }
    if (!cells[STEP]) return odp_fail_hint(err, ODP_ERROR, "leave it out for 1", "generate_series has a step of 0");
    if (!(given & 1 << STOP)) cells[STOP] = cells[STEP] > 0 ? INT64_MAX : INT64_MIN;
    cells[VALUE] = cells[START];
    self->has_row = is_within(cells);
    return ODP_OK;
}

static int filter(sqlite3_vtab_cursor *base, int given, const char *plan, int count, sqlite3_value **arguments)
{
    odp_error err;
    (void)plan;
    (void)count;
    if (start((cursor *)base, given, arguments, &err) == ODP_OK) return SQLITE_OK;
    return odp_error_to_sqlite(&err, &base->pVtab->zErrMsg);
}

static int advance(sqlite3_vtab_cursor *base)
{
    int64_t *cells = ((cursor *)base)->cells;
    ((cursor *)base)->has_row = !__builtin_add_overflow(cells[VALUE], cells[STEP], &cells[VALUE]) && is_within(cells);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->has_row;
}

static int column(sqlite3_vtab_cursor *base, sqlite3_context *context, int index)
{
    sqlite3_result_int64(context, ((cursor *)base)->cells[index]);
    return SQLITE_OK;
}

static int rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((cursor *)base)->cells[VALUE];
    return SQLITE_OK;
}

int cli_series_register(sqlite3 *db)
{
    static const sqlite3_module module = {.xConnect = connect,
                                          .xDisconnect = disconnect,
                                          .xBestIndex = best_index,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = filter,
                                          .xNext = advance,
                                          .xEof = is_at_end,
                                          .xColumn = column,
                                          .xRowid = rowid};
    return sqlite3_create_module(db, "generate_series", &module, NULL);
}

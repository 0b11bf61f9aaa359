#include "sql/live/cursor.h"

#include "sql/errors.h"
#include "sql/live/identity.h"
#include "sql/live/lookups.h"

typedef struct odp_live_cursor {
    sqlite3_vtab_cursor base;
    odp_lookups lookups;
    odp_live_rows rows;
    odp_row row;   /* in the stream */
    bool is_named; /* the namer holds this row's name */
    odp_row_namer namer;
} cursor;

static odp_live_table *table_of(const cursor *scan)
{
    return (odp_live_table *)scan->base.pVtab;
}

static int report(const cursor *scan, odp_status rc, odp_error *err)
{
    if (rc == ODP_OK) return SQLITE_OK;
    odp_context(err, "%s", table_of(scan)->name);
    return odp_error_to_sqlite(err, &scan->base.pVtab->zErrMsg);
}

int odp_live_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    cursor *scan = odp_alloc(sizeof *scan);
    if (!scan) return SQLITE_NOMEM;
    *out = &scan->base;
    ((odp_live_table *)table)->just_opened = scan;
    return SQLITE_OK;
}

static void end_scan(cursor *scan)
{
    odp_stream_close(scan->rows.stream);
    odp_row_namer_free(&scan->namer);
    if (scan->lookups.tally.dropped_select) table_of(scan)->takes_select = false;
    *scan = (cursor){.base = scan->base, .lookups = scan->lookups};
}

/* For each run of a subquery, SQLite opens a new cursor and then at once closes the last, whose lookups go on there.
 * Otherwise they end with their cursor, so that the next statement reads anew. */
int odp_live_close(sqlite3_vtab_cursor *base)
{
    cursor *scan = (cursor *)base;
    cursor *heir = table_of(scan)->just_opened;
    table_of(scan)->just_opened = NULL;
    end_scan(scan);
    if (heir && heir != scan)
        heir->lookups = scan->lookups;
    else
        odp_lookups_free(&scan->lookups);
    odp_free(scan);
    return SQLITE_OK;
}

static odp_status step(cursor *scan, odp_error *err)
{
    scan->is_named = false;
    if (scan->rows.copy) return odp_live_copy_next(scan->rows.copy, &scan->rows.has_row, err);
    ODP_TRY(odp_stream_step(scan->rows.stream, &scan->row, err));
    scan->rows.has_row = scan->row.batch != NULL;
    return ODP_OK;
}

int odp_live_filter(sqlite3_vtab_cursor *base, int plan_number, const char *plan, int count, sqlite3_value **values)
{
    (void)count;
    cursor *scan = (cursor *)base;
    odp_error err;
    table_of(scan)->just_opened = NULL;
    end_scan(scan);
    odp_status rc = odp_lookups_scan(&scan->lookups, table_of(scan), plan_number, plan, values, &scan->rows, &err);
    if (rc == ODP_OK && scan->rows.stream) rc = step(scan, &err);
    return report(scan, rc, &err);
}

int odp_live_next(sqlite3_vtab_cursor *base)
{
    odp_error err;
    return report((cursor *)base, step((cursor *)base, &err), &err);
}

int odp_live_eof(sqlite3_vtab_cursor *base)
{
    return !((cursor *)base)->rows.has_row;
}

static odp_status current_row(cursor *scan, odp_row *row, odp_error *err)
{
    *row = scan->row;
    return scan->rows.copy ? odp_live_copy_row(scan->rows.copy, row, err) : ODP_OK;
}

static odp_status give_name(cursor *scan, sqlite3_context *context, odp_error *err)
{
    odp_row row;
    ODP_TRY(current_row(scan, &row, err));
    if (!scan->is_named) ODP_TRY(odp_row_namer_name(&scan->namer, row, err));
    scan->is_named = true;
    sqlite3_result_blob64(context, scan->namer.name.data, scan->namer.name.size, SQLITE_TRANSIENT);
    return ODP_OK;
}

/* *cell is valid until the next call. */
static odp_status read_cell(cursor *scan, int place, const odp_value **cell, odp_error *err)
{
    odp_row row;
    if (scan->rows.copy)
        ODP_TRY(odp_live_copy_cell(scan->rows.copy, place, cell, err));
    else
        *cell = odp_row_cell(scan->row, place);
    if ((*cell)->kind != ODP_BAD && (*cell)->kind != ODP_ABSENT) return ODP_OK;
    ODP_TRY(current_row(scan, &row, err));
    return odp_page_check_cell(&scan->rows.columns->schema, row, place, err);
}

static odp_status give_cell(cursor *scan, int place, sqlite3_context *context, odp_error *err)
{
    const odp_live_amounts *amounts = scan->lookups.tally.amounts;
    const odp_value *cell;
    int places = 0;
    char text[ODP_DECIMAL_TEXT_BYTES];
    if (place < 0) return odp_fail(err, ODP_ERROR, "SQLite reads a column that its plan did not name");
    ODP_TRY(read_cell(scan, place, &cell, err));
    int currency = odp_amount_columns_currency(&amounts->columns, place);
    if (currency >= 0 && !odp_value_is_initial(cell)) {
        ODP_TRY(read_cell(scan, currency, &cell, err));
        ODP_TRY(odp_live_amount_places(amounts, cell, &places, err));
        ODP_TRY(read_cell(scan, place, &cell, err));
    }
    odp_value value = odp_amount_move(&scan->rows.columns->schema.fields[place], cell, places, text);
    odp_value_result(&value, context);
    return ODP_OK;
}

int odp_live_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    cursor *scan = (cursor *)base;
    odp_error err;
    if (column == ODP_LIVE_IDENTITY) return report(scan, give_name(scan, context, &err), &err);
    return report(scan, give_cell(scan, scan->rows.columns->places[column], context, &err), &err);
}

#include "sql/live/identity.h"

#include "core/db.h"
#include "core/key.h"
#include "sql.h"

static odp_status start_counting(odp_row_namer *namer, odp_error *err)
{
    if (!namer->seen) ODP_TRY(odp_db_open_scratch(&namer->seen, err));
    ODP_TRY(odp_db_exec(namer->seen, err, "%s", odp_sql_live_seen_schema));
    return odp_db_prepare(namer->seen, &namer->count, err, "%s", odp_sql_live_seen_count);
}

static odp_status bind_content(odp_row_namer *namer, sqlite3_stmt *statement, odp_row row, odp_error *err)
{
    odp_buf *name = &namer->name;
    name->size = 0;
    for (int column = 0; column < row.batch->column_count; column++) {
        const odp_value *cell = odp_row_cell(row, column);
        odp_value exact = odp_value_is_inexact(cell) ? odp_value_raw(cell) : *cell;
        odp_key_add_value(&exact, name);
    }
    ODP_TRY(odp_buf_check(name, err));
    odp_db_bind(statement, ":content", odp_bytes(ODP_BLOB, name->data, name->size));
    return ODP_OK;
}

odp_status odp_row_namer_name(odp_row_namer *namer, odp_row row, odp_error *err)
{
    bool has_row;
    if (!namer->count) ODP_TRY(start_counting(namer, err));
    ODP_TRY(bind_content(namer, namer->count, row, err));
    ODP_TRY(odp_db_step(namer->count, &has_row, err));
    odp_value times = odp_int(sqlite3_column_int64(namer->count, 0));
    ODP_TRY(odp_db_run(namer->count, err));
    odp_key_add_value(&times, &namer->name);
    return odp_buf_check(&namer->name, err);
}

odp_status odp_row_namer_forget(odp_row_namer *namer, odp_row row, bool *was_named, odp_error *err)
{
    if (!namer->forget) ODP_TRY(odp_db_prepare(namer->seen, &namer->forget, err, "%s", odp_sql_live_seen_forget));
    ODP_TRY(bind_content(namer, namer->forget, row, err));
    ODP_TRY(odp_db_run(namer->forget, err));
    *was_named = sqlite3_changes(namer->seen) > 0;
    return ODP_OK;
}

void odp_row_namer_free(odp_row_namer *namer)
{
    sqlite3_finalize(namer->count);
    sqlite3_finalize(namer->forget);
    sqlite3_close(namer->seen);
    odp_buf_free(&namer->name);
    *namer = (odp_row_namer){0};
}

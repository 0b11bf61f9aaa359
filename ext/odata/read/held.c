#include "odata/read/held.h"

#include "sql.h"

/* A cell is its kind, then its size and bytes, or its eight bytes of number. The database never leaves this process. */
static void write_cell(const odp_value *cell, odp_buf *out)
{
    odp_buf_byte(out, (int)cell->kind);
    if (odp_value_has_bytes(cell)) {
        odp_buf_add(out, &cell->size, sizeof cell->size);
        odp_buf_add(out, cell->bytes, cell->size);
    } else {
        odp_buf_add(out, &cell->integer, sizeof cell->integer);
    }
}

static const char *read_cell(const char *at, odp_value *cell)
{
    *cell = (odp_value){.kind = (odp_kind)*at++};
    if (!odp_value_has_bytes(cell)) {
        memcpy(&cell->integer, at, sizeof cell->integer);
        return at + sizeof cell->integer;
    }
    memcpy(&cell->size, at, sizeof cell->size);
    cell->bytes = at + sizeof cell->size;
    return cell->bytes + cell->size;
}

static odp_status add_row(odp_held *held, odp_row row, odp_row_id id, odp_error *err)
{
    if (!held->add) ODP_TRY(odp_db_prepare(held->db, &held->add, err, "%s", odp_sql_whole_held_add));
    held->cells.size = 0;
    for (int column = 0; column < row.batch->column_count; column++)
        write_cell(odp_row_cell(row, column), &held->cells);
    ODP_TRY(odp_buf_check(&held->cells, err));
    odp_db_bind_int(held->add, ":name", (int64_t)id.name);
    odp_db_bind_int(held->add, ":content", (int64_t)id.content);
    odp_db_bind(held->add, ":cells", odp_bytes(ODP_BLOB, held->cells.data, held->cells.size));
    return odp_db_run(held->add, err);
}

odp_status odp_held_add_reply(odp_held *held, odp_windows *windows, odp_digest *sum, odp_error *err)
{
    for (odp_batch *batch = NULL;;) {
        odp_batch_free(held->last_batch);
        held->last_batch = batch;
        for (odp_row row = {batch, 0}; batch && row.index < batch->row_count; row.index++) {
            odp_row_id id;
            ODP_TRY(odp_windows_identify(windows, row, &id, err));
            ODP_TRY(add_row(held, row, id, err));
            sum->rows++;
            sum->names += id.name;
            sum->contents += id.content;
        }
        ODP_TRY(odp_windows_next(windows, &batch, err));
        if (!batch) return ODP_OK;
    }
}

odp_status odp_held_keep(odp_held *held, int64_t rows, odp_error *err)
{
    return odp_db_exec(held->db, err, "DELETE FROM held WHERE id > %lld", (long long)rows);
}

odp_status odp_held_has(odp_held *held, uint64_t name, bool *has, odp_error *err)
{
    int64_t found;
    ODP_TRY(odp_db_int(held->db, &found, err, "SELECT 1 FROM held WHERE name = %lld", (long long)name));
    *has = found;
    return ODP_OK;
}

odp_status odp_held_expect(odp_held *held, uint64_t also, odp_error *err)
{
    return odp_db_exec(held->db, err,
                       "DELETE FROM expected; INSERT INTO expected SELECT name FROM held UNION SELECT %lld",
                       (long long)also);
}

odp_status odp_held_has_expected(odp_held *held, bool *has_all, odp_error *err)
{
    int64_t lacking;
    ODP_TRY(odp_db_int(held->db, &lacking, err, "SELECT 1 FROM expected WHERE name NOT IN (SELECT name FROM held)"));
    *has_all = !lacking;
    return ODP_OK;
}

odp_status odp_held_has_twins(odp_held *held, bool *has_twins, odp_error *err)
{
    int64_t found;
    ODP_TRY(odp_db_int(held->db, &found, err, "SELECT 1 FROM held GROUP BY name HAVING count(*) > 1"));
    *has_twins = found;
    return ODP_OK;
}

odp_status odp_held_subtract_seen(odp_held *held, bool by_name, bool *fits, odp_error *err)
{
    int64_t seen;
    *fits = true;
    ODP_TRY(odp_db_int(held->db, &seen, err, "SELECT count(*) FROM seen"));
    if (seen == 0) return ODP_OK;
    ODP_TRY(
        odp_db_exec(held->db, err, "%s",
                    by_name ? "DELETE FROM held WHERE name IN (SELECT name FROM seen)" : odp_sql_whole_held_subtract));
    int64_t found = sqlite3_changes64(held->db);
    *fits = by_name ? found > 0 : found == seen;
    return ODP_OK;
}

static odp_status fill(odp_held *held, odp_batch *batch, odp_error *err)
{
    if (!held->list) ODP_TRY(odp_db_prepare(held->db, &held->list, err, "SELECT cells FROM held ORDER BY id"));
    while (!held->has_ended && !odp_batch_is_full(batch)) {
        bool has_row;
        odp_value cells;
        ODP_TRY(odp_db_step(held->list, &has_row, err));
        if ((held->has_ended = !has_row)) break;
        ODP_TRY(odp_db_column(held->list, 0, &cells, err));
        for (int column = 0; column < batch->column_count; column++) {
            odp_value cell;
            cells.bytes = read_cell(cells.bytes, &cell);
            odp_batch_set(batch, column, &cell);
        }
        odp_batch_end_row(batch, 0);
    }
    return odp_batch_seal(batch, err);
}

odp_status odp_held_next(odp_held *held, int column_count, odp_batch **batch, odp_error *err)
{
    if (!(*batch = odp_batch_new(column_count))) return odp_fail_memory(err);
    odp_status rc = fill(held, *batch, err);
    if (rc == ODP_OK && (*batch)->row_count) return ODP_OK;
    odp_batch_free(*batch);
    *batch = NULL;
    return rc;
}

void odp_held_close(odp_held *held)
{
    sqlite3_finalize(held->add);
    sqlite3_finalize(held->list);
    odp_buf_free(&held->cells);
    odp_batch_free(held->last_batch);
}

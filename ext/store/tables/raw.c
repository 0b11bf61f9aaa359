#include "store/tables/raw.h"

#include "core/key.h"
#include "store/checksum.h"
#include "store/damage.h"

odp_status odp_raw_count(const odp_table *table, int64_t *count, odp_error *err)
{
    return odp_db_int(table->db, count, err, "SELECT count(*) FROM \"%w\".odp_raw WHERE table_name = %Q",
                      table->database, table->name);
}

static uint64_t hash_text(const odp_value cells[3])
{
    return odp_value_hash(odp_value_hash(odp_value_hash(0, &cells[0]), &cells[1]), &cells[2]);
}

/* Runs a statement that yields key, field and text. */
static odp_status hash_texts(sqlite3_stmt *texts, uint64_t *checksum, odp_error *err)
{
    for (;;) {
        bool found;
        odp_value cells[3];
        ODP_TRY(odp_db_step(texts, &found, err));
        if (!found) return ODP_OK;
        for (int i = 0; i < ODP_COUNT(cells); i++) ODP_TRY(odp_db_column(texts, i, &cells[i], err));
        *checksum ^= hash_text(cells);
    }
}

odp_status odp_raw_checksum(sqlite3 *db, const char *database, const char *table, int64_t *checksum, odp_error *err)
{
    sqlite3_stmt *texts;
    uint64_t sum = 0;
    ODP_TRY(odp_db_prepare(db, &texts, err, "SELECT key, field, text FROM \"%w\".odp_raw WHERE table_name = %Q",
                           database, table));
    odp_status rc = hash_texts(texts, &sum, err);
    sqlite3_finalize(texts);
    *checksum = (int64_t)sum;
    return rc;
}

odp_status odp_raw_check(const odp_table *table, odp_error *err)
{
    int64_t found;
    int64_t stored;
    if (!table->has_checksums) return ODP_OK;
    ODP_TRY(odp_raw_checksum(table->db, table->database, table->name, &found, err));
    ODP_TRY(odp_table_read_number(table, "raw_checksum", &stored, err));
    return found == stored ? ODP_OK : odp_fail_damaged(err, "the exact texts in odp_raw are damaged");
}

static odp_status save_checksum(const odp_table *table, uint64_t checksum, odp_error *err)
{
    return odp_checksum_write(table->db, err,
                              "UPDATE odp_tables SET raw_checksum = %lld WHERE id = %lld RETURNING 'odp_tables', *",
                              (long long)checksum, (long long)table->id);
}

odp_status odp_raw_clear(const odp_table *table, odp_error *err)
{
    ODP_TRY(odp_db_exec(table->db, err, "DELETE FROM odp_raw WHERE table_name = %Q", table->name));
    return save_checksum(table, 0, err);
}

odp_status odp_raw_finish(odp_raw *raw, odp_error *err)
{
    int64_t stored;
    if (!raw->written) return ODP_OK;
    ODP_TRY(odp_table_read_number(raw->table, "raw_checksum", &stored, err));
    return save_checksum(raw->table, (uint64_t)stored ^ raw->written, err);
}

/* Prepares the statement on first use, and binds the row's key. */
static odp_status aim(odp_raw *raw, sqlite3_stmt **statement, const char *sql, const odp_schema *schema, odp_row row,
                      odp_error *err)
{
    if (!*statement)
        ODP_TRY(odp_db_prepare(raw->table->db, statement, err, sql, raw->table->database, raw->table->name));
    raw->key.size = 0;
    odp_key_json(schema, row, &raw->key);
    odp_db_bind_text(*statement, ":key", odp_buf_text(&raw->key));
    return odp_buf_check(&raw->key, err);
}

static odp_status keep(odp_raw *raw, odp_row row, int column, odp_error *err)
{
    const odp_schema *schema = &raw->table->schema;
    ODP_TRY(aim(raw, &raw->insert, "INSERT OR REPLACE INTO \"%w\".odp_raw VALUES (%Q, :key, :field, :text)", schema,
                row, err));
    odp_value cells[] = {odp_text(odp_buf_text(&raw->key)), odp_text(schema->fields[column].name),
                         odp_value_raw(odp_row_cell(row, column))};
    odp_db_bind(raw->insert, ":field", cells[1]);
    odp_db_bind(raw->insert, ":text", cells[2]);
    raw->written ^= hash_text(cells);
    return odp_db_run(raw->insert, err);
}

odp_status odp_raw_change(odp_raw *raw, odp_row before, odp_row after, odp_error *err)
{
    const odp_schema *schema = &raw->table->schema;
    for (int column = 0; before.batch && column < schema->count; column++) {
        if (!odp_value_is_inexact(odp_row_cell(before, column))) continue;
        ODP_TRY(aim(raw, &raw->delete,
                    "DELETE FROM \"%w\".odp_raw WHERE table_name = %Q AND key = :key RETURNING key, field, text",
                    schema, before, err));
        ODP_TRY(hash_texts(raw->delete, &raw->written, err));
        break;
    }
    for (int column = 0; after.batch && column < schema->count; column++)
        if (odp_value_is_inexact(odp_row_cell(after, column))) ODP_TRY(keep(raw, after, column, err));
    return ODP_OK;
}

odp_status odp_raw_append(odp_raw *raw, const odp_batch *batch, odp_error *err)
{
    for (int column = 0; column < raw->table->schema.count; column++) {
        const odp_column *cells = &batch->columns[column];
        bool any = false;
        for (int i = 0; i < cells->value_count; i++) any |= odp_value_is_inexact(&cells->values[i]);
        for (int row = 0; any && row < batch->row_count; row++)
            if (odp_value_is_inexact(odp_batch_cell(batch, column, row)))
                ODP_TRY(keep(raw, (odp_row){batch, row}, column, err));
    }
    return ODP_OK;
}

/* What SQL shows tells which kind of inexact value it is. */
static odp_value rejoin(odp_raw *raw, const odp_value *shown, const odp_value *text)
{
    if (shown->kind != ODP_TEXT)
        return odp_bytes(shown->kind == ODP_NULL ? ODP_BAD : ODP_BIG_DECIMAL, text->bytes, text->size);
    raw->noted.size = 0;
    odp_buf_add(&raw->noted, shown->bytes, shown->size);
    odp_buf_byte(&raw->noted, '\0');
    odp_buf_add(&raw->noted, text->bytes, text->size);
    return odp_bytes(ODP_TEXT_WITH_RAW, raw->noted.data, raw->noted.size);
}

odp_status odp_raw_restore(odp_raw *raw, const odp_schema *schema, odp_row shown, odp_batch *exact, odp_error *err)
{
    ODP_TRY(aim(raw, &raw->select, "SELECT field, text FROM \"%w\".odp_raw WHERE table_name = %Q AND key = :key",
                schema, shown, err));
    for (int column = 0; column < schema->count; column++) odp_batch_set(exact, column, odp_row_cell(shown, column));
    for (;;) {
        bool found;
        odp_value field;
        odp_value text;
        ODP_TRY(odp_db_step(raw->select, &found, err));
        if (!found) break;
        ODP_TRY(odp_db_column(raw->select, 0, &field, err));
        ODP_TRY(odp_db_column(raw->select, 1, &text, err));
        int column = field.kind == ODP_TEXT ? odp_schema_find(schema, field.bytes) : -1;
        if (column < 0) continue;
        odp_value value = rejoin(raw, odp_row_cell(shown, column), &text);
        odp_batch_set(exact, column, &value);
    }
    odp_batch_end_row(exact, ODP_OP_PUT);
    return odp_buf_check(&raw->noted, err);
}

void odp_raw_close(odp_raw *raw)
{
    sqlite3_finalize(raw->insert);
    sqlite3_finalize(raw->delete);
    sqlite3_finalize(raw->select);
    odp_buf_free(&raw->key);
    odp_buf_free(&raw->noted);
}

#include "store/check.h"

#include "core/key.h"
#include "store/checksum.h"
#include "store/codec/block.h"
#include "store/codec/blocks.h"
#include "store/history/history.h"
#include "store/history/sync_ref.h"
#include "store/tables/raw.h"
#include "store/tables/reader.h"

/* One pass over a run of rows. Start with the first members set and the rest zeroed. */
typedef struct inspection {
    const odp_schema *schema;
    const odp_cancel *cancel;
    bool is_ordered, has_ranges;

    odp_buf key, last_key;
    int64_t blocks, rows;
    int64_t ops[ODP_OP_SKIP];
} inspection;

static void inspection_free(inspection *self)
{
    odp_buf_free(&self->key);
    odp_buf_free(&self->last_key);
}

/* Whatever keeps a part from being read is damage, unless its cause lies outside the file. */
static odp_status note(odp_status rc, const char *part, odp_buf *damage, odp_error *err)
{
    if (rc == ODP_OK || rc == ODP_NOMEM || rc == ODP_INTERRUPTED || rc == ODP_LATER) return rc;
    odp_buf_printf(damage, "%s: %s%c", part, err->message, 0);
    return odp_buf_check(damage, err);
}

/* Only an update repeats a key: that of the before-image ahead of it. */
static odp_status check_order(inspection *self, odp_row row, odp_error *err)
{
    self->key.size = 0;
    odp_key_encode(self->schema, row, &self->key);
    ODP_TRY(odp_buf_check(&self->key, err));
    int order = odp_bytes_compare(self->last_key.data, self->last_key.size, self->key.data, self->key.size);
    odp_buf spare = self->last_key;
    self->last_key = self->key;
    self->key = spare;
    bool is_in_place = row.batch->ops[row.index] == ODP_OP_UPDATE ? order == 0 : order < 0;
    return is_in_place ? ODP_OK : odp_fail(err, ODP_CORRUPT, "a key is repeated or out of order");
}

static odp_status check_batch(inspection *self, const odp_batch *batch, odp_error *err)
{
    for (int row = 0; row < batch->row_count; row++) {
        if (batch->ops[row] >= ODP_OP_SKIP) return odp_fail(err, ODP_CORRUPT, "a row has an unknown operation");
        self->ops[batch->ops[row]]++;
        if (self->is_ordered) ODP_TRY(check_order(self, (odp_row){batch, row}, err));
    }
    self->rows += batch->row_count;
    return odp_cancel_check(self->cancel, err);
}

static odp_status check_block(inspection *self, sqlite3_stmt *found, odp_batch *batch, odp_error *err)
{
    odp_value data;
    odp_value ops;
    odp_value key;
    ODP_TRY(odp_blocks_check_place(found, &data, &ops, err));
    ODP_TRY(odp_block_check(&data, err));
    ODP_TRY(odp_block_decode(&data, &ops, self->schema, batch, err));
    ODP_TRY(check_batch(self, batch, err));
    if (!self->has_ranges) return ODP_OK;
    ODP_TRY(odp_db_column(found, 0, &key, err));
    if (key.kind != ODP_BLOB || odp_bytes_compare(key.bytes, key.size, self->last_key.data, self->last_key.size))
        return odp_fail(err, ODP_CORRUPT, "it is not where its keys belong");
    if (sqlite3_column_int64(found, 3) == batch->row_count) return ODP_OK;
    return odp_fail(err, ODP_CORRUPT, "its range gives another number of rows");
}

/* `find` yields what odp_blocks_check_place takes. Finalizes it. */
static odp_status check_blocks(inspection *self, sqlite3_stmt *find, odp_error *err)
{
    bool found;
    odp_batch *batch = odp_batch_new(self->schema->count);
    odp_status rc = batch ? ODP_OK : odp_fail_memory(err);
    while (rc == ODP_OK && (rc = odp_db_step(find, &found, err)) == ODP_OK && found) {
        rc = check_block(self, find, batch, err);
        self->blocks++;
        if (rc == ODP_CORRUPT) odp_context(err, "block %lld", (long long)self->blocks);
    }
    odp_batch_free(batch);
    sqlite3_finalize(find);
    return rc;
}

static odp_status check_compressed(inspection *self, const odp_table *table, odp_error *err)
{
    sqlite3_stmt *find;
    int64_t blocks;
    self->has_ranges = true;
    ODP_TRY(odp_table_require_rows(table, err));
    ODP_TRY(odp_raw_check(table, err));
    /* The blocks are read past the virtual table, whose definition may be what is damaged. */
    ODP_TRY(odp_db_exec(table->db, err, "SELECT * FROM \"%w\" LIMIT 0", table->name));
    ODP_TRY(odp_db_prepare(table->db, &find, err,
                           "SELECT last_key, data, NULL, rows%s FROM \"%w_ranges\" LEFT JOIN \"%w_blocks\" ON "
                           "id = block ORDER BY last_key",
                           odp_blocks_checksum_column(table->has_checksums), table->name, table->name));
    ODP_TRY(check_blocks(self, find, err));
    ODP_TRY(odp_db_int(table->db, &blocks, err, "SELECT count(*) FROM \"%w_blocks\"", table->name));
    return blocks == self->blocks ? ODP_OK : odp_fail(err, ODP_CORRUPT, "a block belongs to no range of keys");
}

static odp_status check_plain(inspection *self, const odp_table *table, odp_error *err)
{
    odp_stream *rows;
    const odp_batch *batch;
    odp_status rc = odp_reader_open(table, &rows, err);
    while (rc == ODP_OK && (rc = rows->next(rows, &batch, err)) == ODP_OK && batch) rc = check_batch(self, batch, err);
    odp_stream_close(rows);
    return rc;
}

static odp_status check_rows(const odp_table *table, const odp_cancel *cancel, odp_error *err)
{
    if (!table->first_sync) return ODP_OK;
    inspection self = {.schema = &table->schema, .cancel = cancel, .is_ordered = true};
    odp_status rc = odp_table_is_plain(table) ? check_plain(&self, table, err) : check_compressed(&self, table, err);
    inspection_free(&self);
    return rc == ODP_OK ? odp_table_check_count(self.rows, table->rows, err) : rc;
}

static odp_status check_step_counts(const inspection *self, const odp_step *step, odp_error *err)
{
    if (step->first_block < 0 || step->last_block < step->first_block ||
        self->blocks != (step->first_block ? step->last_block - step->first_block + 1 : 0))
        return odp_fail(err, ODP_CORRUPT, "a block is missing");
    if (odp_step_is(step, ODP_STEP_CHANGE) &&
        (self->ops[ODP_OP_PUT] || self->ops[ODP_OP_INSERT] != step->inserted ||
         self->ops[ODP_OP_DELETE] != step->deleted || self->ops[ODP_OP_UPDATE] != step->updated ||
         self->ops[ODP_OP_BEFORE] != step->updated))
        return odp_fail(err, ODP_CORRUPT, "its blocks do not hold the changes that it counts");
    return ODP_OK;
}

static odp_status check_step(const odp_table *table, const odp_step *step, const odp_cancel *cancel, odp_error *err)
{
    odp_schema schema = {0};
    sqlite3_stmt *find;
    inspection self = {.schema = &schema, .cancel = cancel, .is_ordered = true};
    odp_status rc =
        odp_table_read_layout(table, step->first_block ? step->layout_before : step->layout_after, &schema, err);
    if (rc == ODP_OK)
        rc = odp_db_prepare(table->db, &find, err,
                            "SELECT id, data, ops, 0%s FROM odp_history WHERE id BETWEEN %lld AND %lld ORDER BY id",
                            odp_blocks_checksum_column(table->has_checksums), (long long)step->first_block,
                            (long long)step->last_block);
    if (rc == ODP_OK) rc = check_blocks(&self, find, err);
    if (rc == ODP_OK) rc = check_step_counts(&self, step, err);
    if (rc == ODP_CORRUPT) odp_context(err, "sync %lld", (long long)step->sync);
    inspection_free(&self);
    odp_schema_free(&schema);
    return rc;
}

static odp_status check_history(const odp_table *table, const odp_cancel *cancel, odp_error *err)
{
    for (odp_step step = {0};;) {
        ODP_TRY(odp_history_next_step(table, step.id, &step, err));
        if (!step.id) return ODP_OK;
        ODP_TRY(odp_sync_ref_check(table->db, table->database, step.sync, err));
        ODP_TRY(check_step(table, &step, cancel, err));
    }
}

/* Blocks past the load's mark belong to a page that was not finished, and the next sync drops them. */
static odp_status check_staged(const odp_table *table, const odp_cancel *cancel, odp_error *err)
{
    long long id = table->id;
    int64_t mark;
    int64_t rows;
    ODP_TRY(odp_checksum_select(table->db, "staged", &mark, err, "SELECT * FROM odp_loads WHERE table_id = %lld", id));
    ODP_TRY(odp_db_int(table->db, &rows, err, "SELECT rows FROM odp_loads WHERE table_id = %lld", id));
    for (int is_past = 0; is_past < 2; is_past++) {
        sqlite3_stmt *find;
        inspection self = {.schema = &table->schema, .cancel = cancel};
        ODP_TRY(odp_db_prepare(table->db, &find, err,
                               "SELECT id, data, ops, run%s FROM odp_stage WHERE owner = %lld AND (id > %lld) = %d",
                               odp_blocks_checksum_column(table->has_checksums), id, (long long)mark, is_past));
        ODP_TRY(check_blocks(&self, find, err));
        if (!is_past && self.rows != rows)
            return odp_fail(err, ODP_CORRUPT, "there are %lld, but odp_loads says %lld", (long long)self.rows,
                            (long long)rows);
    }
    return ODP_OK;
}

/* Of the whole file if `name` is NULL. */
static odp_status check_pages(sqlite3 *db, const char *name, const char *suffix, odp_error *err)
{
    odp_names faults = {0};
    odp_status rc = name ? odp_names_select(db, &faults, err, "PRAGMA integrity_check('%q%q')", name, suffix)
                         : odp_names_select(db, &faults, err, "PRAGMA integrity_check(1)");
    if (faults.count && rc != ODP_NOMEM && strcmp(faults.items[0], "ok") != 0)
        rc = odp_fail(err, ODP_CORRUPT, "%s", faults.items[0]);
    odp_names_free(&faults);
    return rc;
}

static odp_status check_table_pages(const odp_table *table, odp_error *err)
{
    if (odp_table_is_plain(table)) return check_pages(table->db, table->name, "", err);
    ODP_TRY(check_pages(table->db, table->name, "_blocks", err));
    return check_pages(table->db, table->name, "_ranges", err);
}

static odp_status check_history_is_claimed(sqlite3 *db, odp_error *err)
{
    int64_t unclaimed;
    ODP_TRY(odp_db_int(db, &unclaimed, err,
                       "SELECT (SELECT count(*) FROM odp_history) - count(*) FROM odp_steps AS step CROSS JOIN "
                       "odp_history AS block ON block.id BETWEEN first_block AND last_block"));
    return unclaimed <= 0 ? ODP_OK : odp_fail(err, ODP_CORRUPT, "a step is missing, though its blocks are there");
}

odp_status odp_check_file(sqlite3 *db, odp_buf *damage, odp_error *err)
{
    ODP_TRY(note(check_pages(db, NULL, NULL, err), "SQLite's integrity check", damage, err));
    ODP_TRY(note(odp_checksum_check_all(db, err), "descriptions", damage, err));
    return note(check_history_is_claimed(db, err), "history", damage, err);
}

odp_status odp_check_table(sqlite3 *db, const char *name, bool checks_pages, const odp_cancel *cancel, odp_buf *damage,
                           odp_error *err)
{
    odp_table *table;
    odp_status rc = odp_table_load(db, "main", name, &table, err);
    if (rc != ODP_OK) return note(rc, "description", damage, err);
    if (checks_pages && table->first_sync) rc = note(check_table_pages(table, err), "pages", damage, err);
    if (rc == ODP_OK) rc = note(check_rows(table, cancel, err), "rows", damage, err);
    if (rc == ODP_OK) rc = note(check_history(table, cancel, err), "history", damage, err);
    if (rc == ODP_OK) rc = note(check_staged(table, cancel, err), "staged rows", damage, err);
    odp_table_free(table);
    return rc;
}

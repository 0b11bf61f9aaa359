#include "store/history/history.h"

#include "sql.h"
#include "store/checksum.h"
#include "store/codec/blocks.h"
#include "store/codec/encoder.h"
#include "store/record.h"
#include "store/tables/reader.h"

#define MEMBER(name, kind) ODP_MEMBER(odp_step, name, kind)
static const odp_member members[] = {MEMBER(id, INT),
                                     MEMBER(table_id, INT),
                                     MEMBER(sync, INT),
                                     MEMBER(kind, TEXT),
                                     MEMBER(layout_before, INT),
                                     MEMBER(layout_after, INT),
                                     MEMBER(first_block, INT),
                                     MEMBER(last_block, INT),
                                     MEMBER(inserted, INT),
                                     MEMBER(updated, INT),
                                     MEMBER(deleted, INT),
                                     MEMBER(previous, INT),
                                     {0}};

bool odp_step_is(const odp_step *step, const char *kind)
{
    return strcmp(step->kind, kind) == 0;
}

void odp_recorder_open(odp_recorder *recorder, odp_table *table, int64_t sync, const char *kind)
{
    *recorder = (odp_recorder){
        .table = table, .step = {.table_id = table->id, .sync = sync, .kind = kind, .layout_before = table->layout}};
}

static odp_status write_block(odp_recorder *recorder, const odp_batch *batch, odp_error *err)
{
    sqlite3 *db = recorder->table->db;
    if (!recorder->insert)
        ODP_TRY(
            odp_db_prepare(db, &recorder->insert, err, "INSERT INTO odp_history VALUES (:id, :ops, :data, :checksum)"));
    if (!recorder->encoder) recorder->encoder = odp_encoder_new();
    if (!recorder->encoder) return odp_fail_memory(err);
    odp_encoded block = {.data = batch->encoded};
    if (block.data.kind != ODP_BLOB)
        ODP_TRY(odp_encode(recorder->encoder, &recorder->table->schema, batch, true, &block, err));
    if (!recorder->step.first_block)
        ODP_TRY(odp_db_int(db, &recorder->step.last_block, err, "SELECT max(id) FROM odp_history"));
    odp_value id = odp_int(++recorder->step.last_block);
    if (!recorder->step.first_block) recorder->step.first_block = id.integer;
    odp_db_bind(recorder->insert, ":id", id);
    odp_db_bind_int(recorder->insert, ":checksum",
                    odp_checksum_place(&id, 0, &block.ops, odp_checksum_head(&block.data)));
    odp_db_bind(recorder->insert, ":ops", block.ops);
    odp_db_bind(recorder->insert, ":data", block.data);
    return odp_db_run(recorder->insert, err);
}

static odp_status flush(odp_recorder *recorder, odp_error *err)
{
    if (!recorder->batch) return ODP_OK;
    ODP_TRY(odp_batch_seal(recorder->batch, err));
    if (recorder->batch->row_count) ODP_TRY(write_block(recorder, recorder->batch, err));
    odp_batch_clear(recorder->batch);
    return ODP_OK;
}

static void add_row(odp_batch *batch, odp_row row, uint8_t op)
{
    for (int column = 0; column < batch->column_count; column++)
        odp_batch_set(batch, column, odp_row_cell(row, column));
    odp_batch_end_row(batch, op);
}

/* Both rows of an update go into one block. */
static odp_status make_room(odp_recorder *recorder, odp_error *err)
{
    if (!recorder->batch) recorder->batch = odp_batch_new(recorder->table->schema.count);
    const odp_batch *batch = recorder->batch;
    if (!batch) return odp_fail_memory(err);
    return odp_batch_is_full(batch) || batch->row_count == ODP_BATCH_ROWS - 1 ? flush(recorder, err) : ODP_OK;
}

odp_status odp_recorder_change(odp_recorder *recorder, odp_row before, odp_row after, odp_error *err)
{
    ODP_TRY(make_room(recorder, err));
    odp_batch *batch = recorder->batch;
    if (before.batch) add_row(batch, before, after.batch ? ODP_OP_BEFORE : ODP_OP_DELETE);
    if (after.batch) add_row(batch, after, before.batch ? ODP_OP_UPDATE : ODP_OP_INSERT);
    ++*(!before.batch ? &recorder->step.inserted : after.batch ? &recorder->step.updated : &recorder->step.deleted);
    return ODP_OK;
}

static odp_status write_blocks(odp_recorder *recorder, odp_stream *rows, odp_error *err)
{
    for (const odp_batch *batch;;) {
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(write_block(recorder, batch, err));
    }
}

odp_status odp_recorder_keep_table(odp_recorder *recorder, odp_error *err)
{
    odp_stream *rows;
    odp_status rc = odp_reader_open(recorder->table, &rows, err);
    if (rc == ODP_OK) rc = write_blocks(recorder, rows, err);
    odp_stream_close(rows);
    return rc;
}

static void free_recorder(odp_recorder *recorder)
{
    sqlite3_finalize(recorder->insert);
    odp_encoder_free(recorder->encoder);
    odp_batch_free(recorder->batch);
}

odp_status odp_recorder_close(odp_recorder *recorder, odp_status rc, odp_error *err)
{
    odp_step *step = &recorder->step;
    if (rc == ODP_OK) rc = flush(recorder, err);
    if (rc == ODP_OK && (step->first_block || !odp_step_is(step, ODP_STEP_CHANGE))) {
        step->layout_after = recorder->table->layout;
        recorder->table->last_sync = step->sync;
        rc = odp_record_run(recorder->table->db, odp_sql_step_save, members, step, err);
    }
    free_recorder(recorder);
    return rc;
}

/* A sorter may have parted the rows of an update. */
static odp_status write_changes(odp_recorder *recorder, odp_stream *rows, odp_error *err)
{
    for (odp_row row = {0};;) {
        ODP_TRY(odp_stream_step(rows, &row, err));
        if (!row.batch) return flush(recorder, err);
        uint8_t op = row.batch->ops[row.index];
        if (op != ODP_OP_UPDATE || !recorder->batch || recorder->batch->row_count == ODP_BATCH_ROWS)
            ODP_TRY(make_room(recorder, err));
        add_row(recorder->batch, row, op);
    }
}

odp_status odp_history_replace_rows(const odp_table *table, const odp_step *step, odp_stream *rows, odp_error *err)
{
    odp_table as_it_was = {.db = table->db, .schema = *rows->schema};
    odp_recorder recorder = {.table = &as_it_was};
    odp_status rc = (odp_step_is(step, ODP_STEP_CHANGE) ? write_changes : write_blocks)(&recorder, rows, err);
    free_recorder(&recorder);
    ODP_TRY(rc);
    ODP_TRY(odp_db_exec(table->db, err, "DELETE FROM odp_history WHERE id BETWEEN %lld AND %lld",
                        (long long)step->first_block, (long long)step->last_block));
    return odp_checksum_write(
        table->db, err,
        "UPDATE odp_steps SET first_block = %lld, last_block = %lld WHERE id = %lld RETURNING 'odp_steps', *",
        (long long)recorder.step.first_block, (long long)recorder.step.last_block, (long long)step->id);
}

/* Replaces the kind with our own constant, so that a step owns nothing. */
static odp_status settle_kind(odp_step *step, odp_error *err)
{
    static const char *const kinds[] = {ODP_STEP_LOAD, ODP_STEP_CHANGE, ODP_STEP_LAYOUT, ODP_STEP_ARCHIVE,
                                        ODP_STEP_CLEAR};
    for (int i = 0; i < ODP_COUNT(kinds); i++) {
        if (!odp_step_is(step, kinds[i])) continue;
        step->kind = kinds[i];
        return ODP_OK;
    }
    return odp_fail(err, ODP_CORRUPT, "the history is damaged: there is no step of kind %s", step->kind);
}

odp_status odp_history_next_step(const odp_table *table, int64_t after, odp_step *step, odp_error *err)
{
    sqlite3_stmt *find;
    bool found;
    odp_arena arena = {0};
    *step = (odp_step){.kind = ""};
    ODP_TRY(odp_db_prepare(table->db, &find, err,
                           "SELECT * FROM \"%w\".odp_steps WHERE table_id = %lld AND id > %lld ORDER BY id",
                           table->database, (long long)table->id, (long long)after));
    odp_status rc = odp_db_step(find, &found, err);
    if (rc == ODP_OK && found) rc = odp_record_read(find, members, step, &arena, err);
    if (rc == ODP_OK && found) rc = settle_kind(step, err);
    sqlite3_finalize(find);
    odp_arena_free(&arena);
    /* A step that does not come later shows a damaged tree, which would be walked for ever. */
    if (rc == ODP_OK && (found ? step->previous > after || step->id <= after : table->last_step > after))
        return odp_fail_damaged(err, "the history is damaged: a step is missing");
    return rc;
}

odp_status odp_history_step_at(const odp_table *table, int64_t sync, int64_t *id, odp_error *err)
{
    odp_step next;
    ODP_TRY(odp_checksum_select(
        table->db, "id", id, err,
        "SELECT * FROM \"%w\".odp_steps WHERE table_id = %lld AND sync <= %lld ORDER BY id DESC LIMIT 1",
        table->database, (long long)table->id, (long long)sync));
    /* The step that is meant may have been passed over for its damage. */
    return odp_history_next_step(table, *id, &next, err);
}

odp_status odp_history_rows(const odp_table *table, const odp_step *step, const odp_schema *schema, odp_stream **stream,
                            odp_error *err)
{
    sqlite3_stmt *find;
    *stream = NULL;
    /* By counting, so that a block that is missing shows as damage and not as fewer changes. */
    ODP_TRY(
        odp_db_prepare(table->db, &find, err,
                       "SELECT n, data, ops, 0%s FROM (SELECT max(?1 + 1, %lld) AS n) LEFT JOIN \"%w\".odp_history ON "
                       "id = n WHERE n <= %lld",
                       odp_blocks_checksum_column(table->has_checksums), (long long)step->first_block, table->database,
                       (long long)step->last_block));
    return odp_blocks_open(schema, find, NULL, stream, err);
}

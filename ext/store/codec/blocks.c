#include "store/codec/blocks.h"

#include "store/checksum.h"
#include "store/codec/block.h"

enum { POSITION, DATA, OPS, DETAIL, CHECKSUM };

typedef struct blocks {
    odp_stream stream;
    sqlite3_stmt *find;
    sqlite3_stmt *consume;
    odp_batch *batch;
} blocks;

odp_status odp_blocks_check_place(sqlite3_stmt *found, odp_value *data, odp_value *ops, odp_error *err)
{
    odp_value position;
    ODP_TRY(odp_db_column(found, POSITION, &position, err));
    ODP_TRY(odp_db_column(found, DATA, data, err));
    ODP_TRY(odp_db_column(found, OPS, ops, err));
    if (data->kind == ODP_NULL) return odp_fail_damaged(err, "a stored block is missing");
    if (sqlite3_column_count(found) <= CHECKSUM ||
        sqlite3_column_int64(found, CHECKSUM) ==
            odp_checksum_place(&position, sqlite3_column_int64(found, DETAIL), ops, odp_checksum_head(data)))
        return ODP_OK;
    return odp_fail_damaged(err, "a stored block is damaged, or belongs elsewhere");
}

static odp_status decode(blocks *self, odp_error *err)
{
    odp_value data;
    odp_value ops;
    ODP_TRY(odp_blocks_check_place(self->find, &data, &ops, err));
    ODP_TRY(odp_block_decode(&data, &ops, self->stream.schema, self->batch, err));
    data.bytes = odp_arena_copy(&self->batch->arena, data.bytes, data.size);
    if (!data.bytes) return odp_fail_memory(err);
    self->batch->encoded = data;
    return ODP_OK;
}

static odp_status move_past(blocks *self, const sqlite3_value *position, odp_error *err)
{
    if (!position || sqlite3_bind_value(self->find, 1, position) != SQLITE_OK) return odp_fail_memory(err);
    if (!self->consume) return ODP_OK;
    if (sqlite3_bind_value(self->consume, 1, position) != SQLITE_OK) return odp_fail_memory(err);
    return odp_db_run(self->consume, err);
}

static odp_status blocks_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    blocks *self = (blocks *)stream;
    bool found;
    *batch = NULL;
    ODP_TRY(odp_db_step(self->find, &found, err));
    if (!found) return ODP_OK;
    odp_status rc = decode(self, err);
    sqlite3_value *position = sqlite3_value_dup(sqlite3_column_value(self->find, POSITION));
    sqlite3_reset(self->find);
    if (rc == ODP_OK) rc = move_past(self, position, err);
    sqlite3_value_free(position);
    if (rc == ODP_OK) *batch = self->batch;
    return rc;
}

static void blocks_close(odp_stream *stream)
{
    blocks *self = (blocks *)stream;
    sqlite3_finalize(self->find);
    sqlite3_finalize(self->consume);
    odp_batch_free(self->batch);
    odp_free(self);
}

odp_status odp_blocks_open(const odp_schema *schema, sqlite3_stmt *find, sqlite3_stmt *consume, odp_stream **stream,
                           odp_error *err)
{
    blocks *self = odp_alloc(sizeof *self);
    odp_batch *batch = self ? odp_batch_new(schema->count) : NULL;
    *stream = NULL;
    if (!batch) {
        sqlite3_finalize(find);
        sqlite3_finalize(consume);
        odp_free(self);
        return odp_fail_memory(err);
    }
    *self = (blocks){{schema, blocks_next, blocks_close}, find, consume, batch};
    sqlite3_bind_int(find, 1, 0);
    *stream = &self->stream;
    return ODP_OK;
}

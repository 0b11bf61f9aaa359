#include "sync/apply/renumber.h"

#include "store/tables/reader.h"

enum { HASH, NUMBER, PAIR_COLUMNS };

typedef struct renumberer {
    odp_stream stream;
    const odp_application *application;
    odp_schema pair_schema;
    odp_sorter *pairs;     /* each stored record's hash and number, by hash */
    odp_sorter *by_hash;   /* the new records, with their hash in place of the number */
    odp_sorter *by_number; /* the result */
    odp_stream *sorted;
    int64_t last_number;
    uint64_t hashes[ODP_BATCH_ROWS];
    uint8_t ops[ODP_BATCH_ROWS];
} renumberer;

/* Over the fields that both the stored and the new records have. */
static void hash_rows(renumberer *self, const odp_batch *batch)
{
    const odp_schema *schema = self->stream.schema;
    uint64_t of_value[ODP_BATCH_ROWS];
    memset(self->hashes, 0, sizeof self->hashes);
    for (int column = 0; column < schema->count; column++) {
        const odp_column *cells = &batch->columns[column];
        const odp_field *field = &schema->fields[column];
        if (field->role != ODP_ROLE_DATA || field->dropped || field->generated || self->application->is_new[column])
            continue;
        for (int i = 0; i < cells->value_count; i++)
            of_value[i] = odp_value_hash(odp_hash_word((uint64_t)column + 1, cells->values[i].kind), &cells->values[i]);
        for (int row = 0; row < batch->row_count; row++)
            self->hashes[row] = odp_hash_word(self->hashes[row], of_value[cells->codes[row]]);
    }
}

static odp_status add_pairs(renumberer *self, const odp_batch *batch, odp_batch *pairs, odp_error *err)
{
    hash_rows(self, batch);
    odp_batch_clear(pairs);
    for (int row = 0; row < batch->row_count; row++) {
        odp_value cells[PAIR_COLUMNS] = {[HASH] = odp_int((int64_t)self->hashes[row]),
                                         [NUMBER] =
                                             *odp_batch_cell(batch, self->application->plan->arrival_column, row)};
        odp_batch_add(pairs, cells, ODP_OP_PUT);
        self->last_number = cells[NUMBER].integer;
    }
    ODP_TRY(odp_batch_seal(pairs, err));
    ODP_TRY(odp_cancel_check(self->application->cancel, err));
    return odp_sorter_copy(self->pairs, pairs, err);
}

static odp_status sort_stored(renumberer *self, odp_error *err)
{
    for (int column = 0; column < PAIR_COLUMNS; column++) {
        odp_field field = {.name = "n", .type = ODP_TYPE_INTEGER, .slot = column, .key = column == HASH};
        ODP_TRY(odp_schema_add(&self->pair_schema, &field, err));
    }
    ODP_TRY(odp_schema_index_keys(&self->pair_schema, err));
    ODP_TRY(odp_sorter_open(NULL, 0, &self->pair_schema, &self->pairs, err));
    odp_stream *stored = NULL;
    const odp_batch *batch;
    odp_batch *pairs = odp_batch_new(PAIR_COLUMNS);
    odp_status rc = pairs ? odp_reader_open(self->application->table, &stored, err) : odp_fail_memory(err);
    while (rc == ODP_OK && (rc = stored->next(stored, &batch, err)) == ODP_OK && batch)
        rc = add_pairs(self, batch, pairs, err);
    odp_stream_close(stored);
    odp_batch_free(pairs);
    return rc;
}

/* Adds a copy of the batch that has `hashes` in place of its numbers, and `ops`. */
static odp_status add_numbered(renumberer *self, const odp_batch *batch, odp_sorter *sorter, odp_error *err)
{
    odp_batch *copy;
    ODP_TRY(odp_cancel_check(self->application->cancel, err));
    ODP_TRY(odp_batch_copy(batch, self->stream.schema->count, &copy, err));
    odp_value *numbers = odp_batch_own_column(copy, self->application->plan->arrival_column);
    if (!numbers) {
        odp_batch_free(copy);
        return odp_fail_memory(err);
    }
    for (int row = 0; row < copy->row_count; row++) numbers[row] = odp_int((int64_t)self->hashes[row]);
    memcpy(copy->ops, self->ops, sizeof self->ops);
    return odp_sorter_take(sorter, copy, err);
}

static odp_status sort_new(renumberer *self, odp_stream *records, odp_error *err)
{
    ODP_TRY(odp_sorter_open(NULL, 0, self->stream.schema, &self->by_hash, err));
    for (const odp_batch *batch;;) {
        ODP_TRY(records->next(records, &batch, err));
        if (!batch) return ODP_OK;
        hash_rows(self, batch);
        ODP_TRY(add_numbered(self, batch, self->by_hash, err));
    }
}

static odp_status match(renumberer *self, odp_error *err)
{
    odp_stream *pairs;
    odp_stream *records;
    odp_row pair = {0};
    bool has_twin = false; /* the next pair has the hash of the one before it */
    int64_t twin_hash = 0;
    ODP_TRY(odp_sorter_open(NULL, 0, self->stream.schema, &self->by_number, err));
    ODP_TRY(odp_sorter_finish(self->pairs, &pairs, NULL, err));
    ODP_TRY(odp_sorter_finish(self->by_hash, &records, NULL, err));
    ODP_TRY(odp_stream_step(pairs, &pair, err));
    for (const odp_batch *batch;;) {
        ODP_TRY(records->next(records, &batch, err));
        if (!batch) return odp_sorter_finish(self->by_number, &self->sorted, NULL, err);
        for (int row = 0; row < batch->row_count; row++) {
            int64_t hash = odp_batch_cell(batch, self->application->plan->arrival_column, row)->integer;
            while (pair.batch && odp_row_cell(pair, HASH)->integer < hash) ODP_TRY(odp_stream_step(pairs, &pair, err));
            bool is_stored = pair.batch && odp_row_cell(pair, HASH)->integer == hash;
            self->hashes[row] = (uint64_t)(is_stored ? odp_row_cell(pair, NUMBER)->integer : ++self->last_number);
            if (is_stored) ODP_TRY(odp_stream_step(pairs, &pair, err));
            bool had_twin = has_twin && hash == twin_hash;
            has_twin = is_stored && pair.batch && odp_row_cell(pair, HASH)->integer == hash;
            twin_hash = hash;
            self->ops[row] = had_twin || has_twin ? ODP_OP_INSERT : ODP_OP_PUT;
        }
        ODP_TRY(add_numbered(self, batch, self->by_number, err));
    }
}

static odp_status next_batch(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    odp_stream *sorted = ((renumberer *)stream)->sorted;
    return sorted->next(sorted, batch, err);
}

static void close_stream(odp_stream *stream)
{
    renumberer *self = (renumberer *)stream;
    odp_sorter_close(self->pairs);
    odp_sorter_close(self->by_hash);
    odp_sorter_close(self->by_number);
    odp_schema_free(&self->pair_schema);
    odp_free(self);
}

odp_status odp_renumber_open(const odp_application *application, odp_stream *records, odp_stream **stream,
                             odp_error *err)
{
    renumberer *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){records->schema, next_batch, close_stream};
    self->application = application;
    *stream = &self->stream;
    ODP_TRY(sort_stored(self, err));
    ODP_TRY(sort_new(self, records, err));
    return match(self, err);
}

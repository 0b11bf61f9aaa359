#include "sync/apply/sap_key.h"

#include "core/key.h"
#include "store/sort/sorter.h"
#include "store/tables/storage.h"

/* The place in the narrow schema of a column of the plan. -1 stays, and a field that is not stored yet becomes it. */
static odp_status include(odp_narrow_reader *reader, const odp_table *table, const odp_plan *plan, int column,
                          int *place, odp_error *err)
{
    int stored = column < 0 ? -1 : odp_schema_find(&table->schema, plan->wire.fields[column].name);
    *place = stored < 0 ? -1 : odp_schema_find(&reader->schema, table->schema.fields[stored].name);
    if (stored < 0 || *place >= 0) return ODP_OK;
    *place = reader->schema.count;
    return odp_schema_add(&reader->schema, &table->schema.fields[stored], err);
}

static odp_status include_all(odp_narrow_reader *reader, const odp_table *table, const odp_plan *plan,
                              odp_columns columns, odp_columns *places, odp_error *err)
{
    if (!(places->items = odp_arena_alloc(&reader->schema.arena, (size_t)columns.count * sizeof *places->items)))
        return odp_fail_memory(err);
    for (int i = 0; i < columns.count; i++) {
        ODP_TRY(include(reader, table, plan, columns.items[i], &places->items[places->count], err));
        places->count += places->items[places->count] >= 0;
    }
    return ODP_OK;
}

odp_status odp_narrow_reader_open(odp_narrow_reader *reader, const odp_table *table, const odp_plan *plan,
                                  bool with_amounts, odp_error *err)
{
    for (int i = 0; i < table->schema.key_count; i++)
        ODP_TRY(odp_schema_add(&reader->schema, &table->schema.fields[table->schema.keys[i]], err));
    ODP_TRY(include_all(reader, table, plan, plan->sap_key, &reader->sap_key, err));
    if (with_amounts) ODP_TRY(include_all(reader, table, plan, plan->amounts, &reader->amounts, err));
    ODP_TRY(include(reader, table, plan, plan->mode_column, &reader->mode_column, err));
    ODP_TRY(include(reader, table, plan, plan->counter_column, &reader->counter_column, err));
    ODP_TRY(include(reader, table, plan, plan->record_mode_column, &reader->record_mode_column, err));
    ODP_TRY(odp_schema_index_keys(&reader->schema, err));
    return odp_storage_of(table)->read(table, &reader->schema, &reader->rows, err);
}

odp_status odp_narrow_reader_step(odp_narrow_reader *reader, odp_row *row, odp_error *err)
{
    if (row->index == 0) ODP_TRY(odp_cancel_check(reader->cancel, err));
    return odp_stream_step(reader->rows, row, err);
}

odp_marks odp_narrow_reader_marks(const odp_narrow_reader *reader, odp_row row)
{
    return odp_marks_in(row, reader->mode_column, reader->counter_column, reader->record_mode_column);
}

void odp_narrow_reader_close(odp_narrow_reader *reader)
{
    odp_stream_close(reader->rows);
    odp_schema_free(&reader->schema);
}

static void encode(odp_columns columns, odp_row row, odp_buf *out)
{
    for (int i = 0; i < columns.count; i++) odp_key_add_value(odp_row_cell(row, columns.items[i]), out);
}

static odp_status find_repeat(const odp_narrow_reader *reader, odp_stream *sorted, bool needs_other_amounts,
                              bool *repeats, odp_error *err)
{
    odp_buf spelled[2] = {0}; /* in turn: the key and then the amounts, of this row and the one before */
    odp_row row = {0};
    odp_status rc = ODP_OK;
    for (int turn = 0; !*repeats && (rc = odp_stream_step(sorted, &row, err)) == ODP_OK && row.batch; turn = !turn) {
        odp_buf *now = &spelled[turn];
        const odp_buf *before = &spelled[!turn];
        now->size = 0;
        if (odp_narrow_reader_marks(reader, row).change_mode == 'D') continue;
        encode(reader->sap_key, row, now);
        size_t key_size = now->size;
        encode(reader->amounts, row, now);
        if ((rc = odp_buf_check(now, err)) != ODP_OK) break;
        *repeats = before->size >= key_size && !odp_bytes_compare(before->data, key_size, now->data, key_size) &&
                   (!needs_other_amounts || odp_bytes_compare(before->data, before->size, now->data, now->size));
    }
    odp_buf_free(&spelled[0]);
    odp_buf_free(&spelled[1]);
    return rc;
}

odp_status odp_sap_key_repeats(const odp_table *table, const odp_plan *plan, bool needs_other_amounts,
                               const odp_cancel *cancel, bool *repeats, odp_error *err)
{
    odp_narrow_reader reader = {.cancel = cancel};
    odp_sorter *sorter = NULL;
    odp_stream *sorted;
    const odp_batch *batch;
    *repeats = false;
    odp_status rc = odp_narrow_reader_open(&reader, table, plan, needs_other_amounts, err);
    odp_schema by_sap_key = odp_schema_keyed_by(&reader.schema, reader.sap_key);
    if (rc == ODP_OK) rc = odp_sorter_open(NULL, 0, &by_sap_key, &sorter, err);
    while (rc == ODP_OK && (rc = reader.rows->next(reader.rows, &batch, err)) == ODP_OK && batch) {
        rc = odp_cancel_check(cancel, err);
        if (rc == ODP_OK) rc = odp_sorter_copy(sorter, batch, err);
    }
    if (rc == ODP_OK) rc = odp_sorter_finish(sorter, &sorted, NULL, err);
    if (rc == ODP_OK) rc = find_repeat(&reader, sorted, needs_other_amounts, repeats, err);
    odp_sorter_close(sorter);
    odp_narrow_reader_close(&reader);
    return rc;
}

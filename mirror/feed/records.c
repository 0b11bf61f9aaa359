#include "feed/records.h"

#include "core/key.h"
#include "store/tables/table.h"

static const odp_field added_fields[] = {
    {.name = "_op", .length = 1, .scale = -1},
    {.name = "_sync", .edm = ODP_EDM_INT64, .type = ODP_TYPE_INTEGER, .scale = -1},
    {.name = "_seq", .edm = ODP_EDM_INT64, .type = ODP_TYPE_INTEGER, .scale = -1},
};

/* An update's old values are no record. */
static bool is_record(const feed_records *self, odp_row row)
{
    return self->op || row.batch->ops[row.index] != ODP_OP_BEFORE;
}

static odp_status advance(feed_records *self, odp_error *err)
{
    do ODP_TRY(odp_stream_step(self->rows, &self->next, err));
    while (self->next.batch && !is_record(self, self->next));
    return ODP_OK;
}

static void add_record(feed_records *self, odp_row row)
{
    uint8_t op = row.batch->ops[row.index];
    const char *letter = op == ODP_OP_INSERT ? "I" : op == ODP_OP_DELETE ? "D" : "U";
    odp_value cells[] = {odp_text(self->op ? self->op : letter), odp_int(self->sync), odp_int(++self->seq)};
    odp_batch_add(self->added, cells, 0);
    self->left--;
    if (!self->keys) return;
    if (self->partition)
        feed_partition_add_key(self->partition, row, self->keys);
    else
        odp_key_json(self->rows->schema, row, self->keys);
    odp_buf_byte(self->keys, '\n');
}

static odp_status next_records(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    feed_records *self = (feed_records *)stream;
    odp_row taken[ODP_BATCH_ROWS];
    int count = 0;
    *batch = NULL;
    if (!self->next.batch || self->left <= 0) return ODP_OK;
    odp_batch_clear(self->fields);
    odp_batch_clear(self->added);
    for (odp_row row = self->next; row.index < row.batch->row_count && self->left; row.index++) {
        if (!is_record(self, row)) continue;
        add_record(self, row);
        taken[count++] = self->next = row;
    }
    odp_batch_gather(self->fields, taken, count);
    ODP_TRY(odp_batch_seal(self->fields, err));
    ODP_TRY(odp_batch_seal(self->added, err));
    if (self->keys) ODP_TRY(odp_buf_check(self->keys, err));
    ODP_TRY(advance(self, err));
    int field_count = self->fields->column_count;
    memcpy(self->joined.columns, self->fields->columns, (size_t)field_count * sizeof(odp_column));
    memcpy(self->joined.columns + field_count, self->added->columns, ODP_COUNT(added_fields) * sizeof(odp_column));
    self->joined.row_count = count;
    *batch = &self->joined;
    return ODP_OK;
}

odp_status feed_records_open(feed_records *records, odp_stream *rows, const char *op, int64_t skip, odp_error *err)
{
    *records = (feed_records){.stream = {&records->schema, next_records, NULL}, .rows = rows, .op = op};
    ODP_TRY(odp_schema_copy(&records->schema, rows->schema, err));
    for (int i = 0; i < ODP_COUNT(added_fields); i++) {
        if (odp_schema_find(rows->schema, added_fields[i].name) >= 0)
            return odp_fail_hint(err, ODP_ERROR, "leave that field out with odp-mirror set --fields",
                                 "the table has a field %s, and a feed needs that name", added_fields[i].name);
        ODP_TRY(odp_schema_add(&records->schema, &added_fields[i], err));
    }
    records->fields = odp_batch_new(rows->schema->count);
    records->added = odp_batch_new(ODP_COUNT(added_fields));
    records->joined.column_count = records->schema.count;
    records->joined.columns = odp_alloc((size_t)records->schema.count * sizeof(odp_column));
    if (!records->fields || !records->added || !records->joined.columns) return odp_fail_memory(err);
    ODP_TRY(advance(records, err));
    for (; skip > 0 && records->next.batch; skip--) ODP_TRY(advance(records, err));
    return skip ? odp_fail(err, ODP_CORRUPT, "the feed's position is damaged: it lies past the last row") : ODP_OK;
}

bool feed_records_remain(const feed_records *records)
{
    return records->next.batch;
}

void feed_records_close(feed_records *records)
{
    odp_schema_free(&records->schema);
    odp_batch_free(records->fields);
    odp_batch_free(records->added);
    odp_free(records->joined.columns);
}

#include "store/tables/reader.h"

#include "store/tables/storage.h"

/* Passes the stored rows on, and fails unless they are as many as the table had when it was opened. */
typedef struct counter {
    odp_stream stream;
    odp_stream *stored;
    int64_t found, expected;
} counter;

static odp_status counter_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    counter *self = (counter *)stream;
    ODP_TRY(self->stored->next(self->stored, batch, err));
    if (*batch) self->found += (*batch)->row_count;
    return *batch && self->found <= self->expected ? ODP_OK : odp_table_check_count(self->found, self->expected, err);
}

static void counter_close(odp_stream *stream)
{
    odp_stream_close(((counter *)stream)->stored);
    odp_free(stream);
}

odp_status odp_reader_open_as(const odp_table *table, const odp_schema *schema, odp_stream **stream, odp_error *err)
{
    counter *self = odp_alloc(sizeof *self);
    *stream = NULL;
    if (!self) return odp_fail_memory(err);
    *self = (counter){.stream = {schema, counter_next, counter_close}, .expected = table->rows};
    odp_status rc = odp_storage_of(table)->read(table, schema, &self->stored, err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        counter_close(&self->stream);
    return rc;
}

odp_status odp_reader_open(const odp_table *table, odp_stream **stream, odp_error *err)
{
    *stream = NULL;
    ODP_TRY(odp_table_require_rows(table, err));
    return odp_reader_open_as(table, &table->schema, stream, err);
}

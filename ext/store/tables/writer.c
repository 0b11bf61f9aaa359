#include "store/tables/writer.h"

odp_status odp_writer_open(odp_writer *writer, odp_table *table, odp_error *err)
{
    *writer = (odp_writer){.table = table, .storage = odp_storage_of(table), .raw = {.table = table}};
    return writer->storage->edit(table, &writer->editor, err);
}

odp_status odp_writer_find(odp_writer *writer, odp_row key, odp_row *found, odp_error *err)
{
    return writer->storage->find(writer->editor, key, found, err);
}

odp_status odp_writer_change(odp_writer *writer, odp_row before, odp_row after, odp_error *err)
{
    ODP_TRY(odp_raw_change(&writer->raw, before, after, err));
    writer->table->rows += (after.batch != NULL) - (before.batch != NULL);
    return writer->storage->change(writer->editor, before, after, err);
}

odp_status odp_writer_append(odp_writer *writer, const odp_batch *batch, odp_error *err)
{
    ODP_TRY(odp_raw_append(&writer->raw, batch, err));
    writer->table->rows += batch->row_count;
    return writer->storage->append(writer->editor, batch, err);
}

odp_status odp_writer_close(odp_writer *writer, odp_status rc, odp_error *err)
{
    if (rc == ODP_OK) rc = writer->storage->finish(writer->editor, err);
    if (rc == ODP_OK) rc = odp_raw_finish(&writer->raw, err);
    writer->storage->close(writer->editor);
    odp_raw_close(&writer->raw);
    return rc;
}

odp_status odp_writer_fill(odp_table *table, odp_stream *rows, odp_error *err)
{
    odp_writer writer;
    const odp_batch *batch;
    odp_status rc = odp_writer_open(&writer, table, err);
    while (rc == ODP_OK && (rc = rows->next(rows, &batch, err)) == ODP_OK && batch)
        rc = odp_writer_append(&writer, batch, err);
    return odp_writer_close(&writer, rc, err);
}

#include "ui/listing.h"

#include <stdarg.h>
#include <stdio.h>

#include "ui/output.h"

/* The cells, each ended by a NUL, as a stream. */
typedef struct cell_stream {
    odp_stream stream;
    const odp_buf *cells;
    size_t read_bytes;
    odp_batch *batch;
} cell_stream;

void cli_listing_add(cli_listing *listing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *room = odp_buf_room(&listing->cells, size);
    if (!room) return;
    va_start(arguments, format);
    vsnprintf(room, size, format, arguments);
    va_end(arguments);
    listing->cells.size += strlen(room) + 1;
}

static odp_status next_cells(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    cell_stream *self = (cell_stream *)stream;
    odp_batch_clear(self->batch);
    while (self->read_bytes < self->cells->size && !odp_batch_is_full(self->batch)) {
        for (int i = 0; i < stream->schema->count && self->read_bytes < self->cells->size; i++) {
            odp_value cell = odp_text(self->cells->data + self->read_bytes);
            odp_batch_set(self->batch, i, &cell);
            self->read_bytes += cell.size + 1;
        }
        odp_batch_end_row(self->batch, 0);
    }
    *batch = self->batch->row_count ? self->batch : NULL;
    return odp_batch_seal(self->batch, err);
}

odp_status cli_listing_print(const cli_listing *listing, odp_error *err)
{
    ODP_TRY(odp_buf_check(&listing->cells, err));
    odp_schema schema = {0};
    cell_stream cells = {.stream = {.schema = &schema, .next = next_cells}, .cells = &listing->cells};
    cells.batch = odp_batch_new(listing->column_count);
    odp_status rc = cells.batch ? ODP_OK : odp_fail_memory(err);
    for (int i = 0; rc == ODP_OK && i < listing->column_count; i++) {
        const cli_heading *heading = &listing->headings[i];
        odp_field field = {.name = heading->title, .type = heading->right_aligned ? ODP_TYPE_INTEGER : ODP_TYPE_TEXT};
        rc = odp_schema_add(&schema, &field, err);
    }
    if (rc == ODP_OK) rc = cli_output_show(export_aligned, &(export_job){.rows = &cells.stream}, err);
    odp_batch_free(cells.batch);
    odp_schema_free(&schema);
    return rc;
}

void cli_listing_free(cli_listing *listing)
{
    odp_buf_free(&listing->cells);
}

#include "export/files/pieces.h"

static odp_status read_ahead(export_pieces *self, odp_error *err)
{
    if (self->next.batch || self->has_ended) return ODP_OK;
    ODP_TRY(self->source->next(self->source, &self->next.batch, err));
    self->has_ended = !self->next.batch;
    return ODP_OK;
}

static odp_status copy_part(export_pieces *self, int count, odp_error *err)
{
    odp_row rows[ODP_BATCH_ROWS];
    if (!self->part) self->part = odp_batch_new(self->next.batch->column_count);
    if (!self->part) return odp_fail_memory(err);
    for (int i = 0; i < count; i++) rows[i] = (odp_row){self->next.batch, self->next.index + i};
    odp_batch_clear(self->part);
    odp_batch_gather(self->part, rows, count);
    return odp_batch_seal(self->part, err);
}

static odp_status next_rows(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    export_pieces *self = (export_pieces *)stream;
    *batch = NULL;
    if (self->row_count == self->limit) return ODP_OK;
    ODP_TRY(read_ahead(self, err));
    const odp_batch *whole = self->next.batch;
    if (!whole) return ODP_OK;
    int count = whole->row_count - self->next.index;
    if (count > self->limit - self->row_count) count = (int)(self->limit - self->row_count);
    if (count < whole->row_count) ODP_TRY(copy_part(self, count, err));
    *batch = count < whole->row_count ? self->part : whole;
    self->row_count += count;
    self->next.index += count;
    if (self->next.index == whole->row_count) self->next = (odp_row){0};
    return ODP_OK;
}

export_pieces export_pieces_of(odp_stream *rows, int64_t limit)
{
    return (export_pieces){.stream = {rows->schema, next_rows, NULL}, .source = rows, .limit = limit};
}

odp_status export_pieces_advance(export_pieces *pieces, bool *has_rows, odp_error *err)
{
    pieces->row_count = 0;
    odp_status rc = read_ahead(pieces, err);
    *has_rows = rc == ODP_OK && pieces->next.batch;
    return rc;
}

void export_pieces_free(export_pieces *pieces)
{
    odp_batch_free(pieces->part);
    pieces->part = NULL;
}

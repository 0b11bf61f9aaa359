#include "sql/live/head.h"

#include "sql/live/identity.h"

typedef struct head {
    odp_stream stream;
    odp_client *client;
    odp_read read; /* its top is 0 once the rest is being read */
    odp_live_tally *tally;
    odp_stream *rows;
    odp_row_namer delivered;
    int64_t delivered_count; /* less those that the rest has passed over */
    odp_batch *others;
} head;

static odp_status remember(head *self, const odp_batch *batch, odp_error *err)
{
    for (int i = 0; i < batch->row_count && self->delivered_count + i < self->read.top; i++)
        ODP_TRY(odp_row_namer_name(&self->delivered, (odp_row){batch, i}, err));
    self->delivered_count += batch->row_count;
    return ODP_OK;
}

static odp_status keep_others(head *self, const odp_batch *batch, odp_error *err)
{
    odp_batch_clear(self->others);
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++) {
        bool was_delivered;
        ODP_TRY(odp_row_namer_forget(&self->delivered, row, &was_delivered, err));
        if (was_delivered)
            self->delivered_count--;
        else
            odp_batch_gather(self->others, &row, 1);
    }
    return odp_batch_seal(self->others, err);
}

static odp_status next_of_rest(head *self, const odp_batch **batch, odp_error *err)
{
    do {
        ODP_TRY(self->rows->next(self->rows, batch, err));
        if (self->delivered_count == 0) return ODP_OK;
        if (!*batch)
            return odp_fail_hint(err, ODP_LATER, "run the query again", "rows changed in SAP while it was read");
        ODP_TRY(keep_others(self, *batch, err));
    } while (self->others->row_count == 0);
    *batch = self->others;
    return ODP_OK;
}

/* More rows than were asked for come from a server that ignores $top. Fewer may have been cut to its own limit. */
static bool is_whole(int64_t rows, int64_t top)
{
    return rows > top || rows == 0;
}

static odp_status next_batch(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    head *self = (head *)stream;
    if (!self->read.top) return next_of_rest(self, batch, err);
    ODP_TRY(self->rows->next(self->rows, batch, err));
    if (*batch) return remember(self, *batch, err);
    if (is_whole(self->delivered_count, self->read.top)) return ODP_OK;
    self->read.top = 0;
    odp_stream_close(self->rows);
    ODP_TRY(odp_live_snapshot_open(self->client, &self->read, self->tally, &self->rows, err));
    self->others = odp_batch_new(stream->schema->count);
    return self->others ? next_of_rest(self, batch, err) : odp_fail_memory(err);
}

static void close_head(odp_stream *stream)
{
    head *self = (head *)stream;
    odp_stream_close(self->rows);
    odp_row_namer_free(&self->delivered);
    odp_batch_free(self->others);
    odp_free(self);
}

odp_status odp_live_head_open(odp_client *client, const odp_read *read, odp_live_tally *tally, odp_stream **stream,
                              odp_error *err)
{
    *stream = NULL;
    head *self = odp_alloc(sizeof *self);
    if (!self) return odp_fail_memory(err);
    *self = (head){.stream = {read->schema, next_batch, close_head}, .client = client, .read = *read, .tally = tally};
    odp_status rc = odp_live_snapshot_open(client, read, tally, &self->rows, err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        close_head(&self->stream);
    return rc;
}

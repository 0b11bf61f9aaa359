#include "sql/live/listed.h"

typedef struct list_stream {
    odp_stream stream;
    odp_list list;
    odp_schema schema;
    odp_batch *batch;
    int next_index;
} list_stream;

static odp_status next_rows(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    list_stream *self = (list_stream *)stream;
    odp_batch_clear(self->batch);
    while (self->next_index < self->list.row_count && !odp_batch_is_full(self->batch))
        if (self->list.fill(self->list.items, self->next_index++, self->batch)) odp_batch_end_row(self->batch, 0);
    *batch = NULL;
    ODP_TRY(odp_batch_seal(self->batch, err));
    if (self->batch->row_count) *batch = self->batch;
    return ODP_OK;
}

static void close_list(odp_stream *stream)
{
    list_stream *self = (list_stream *)stream;
    if (self->list.release) self->list.release(self->list.items);
    odp_batch_free(self->batch);
    odp_schema_free(&self->schema);
    odp_free(self);
}

odp_status odp_list_open(const odp_list *list, odp_stream **stream, odp_error *err)
{
    *stream = NULL;
    list_stream *self = odp_alloc(sizeof *self);
    if (!self) {
        if (list->release) list->release(list->items);
        return odp_fail_memory(err);
    }
    *self = (list_stream){{&self->schema, next_rows, close_list}, *list, .batch = odp_batch_new(list->column_count)};
    odp_status rc = self->batch ? ODP_OK : odp_fail_memory(err);
    for (int i = 0; rc == ODP_OK && i < list->column_count; i++) {
        odp_field field = {.name = list->columns[i].name, .type = list->columns[i].type};
        rc = odp_schema_add(&self->schema, &field, err);
    }
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        close_list(&self->stream);
    return rc;
}

void odp_list_set(odp_batch *batch, int column, odp_value value)
{
    odp_batch_set(batch, column, &value);
}

void odp_list_set_text(odp_batch *batch, int column, const char *text)
{
    odp_list_set(batch, column, text && *text ? odp_text(text) : (odp_value){0});
}

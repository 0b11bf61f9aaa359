#include "store/tables/erasure.h"

#include "store/tables/projection.h"

static unsigned effect_on(const odp_erasure *erasure, const odp_field *field)
{
    unsigned in_key = field->key ? ODP_ERASES_IN_KEY : 0;
    if (field->role != ODP_ROLE_DATA) return 0;
    if (odp_texts_have(erasure->excluded, field->name))
        return field->key && field->masked && !*field->mask_key ? 0 : ODP_ERASES_FIELD | in_key;
    return !field->masked && odp_texts_have(erasure->masked, field->name) ? ODP_ERASES_BY_MASK | in_key : 0;
}

/* NULL for a field that gets no new pseudonyms. */
static const odp_masker *masker_for(const odp_erasure *erasure, const odp_field *field)
{
    unsigned effect = effect_on(erasure, field);
    return effect & ODP_ERASES_BY_MASK ? erasure->masker : effect & ODP_ERASES_IN_KEY ? erasure->once : NULL;
}

unsigned odp_erasure_effect(const odp_erasure *erasure, const odp_schema *fields)
{
    unsigned effect = 0;
    for (int i = 0; i < fields->count; i++) effect |= effect_on(erasure, &fields->fields[i]);
    return effect;
}

odp_status odp_erasure_fields(const odp_erasure *erasure, const odp_schema *fields, odp_schema *erased, odp_error *err)
{
    for (int i = 0; i < fields->count; i++) {
        odp_field field = fields->fields[i];
        const odp_masker *masker = masker_for(erasure, &field);
        if (effect_on(erasure, &field) == ODP_ERASES_FIELD) continue;
        if (masker && field.type != ODP_TYPE_TEXT) {
            field.type = ODP_TYPE_TEXT;
            field.edm = ODP_EDM_STRING;
            field.precision = field.added_decimals = 0;
        }
        if (masker) field.mask_key = masker->key_id;
        field.masked |= masker != NULL;
        ODP_TRY(odp_schema_add(erased, &field, err));
    }
    return odp_schema_index_keys(erased, err);
}

typedef struct eraser {
    odp_stream stream;
    const odp_cancel *cancel;
    odp_stream *projected; /* which spells out a field that was no text */
    odp_batch *batch;      /* borrows from the batch of `projected` */
    const odp_masker *maskers[];
} eraser;

static odp_status eraser_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    eraser *self = (eraser *)stream;
    ODP_TRY(odp_cancel_check(self->cancel, err));
    ODP_TRY(self->projected->next(self->projected, batch, err));
    const odp_batch *from = *batch;
    if (!from) return ODP_OK;
    odp_batch_clear(self->batch);
    self->batch->row_count = from->row_count;
    memcpy(self->batch->ops, from->ops, (size_t)from->row_count);
    for (int column = 0; column < from->column_count; column++) {
        self->batch->columns[column] = from->columns[column];
        if (self->maskers[column]) ODP_TRY(odp_mask_column(self->maskers[column], self->batch, column, err));
    }
    *batch = self->batch;
    return ODP_OK;
}

static void eraser_close(odp_stream *stream)
{
    eraser *self = (eraser *)stream;
    odp_stream_close(self->projected);
    odp_batch_free(self->batch);
    odp_free(self);
}

odp_status odp_erasure_open(const odp_erasure *erasure, odp_stream *rows, const odp_schema *erased, odp_stream **stream,
                            odp_error *err)
{
    eraser *self = odp_alloc(sizeof *self + (size_t)erased->count * sizeof(const odp_masker *));
    *stream = NULL;
    if (!self) return odp_fail_memory(err);
    self->stream = (odp_stream){erased, eraser_next, eraser_close};
    self->cancel = erasure->cancel;
    self->batch = odp_batch_new(erased->count);
    for (int i = 0; i < erased->count; i++) {
        int origin = odp_schema_find_slot(rows->schema, erased->fields[i].slot);
        self->maskers[i] = masker_for(erasure, &rows->schema->fields[origin]);
    }
    odp_status rc = self->batch ? odp_projection_open(rows, erased, &self->projected, err) : odp_fail_memory(err);
    if (rc == ODP_OK)
        *stream = &self->stream;
    else
        eraser_close(&self->stream);
    return rc;
}

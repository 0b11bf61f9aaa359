#include "store/tables/projection.h"

#include "core/decimal.h"

typedef struct projection {
    odp_stream stream;
    odp_stream *from;
    odp_batch *batch; /* borrows codes and values from the batch of `from` */
    int origins[];
} projection;

int odp_schema_find_slot(const odp_schema *schema, int slot)
{
    for (int i = 0; i < schema->count; i++)
        if (schema->fields[i].slot == slot) return i;
    return -1;
}

static odp_value spell(const odp_value *value, const odp_field *origin, odp_arena *arena)
{
    odp_buf text = {0};
    if (value->kind == ODP_BLOB)
        for (uint32_t i = 0; i < value->size; i++) odp_buf_printf(&text, "%02X", (unsigned char)value->bytes[i]);
    else if (value->kind != ODP_INT && value->kind != ODP_REAL && value->kind != ODP_BIG_DECIMAL)
        return *value;
    else if (origin->type == ODP_TYPE_DECIMAL)
        odp_decimal_spell(value, origin->scale, &text);
    else
        odp_value_describe(value, &text);
    odp_value spelled = odp_bytes(ODP_TEXT, odp_arena_copy(arena, odp_buf_text(&text), text.size), text.size);
    arena->failed |= text.failed;
    odp_buf_free(&text);
    return spelled;
}

static odp_value convert(const odp_value *value, const odp_field *origin, const odp_field *field, odp_arena *arena)
{
    odp_decimal number;
    char text[ODP_DECIMAL_TEXT_BYTES];
    if (field->type == ODP_TYPE_TEXT) return spell(value, origin, arena);
    if (!odp_decimal_from_value(value, &number)) return *value;
    if (field->type == ODP_TYPE_FLOAT) return odp_real(odp_decimal_to_double(&number));
    odp_value converted = field->type == ODP_TYPE_DIGITS
                              ? odp_bytes(ODP_TEXT, text, odp_decimal_format(&number, field->scale, text))
                              : odp_decimal_to_value(&number, text);
    if (converted.size) converted.bytes = odp_arena_copy(arena, text, converted.size);
    return converted;
}

static odp_status projection_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    projection *self = (projection *)stream;
    const odp_batch *from;
    *batch = NULL;
    ODP_TRY(self->from->next(self->from, &from, err));
    if (!from) return ODP_OK;
    odp_batch_clear(self->batch);
    for (int i = 0; i < stream->schema->count; i++) {
        if (self->origins[i] < 0) continue;
        const odp_field *field = &stream->schema->fields[i];
        const odp_column *origin = &from->columns[self->origins[i]];
        self->batch->columns[i] = *origin;
        const odp_field *origin_field = &self->from->schema->fields[self->origins[i]];
        if (field->type == origin_field->type) continue;
        odp_value *values = odp_arena_alloc(&self->batch->arena, (size_t)origin->value_count * sizeof *values);
        for (int at = 0; values && at < origin->value_count; at++)
            values[at] = convert(&origin->values[at], origin_field, field, &self->batch->arena);
        self->batch->columns[i].values = values;
    }
    if (self->batch->arena.failed) return odp_fail_memory(err);
    self->batch->row_count = from->row_count;
    memcpy(self->batch->ops, from->ops, (size_t)from->row_count);
    *batch = self->batch;
    return ODP_OK;
}

static void projection_close(odp_stream *stream)
{
    projection *self = (projection *)stream;
    odp_batch_free(self->batch);
    odp_free(self);
}

odp_status odp_projection_open(odp_stream *from, const odp_schema *schema, odp_stream **stream, odp_error *err)
{
    projection *self = odp_alloc(sizeof *self + (size_t)schema->count * sizeof *self->origins);
    odp_batch *batch = self ? odp_batch_new(schema->count) : NULL;
    *stream = NULL;
    if (!batch) {
        odp_free(self);
        return odp_fail_memory(err);
    }
    self->stream = (odp_stream){schema, projection_next, projection_close};
    self->from = from;
    self->batch = batch;
    for (int i = 0; i < schema->count; i++)
        self->origins[i] = odp_schema_find_slot(from->schema, schema->fields[i].slot);
    *stream = &self->stream;
    return ODP_OK;
}

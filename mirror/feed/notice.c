#include "feed/notice.h"

enum { COLUMNS = 8 };

static const odp_field columns[COLUMNS] = {
    {.name = "position", .type = ODP_TYPE_INTEGER}, {.name = "name"},
    {.name = "key", .type = ODP_TYPE_BOOLEAN},      {.name = "type"},
    {.name = "length", .type = ODP_TYPE_INTEGER},   {.name = "decimals", .type = ODP_TYPE_INTEGER},
    {.name = "dropped", .type = ODP_TYPE_BOOLEAN},  {.name = "_sync", .type = ODP_TYPE_INTEGER},
};

static void describe(const odp_schema *fields, int index, int64_t sync, odp_value cells[COLUMNS])
{
    static const odp_value none = {0};
    const odp_field *field = &fields->fields[index];
    bool is_decimal = field->edm == ODP_EDM_DECIMAL;
    int length = is_decimal ? field->precision : odp_field_length(field);
    odp_value line[COLUMNS] = {odp_int(index + 1),
                               odp_text(field->name),
                               odp_int(field->key > 0),
                               odp_text(odp_edm_name(field->edm)),
                               length ? odp_int(length) : none,
                               is_decimal && field->scale >= 0 ? odp_int(field->scale) : none,
                               odp_int(field->dropped),
                               odp_int(sync)};
    memcpy(cells, line, sizeof line);
}

bool feed_notice_is_due(const odp_schema *before, const odp_schema *after)
{
    if (before->count != after->count) return true;
    for (int i = 0; i < after->count; i++) {
        odp_value old[COLUMNS];
        odp_value new[COLUMNS];
        describe(before, i, 0, old);
        describe(after, i, 0, new);
        for (int column = 0; column < COLUMNS; column++)
            if (!odp_value_equal(&old[column], &new[column])) return true;
        if (before->fields[i].type != after->fields[i].type) return true;
    }
    return false;
}

static odp_status next_lines(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    feed_notice *self = (feed_notice *)stream;
    odp_batch_clear(self->lines);
    for (; self->next < self->fields->count && !odp_batch_is_full(self->lines); self->next++) {
        if (self->known && odp_schema_find(self->known, self->fields->fields[self->next].name) >= 0) continue;
        odp_value cells[COLUMNS];
        describe(self->fields, self->next, self->sync, cells);
        odp_batch_add(self->lines, cells, 0);
    }
    *batch = self->lines->row_count ? self->lines : NULL;
    return odp_batch_seal(self->lines, err);
}

odp_status feed_notice_open(feed_notice *notice, const odp_schema *fields, const odp_schema *known, int64_t sync,
                            odp_error *err)
{
    *notice = (feed_notice){{&notice->columns, next_lines, NULL}, fields, known, sync, .lines = odp_batch_new(COLUMNS)};
    for (int i = 0; i < COLUMNS; i++) ODP_TRY(odp_schema_add(&notice->columns, &columns[i], err));
    return notice->lines ? ODP_OK : odp_fail_memory(err);
}

void feed_notice_close(feed_notice *notice)
{
    odp_schema_free(&notice->columns);
    odp_batch_free(notice->lines);
}

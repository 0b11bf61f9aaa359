#include "sql/live/columns.h"

#include "sql/live/amounts.h"

enum {
    LAST_BIT = 63,              /* stands for its own column and all later ones */
    LONGEST_SELECT_BYTES = 3500 /* with a filter, still within the 8 KB that proxies allow a request line */
};

static bool is_used(uint64_t used, int column)
{
    return used >> (column < LAST_BIT ? column : LAST_BIT) & 1;
}

/* The field may have changed in SAP since the table was created. One that did is named in no request. */
static odp_field as_declared_now(const odp_field *stored, const odp_source *source, bool *may_select)
{
    if (!source) return *stored;
    int index = odp_schema_find(&source->schema, stored->name);
    const odp_field *now = index < 0 ? NULL : &source->schema.fields[index];
    bool is_same = now && now->edm == stored->edm && now->type == stored->type && strcmp(now->path, stored->path) == 0;
    odp_field field = is_same ? *now : *stored;
    field.key = stored->key;
    if (!is_same) field.restriction = ODP_FILTER_NEVER;
    *may_select &= is_same;
    return field;
}

/* A complex property can only be selected whole. Its members stand together. */
static void write_select(const odp_schema *schema, odp_buf *select)
{
    for (int i = 0; i < schema->count; i++) {
        const char *path = schema->fields[i].path;
        size_t size = strcspn(path, "/");
        if (i && strncmp(path, schema->fields[i - 1].path, size + 1) == 0) continue;
        if (i) odp_buf_byte(select, ',');
        odp_buf_add(select, path, size);
    }
    if (select->size > LONGEST_SELECT_BYTES) select->size = 0;
}

/* Marks in `places` the currency of each amount that is needed, since its true value depends on that. */
static odp_status mark_currencies(int *places, const odp_live_table *table, uint64_t used, odp_error *err)
{
    const odp_schema *declared = table->source ? &table->source->schema : &table->schema;
    bool is_wide = odp_live_is_wide(table);
    for (int i = 0; i < declared->count; i++) {
        int currency = odp_amount_currency(declared, i, is_wide);
        int column = currency < 0 ? -1 : odp_schema_find(&table->schema, declared->fields[i].name);
        if (column < 0 || !is_used(used, ODP_LIVE_FIRST_FIELD + column)) continue;
        int own = odp_schema_find(&table->schema, declared->fields[currency].name);
        if (own < 0)
            return odp_fail_hint(err, ODP_ERROR, "drop the table and create it again",
                                 "%s is now in the currency of %s, which is newer than the table",
                                 declared->fields[i].name, declared->fields[currency].name);
        places[ODP_LIVE_FIRST_FIELD + own] = true;
    }
    return ODP_OK;
}

odp_status odp_live_columns_choose(odp_live_columns *columns, const odp_live_table *table, uint64_t used,
                                   odp_error *err)
{
    const odp_schema *all = &table->schema;
    columns->places = odp_alloc((size_t)(ODP_LIVE_FIRST_FIELD + all->count) * sizeof *columns->places);
    if (!columns->places) return odp_fail_memory(err);
    columns->places[ODP_LIVE_IDENTITY] = -1;
    if (!all->key_count && !(used >> ODP_LIVE_FIRST_FIELD)) used = 1 << ODP_LIVE_FIRST_FIELD; /* to count rows by */
    ODP_TRY(mark_currencies(columns->places, table, used, err));
    bool may_select = table->takes_select;
    for (int i = 0; i < all->count; i++) {
        bool is_needed =
            all->fields[i].key || is_used(used, ODP_LIVE_FIRST_FIELD + i) || columns->places[ODP_LIVE_FIRST_FIELD + i];
        columns->places[ODP_LIVE_FIRST_FIELD + i] = is_needed ? columns->schema.count : -1;
        if (!is_needed) continue;
        odp_field field = as_declared_now(&all->fields[i], table->source, &may_select);
        field.slot = columns->schema.count;
        ODP_TRY(odp_schema_add(&columns->schema, &field, err));
    }
    if (may_select && columns->schema.count < all->count) write_select(&columns->schema, &columns->select);
    ODP_TRY(odp_buf_check(&columns->select, err));
    return odp_schema_index_keys(&columns->schema, err);
}

void odp_live_columns_free(odp_live_columns *columns)
{
    odp_schema_free(&columns->schema);
    odp_free(columns->places);
    odp_buf_free(&columns->select);
}

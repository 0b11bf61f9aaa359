#include "commands/shared/fields.h"

#include "commands/shared/explore.h"
#include "core/words.h"
#include "sql/live/describe.h"
#include "ui/json.h"

bool cli_fields_are_searched(const cli_call *call)
{
    return call->argument_count > 2 || cli_given(call, "find");
}

odp_status cli_fields_find(const cli_call *call, const odp_schema *all, bool is_source, odp_schema *found,
                           odp_error *err)
{
    odp_words words = {0};
    odp_status rc = ODP_OK;
    odp_words_add(&words, cli_text(call, "find"));
    for (int i = 2; i < call->argument_count; i++) odp_words_add(&words, call->arguments[i]);
    for (const odp_field *field = all->fields; rc == ODP_OK && field < all->fields + all->count; field++) {
        const char *texts[] = {field->name, field->label, field->personal ? "personal" : ""};
        if ((!is_source || field->role == ODP_ROLE_DATA) && odp_words_match(&words, texts, ODP_COUNT(texts)))
            rc = odp_schema_add(found, field, err);
    }
    if (rc == ODP_OK) rc = odp_words_check(&words, err);
    odp_words_free(&words);
    return rc;
}

static const char *note_on(const odp_field *field)
{
    if (field->dropped) return field->personal ? "personal, dropped by SAP" : "dropped by SAP";
    return field->personal ? "personal" : "";
}

odp_status cli_fields_print(const odp_schema *fields, bool is_source, odp_error *err)
{
    cli_heading headings[7] = {{"field", false}, {"label", false}, {"type", false}, {"key", false}};
    cli_listing listing = {.headings = headings, .column_count = 4};
    bool has_notes = false;
    for (int i = 0; i < fields->count; i++) has_notes |= *note_on(&fields->fields[i]) != '\0';
    /* Early, so that a narrow terminal does not leave the mark out. */
    if (has_notes) headings[listing.column_count++].title = "note";
    if (is_source) headings[listing.column_count++].title = "filter";
    headings[listing.column_count++].title = "unit";
    odp_stream *rows;
    odp_row row = {0};
    odp_status rc = odp_describe_fields_open(fields, &rows, err);
    for (int i = 0; rc == ODP_OK && (rc = odp_stream_step(rows, &row, err)) == ODP_OK && row.batch; i++) {
        cli_explore_add_text(row, ODP_DESCRIBE_FIELD, &listing);
        cli_explore_add_text(row, ODP_DESCRIBE_LABEL, &listing);
        cli_explore_add_text(row, ODP_DESCRIBE_TYPE, &listing);
        cli_listing_add(&listing, "%s", fields->fields[i].key ? "key" : "");
        if (has_notes) cli_listing_add(&listing, "%s", note_on(&fields->fields[i]));
        if (is_source) cli_explore_add_text(row, ODP_DESCRIBE_FILTER, &listing);
        cli_explore_add_text(row, ODP_DESCRIBE_UNIT, &listing);
    }
    if (rc == ODP_OK) rc = cli_listing_print(&listing, err);
    cli_listing_free(&listing);
    odp_stream_close(rows);
    return rc;
}

static json_t *json_cell(odp_row row, int column)
{
    const odp_value *cell = odp_row_cell(row, column);
    if (cell->kind == ODP_TEXT) return json_stringn(cell->bytes, cell->size);
    if (cell->kind != ODP_INT) return json_null();
    return odp_describe_columns[column].type == ODP_TYPE_BOOLEAN ? json_boolean(cell->integer)
                                                                 : json_integer(cell->integer);
}

json_t *cli_fields_json(const odp_schema *fields)
{
    json_t *list = json_array();
    odp_stream *rows;
    odp_row row = {0};
    odp_error only_memory;
    bool failed = odp_describe_fields_open(fields, &rows, &only_memory) != ODP_OK;
    while (!failed && !(failed = odp_stream_step(rows, &row, &only_memory) != ODP_OK) && row.batch) {
        json_t *field = json_object();
        for (int i = 0; i < ODP_DESCRIBE_COLUMNS; i++)
            failed |= json_object_set_new(field, odp_describe_columns[i].name, json_cell(row, i)) != 0;
        cli_json_append(&list, field);
    }
    if (failed) cli_json_append(&list, NULL);
    odp_stream_close(rows);
    return list;
}

json_t *cli_fields_json_names(const odp_schema *fields, size_t flag_offset)
{
    json_t *list = json_array();
    for (const odp_field *field = fields->fields; field < fields->fields + fields->count; field++)
        if (*(const bool *)((const char *)field + flag_offset)) cli_json_append(&list, json_string(field->name));
    return list;
}

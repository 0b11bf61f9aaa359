#include "sql/live/describe.h"
#include "commands/shared/explore.h"
#include "odata/metadata/metadata.h"
#include "store/tables/naming.h"
#include "sync/contract/plan.h"
#include "ui/json.h"
#include "ui/print.h"

/* The name that add would choose, unless add would refuse it. */
static const char *table_name(const char *set)
{
    const char *name = odp_default_table_name(set);
    odp_error refusal;
    return *name != '-' && odp_table_check_name(name, &refusal) == ODP_OK ? name : "sap_data";
}

/* As one word for a POSIX shell. */
static void add_word(const char *word, odp_buf *command)
{
    static const char harmless[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./";
    const char *quote = word[strspn(word, harmless)] ? "'" : "";
    odp_buf_printf(command, " %s", quote);
    for (; *word; word++) {
        if (*word == '\'') odp_buf_puts(command, "'\\'"); /* end the quotes, add one, and begin them again */
        odp_buf_byte(command, *word);
    }
    odp_buf_puts(command, quote);
}

/* Sums suit only a source that sends differences, as BW's cubes do. Keeping every record is never wrong. */
static odp_status choose_apply(const odp_source *source, const char **apply, odp_error *err)
{
    *apply = source->key_form == ODP_KEY_TRUE ? NULL : "append";
    if (source->key_form != ODP_KEY_EVERY_FIELD || sqlite3_strglob("FactsOf*", source->set) != 0) return ODP_OK;
    odp_plan plan = {0};
    odp_status rc = odp_plan_make(&plan, source, &(odp_table_settings){.apply = "sum"}, NULL, true, err);
    odp_plan_free(&plan);
    if (rc == ODP_OK) *apply = "sum";
    return rc == ODP_NOMEM ? rc : ODP_OK;
}

static odp_status write_command(const cli_call *call, const odp_source *source, odp_buf *command, odp_error *err)
{
    const char *apply;
    ODP_TRY(choose_apply(source, &apply, err));
    odp_buf_puts(command, "odp-mirror add sap.db");
    add_word(source->name, command);
    odp_buf_puts(command, " --as");
    add_word(table_name(source->set), command);
    if (cli_given(call, "system")) {
        odp_buf_puts(command, " --system");
        add_word(cli_text(call, "system"), command);
    }
    if (apply) odp_buf_printf(command, " --apply %s", apply);
    return odp_buf_check(command, err);
}

static json_t *json_cell(odp_row row, int column)
{
    const odp_value *cell = odp_row_cell(row, column);
    if (cell->kind == ODP_TEXT) return json_stringn(cell->bytes, cell->size);
    if (cell->kind != ODP_INT) return json_null();
    return odp_describe_columns[column].type == ODP_TYPE_BOOLEAN ? json_boolean(cell->integer)
                                                                 : json_integer(cell->integer);
}

static json_t *json_omissions(const odp_source *source)
{
    json_t *list = json_array();
    for (const odp_omission *at = source->omitted; at; at = at->next) {
        if (json_array_append_new(list, json_pack("{ss ss}", "property", at->path, "reason", at->reason)) == 0)
            continue;
        json_decref(list);
        return NULL;
    }
    return list;
}

static odp_status print_json(const odp_source *source, odp_stream *rows, const char *command, odp_error *err)
{
    json_t *fields = json_array();
    odp_row row = {0};
    odp_status rc;
    bool failed = false;
    while ((rc = odp_stream_step(rows, &row, err)) == ODP_OK && row.batch) {
        json_t *field = json_object();
        for (int i = 0; i < ODP_DESCRIBE_COLUMNS; i++)
            failed |= json_object_set_new(field, odp_describe_columns[i].name, json_cell(row, i)) != 0;
        failed |= json_array_append_new(fields, field) != 0;
    }
    if (rc == ODP_OK && !failed)
        return cli_print_json(json_pack("{ss sb sb so so ss}", "source", source->name, "delta",
                                        source->links_set != NULL, "has_key", source->key_form == ODP_KEY_TRUE,
                                        "fields", fields, "left_out", json_omissions(source), "add", command),
                              err);
    json_decref(fields);
    return rc == ODP_OK ? odp_fail_memory(err) : rc;
}

static void add_row(odp_row row, cli_listing *listing)
{
    cli_explore_add_text(row, ODP_DESCRIBE_FIELD, listing);
    cli_explore_add_text(row, ODP_DESCRIBE_LABEL, listing);
    cli_explore_add_text(row, ODP_DESCRIBE_TYPE, listing);
    cli_listing_add(listing, "%s", odp_row_cell(row, ODP_DESCRIBE_KEY)->kind == ODP_NULL ? "" : "key");
    cli_explore_add_text(row, ODP_DESCRIBE_FILTER, listing);
    cli_explore_add_text(row, ODP_DESCRIBE_UNIT, listing);
}

static odp_status print_text(const odp_source *source, odp_stream *rows, const char *command, odp_error *err)
{
    static const cli_heading headings[] = {{"field", false}, {"label", false},  {"type", false},
                                           {"key", false},   {"filter", false}, {"unit", false}};
    cli_listing listing = {.headings = headings, .column_count = ODP_COUNT(headings)};
    ODP_TRY(cli_explore_list(rows, add_row, &listing, err));
    ODP_TRY(cli_write("\n", 1, err));
    for (const odp_omission *at = source->omitted; at; at = at->next)
        cli_print("%s is left out, because %s.", at->path, at->reason);
    cli_print("%s has %s.", source->name,
              source->links_set ? "delta: after the load, a sync fetches only changes"
                                : "no delta: each sync reads it whole");
    if (source->key_form != ODP_KEY_TRUE) {
        cli_print("SAP's key is %s, which identifies no row. Choose one of:",
                  source->key_form == ODP_KEY_GENERATED ? "a generated number" : "every column");
        cli_print("  --key A,B       if these fields identify a row, and SAP sends whole rows");
        cli_print("  --apply sum     if SAP sends differences to amounts, as a cube does");
        cli_print("  --apply append  to keep every record as it comes");
    }
    cli_print("To mirror it:");
    cli_print("%s", command);
    return ODP_OK;
}

static odp_status show(const cli_call *call, odp_client *client, odp_source *source, odp_error *err)
{
    (void)client;
    odp_buf command = {0};
    odp_stream *rows = NULL;
    odp_status rc = write_command(call, source, &command, err);
    if (rc == ODP_OK) rc = odp_describe_open(source, &rows, err);
    if (rc == ODP_OK)
        rc = (cli_given(call, "json") ? print_json : print_text)(source, rows, odp_buf_text(&command), err);
    odp_stream_close(rows);
    odp_buf_free(&command);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    return cli_explore_source(call, show, err);
}

const cli_command cli_describe = {
    .name = "describe",
    .synopsis = "SOURCE",
    .summary = "Show a source's fields, and the command that mirrors it",
    .description = "Shows each field's label, column type, currency or unit, whether it is part of the key, and which "
                   "filters SAP accepts on it. The last line is an add command to paste. Needs no catalog, and reads a "
                   "row only to see whether SAP sends a field that it marks as invisible.",
    .example = "odp-mirror describe ZSD_SRV/EntityOf2LIS_11_VAITM",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {cli_explore_options},
    .run = run,
};

#include "commands/shared/table_options.h"

#include "ui/human.h"
#include "ui/print.h"

enum { MOST_PAGE_ROWS = 2000000000 };

const char *const cli_storage_names[] = {"compressed", "plain", NULL};

/* A text option whose placeholder is this takes a list. */
#define LIST "A,B"
#define SEPARATORS ",; \t\r\n"

const cli_option cli_table_options[] = {
    {.name = "fields",
     .kind = CLI_TEXT,
     .placeholder = LIST,
     .help =
         "Keep only these fields. Those of the key and the filters, the record mode, currencies and units are added"},
    {.name = "filter",
     .kind = CLI_REPEATED,
     .placeholder = "EXPR",
     .help = "Keep only the rows that match: F=a,b or F=low..high or F=ab*, the same with !=, or <, <=, >, >="},
    {.name = "load-filter",
     .kind = CLI_REPEATED,
     .placeholder = "EXPR",
     .help = "A filter for loads only: deltas stay whole"},
    {.name = "filter-in-sap",
     .kind = CLI_FLAG,
     .help = "Send filters on fields outside the key to SAP too. The risk: SAP may never report a row that stops "
             "matching, which then stays in the mirror with its old values"},
    {.name = "key", .kind = CLI_TEXT, .placeholder = LIST, .help = "The fields that identify a row, if not SAP's key"},
    {.name = "apply",
     .kind = CLI_CHOICE,
     .placeholder = "MODE",
     .choices = sync_apply_names,
     .help = "Whether a record replaces its row (the default), adds to its totals, or is kept as it came"},
    {.name = "sum",
     .kind = CLI_TEXT,
     .placeholder = LIST,
     .help = "The fields that --apply sum adds up, if not SAP's measures"},
    {.name = "record-mode",
     .kind = CLI_TEXT,
     .placeholder = "FIELD",
     .help = "The field that marks before and reverse images, if not ROCANCEL, RECORDMODE or UPDMOD; or none"},
    {.name = "ignore-unexpected",
     .kind = CLI_FLAG,
     .help = "Store NULL for a value that does not parse, and keep its text in odp_raw"},
    {.name = "dates-as-text", .kind = CLI_FLAG, .help = "Keep dates as SAP spells them"},
    {.name = "page-size", .kind = CLI_COUNT, .placeholder = "N", .help = "Rows to ask for per request (default 50000)"},
    {.name = "every",
     .kind = CLI_DURATION,
     .placeholder = "TIME",
     .help = "The table's own interval under sync --every or --cron, such as 10s or 1d"},
    {0},
};

static json_t *split_list(const char *text)
{
    json_t *list = json_array();
    while (list && *(text += strspn(text, SEPARATORS))) {
        size_t size = strcspn(text, SEPARATORS);
        if (json_array_append_new(list, json_stringn(text, size)) != 0) json_decref(list), list = NULL;
        text += size;
    }
    return list;
}

static json_t *repeated_values(const cli_call *call, const char *name)
{
    json_t *list = json_array();
    const char *text;
    for (int i = 0; list && (text = cli_text_at(call, name, i)); i++)
        if (json_array_append_new(list, json_string(text)) != 0) json_decref(list), list = NULL;
    return list;
}

static json_t *value_of(const cli_call *call, const cli_option *option)
{
    switch (option->kind) {
    case CLI_FLAG: return json_true();
    case CLI_COUNT:
    case CLI_DURATION: return json_integer(cli_number(call, option->name, 0));
    case CLI_REPEATED: return repeated_values(call, option->name);
    default:
        return strcmp(option->placeholder, LIST) == 0 ? split_list(cli_text(call, option->name))
                                                      : json_string(cli_text(call, option->name));
    }
}

odp_status cli_table_options_apply(const cli_call *call, json_t *settings, odp_error *err)
{
    if (cli_number(call, "page-size", 0) > MOST_PAGE_ROWS)
        return odp_fail_hint(err, ODP_USAGE, "50000 suits most sources", "SAP allows no --page-size above %d",
                             MOST_PAGE_ROWS);
    for (const cli_option *option = cli_table_options; option->name; option++) {
        if (!cli_given(call, option->name)) continue;
        json_t *value = value_of(call, option);
        bool is_empty = json_is_array(value) && json_array_size(value) == 0;
        if (json_object_set_new(settings, option->name, value) != 0)
            return odp_fail_hint(err, ODP_USAGE, "switch the terminal to UTF-8", "the value of --%s is not valid text",
                                 option->name);
        if (is_empty) return odp_fail_hint(err, ODP_USAGE, "name at least one field", "--%s is empty", option->name);
    }
    if (!cli_given(call, "sum") && sync_apply_of(settings) != SYNC_SUM) json_object_del(settings, "sum");
    return ODP_OK;
}

static void list_fields(const odp_schema *schema, bool measures, odp_buf *out)
{
    int count = measures ? schema->count : schema->key_count;
    for (int i = 0, listed = 0; i < count; i++) {
        const odp_field *field = &schema->fields[measures ? i : schema->keys[i]];
        if (!measures || field->measure) odp_buf_printf(out, "%s%s", listed++ ? ", " : "", field->name);
    }
}

void cli_table_options_explain(const char *table, const sync_plan *plan)
{
    odp_buf how = {0};
    odp_buf_puts(&how, plan->apply == SYNC_APPEND ? "every record kept"
                       : plan->apply == SYNC_SUM  ? "sums of "
                                                  : "key ");
    if (plan->apply == SYNC_SUM) {
        list_fields(&plan->schema, true, &how);
        odp_buf_puts(&how, " by ");
    }
    if (plan->apply != SYNC_APPEND) list_fields(&plan->schema, false, &how);
    if (plan->record_mode_column >= 0)
        odp_buf_printf(&how, "; record mode in %s", plan->wire.fields[plan->record_mode_column].name);
    cli_print("%s: %s of %s; %s; %s", table, cli_counted(plan->schema.count, "field").text, plan->source->name,
              odp_buf_text(&how), plan->source->links_set ? "has delta" : "no delta, so each sync reads it whole");
    odp_buf_free(&how);
    for (int i = 0; i < plan->selection_count; i++)
        cli_print("%s: %s %s is %s", table, i < plan->filter_count ? "filter" : "load filter",
                  plan->selections[i].expression,
                  plan->selections[i].is_sent ? "sent to SAP and checked here"
                                              : "not sent: SAP delivers all rows, and it is applied here");
}

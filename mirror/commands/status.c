#include "commands/shared/labels.h"
#include "commands/shared/mirror.h"
#include "commands/shared/work.h"
#include "sql.h"
#include "store/waiting.h"
#include "sync/contract/settings.h"
#include "sync/summary.h"
#include "ui/human.h"
#include "ui/json.h"
#include "ui/listing.h"
#include "ui/print.h"

static const cli_heading headings[] = {{"TABLE", false}, {"ROWS", true},    {"SIZE", true},   {"STORAGE", false},
                                       {"STATE", false}, {"SYNCED", false}, {"SOURCE", false}};

typedef struct report {
    cli_listing listing;
    odp_buf remarks; /* each ends with a NUL */
    json_t *tables;  /* NULL without --json */
    odp_labels labels;
    odp_names views; /* the name and the SQL of each */
} report;

static json_t *number_or_null(int64_t number)
{
    return number < 0 ? json_null() : json_integer(number);
}

static odp_status add_json(report *out, const odp_table *table, const sync_summary *summary, odp_error *err)
{
    json_t *currencies = json_array();
    const odp_names *named = summary->currencies.count ? &summary->currencies : &summary->unlinked_currencies;
    for (int i = 0; i < named->count; i++) json_array_append_new(currencies, json_string(named->items[i]));
    int64_t age = cli_age_ms(table->synced_at);
    json_t *object =
        json_pack("{ss ss ss ss ss ss? ss sI so sI ss? so ss? sb sI sI so ss? so?}", "name", table->name, "source",
                  table->source, "system", table->system, "storage", table->storage, "apply", table->apply, "filter",
                  table->filter, "state", table->state, "rows", (json_int_t)table->rows, "bytes",
                  number_or_null(summary->bytes), "last_sync", (json_int_t)table->last_sync, "synced_at",
                  table->synced_at, "age_seconds", number_or_null(age < 0 ? age : age / 1000), "error", table->error,
                  "has_delta", table->token != NULL, "staged_rows", (json_int_t)summary->staged_rows, "raw_values",
                  (json_int_t)summary->raw_values, "odd_currencies", currencies, "amounts",
                  odp_form_names[summary->form], "settings", json_loads(table->settings, 0, NULL));
    return json_array_append_new(out->tables, object) == 0 ? ODP_OK : odp_fail_memory(err);
}

static void add_currencies(odp_buf *remarks, const odp_table *table, const odp_names *currencies, const char *rest)
{
    if (!currencies->count || !rest) return;
    odp_buf_printf(remarks, "%s: has amounts in", table->name);
    for (int i = 0; i < currencies->count; i++) odp_buf_printf(remarks, " %s,", currencies->items[i]);
    odp_buf_printf(remarks, " %s%c", rest, 0);
}

static void add_amount_remarks(odp_buf *remarks, const odp_table *table, const sync_summary *summary)
{
    const char *state = NULL;
    if (summary->is_unanswered)
        state = "for which SAP may shift the decimal point; they stay as sent until odp-mirror set --amounts says how";
    else if (summary->has_old_decimals)
        state = "stored by other decimals than the mirror now has for them; sync the table to put that right";
    else if (summary->form == ODP_FORM_SHIFT)
        state = "shifted from SAP's internal form to true amounts";
    add_currencies(remarks, table, &summary->currencies, state);
    add_currencies(remarks, table, &summary->unlinked_currencies,
                   "for which SAP may shift the decimal point, in fields that it links to no currency; those are "
                   "stored as sent, so check one against SAP, and use odp_amount if need be");
}

static void add_remarks(odp_buf *remarks, const odp_table *table, const sync_summary *summary)
{
    if (table->error) odp_buf_printf(remarks, "%s: the last sync failed: %s%c", table->name, table->error, 0);
    if (summary->staged_rows)
        odp_buf_printf(remarks, "%s: a load has read %s so far; the next sync goes on with it%c", table->name,
                       cli_counted(summary->staged_rows, "row").text, 0);
    if (summary->raw_values)
        odp_buf_printf(remarks, "%s: odp_raw has the exact text of %s%c", table->name,
                       cli_counted(summary->raw_values, "value").text, 0);
    add_amount_remarks(remarks, table, summary);
}

static void add_names(odp_buf *remarks, const odp_table *table, const char *verb, odp_texts names)
{
    if (names.count) odp_buf_printf(remarks, "%s: %s", table->name, verb);
    for (int i = 0; i < names.count; i++)
        odp_buf_printf(remarks, " %s%c", names.items[i], i + 1 < names.count ? ',' : 0);
}

/* Parameters and options tell apart the tables of one source. */
static odp_status add_inputs(odp_buf *remarks, odp_table *table, const sync_summary *summary, odp_error *err)
{
    odp_table_settings settings = {0};
    odp_status rc = odp_settings_read(table->settings, &table->arena, &settings, err);
    if (rc != ODP_OK) return rc == ODP_NOMEM ? rc : ODP_OK; /* a damaged table must not hide the others */
    add_names(remarks, table, "masks", settings.mask);
    add_names(remarks, table, "excludes", settings.exclude);
    if (summary->is_scrub_due && (settings.mask.count || settings.exclude.count))
        odp_buf_printf(
            remarks, "%s: erased values may still be in unused parts of the file; the next sync or set removes them%c",
            table->name, 0);
    if (!settings.parameter.count && !settings.option.count && !settings.no_delta) return ODP_OK;
    odp_buf_printf(remarks, "%s: is read with", table->name);
    for (int i = 0; i < settings.parameter.count; i++)
        odp_buf_printf(remarks, " --parameter %s", settings.parameter.items[i]);
    for (int i = 0; i < settings.option.count; i++) odp_buf_printf(remarks, " --option %s", settings.option.items[i]);
    odp_buf_printf(remarks, "%s%c", settings.no_delta ? " --no-delta" : "", 0);
    return ODP_OK;
}

static void add_line(report *out, const odp_table *table, const sync_summary *summary)
{
    cli_listing_add(&out->listing, "%s", table->name);
    cli_listing_add(&out->listing, "%lld", (long long)table->rows);
    cli_listing_add(&out->listing, "%s", summary->bytes < 0 ? "?" : cli_size(summary->bytes).text);
    cli_listing_add(&out->listing, "%s", table->storage);
    cli_listing_add(&out->listing, "%s%s", table->state, table->error ? ", failed" : "");
    cli_listing_add(&out->listing, "%s",
                    cli_age_ms(table->synced_at) < 0 ? "never" : cli_age(cli_age_ms(table->synced_at)).text);
    cli_listing_add(&out->listing, "%s", table->source);
    add_remarks(&out->remarks, table, summary);
}

static odp_status add_table(report *out, const odp_mirror *mirror, const char *name, odp_error *err)
{
    odp_table *table;
    sync_summary summary = {0};
    ODP_TRY(odp_table_load(mirror->db, "main", name, &table, err));
    odp_status rc = sync_summary_make(table, &summary, err);
    if (rc == ODP_DECISION || rc == ODP_CORRUPT) {
        table->error = odp_arena_text(&table->arena, err->message);
        rc = ODP_OK;
    }
    if (rc == ODP_OK && out->tables) rc = add_json(out, table, &summary, err);
    if (rc == ODP_OK && !out->tables) rc = add_inputs(&out->remarks, table, &summary, err);
    if (rc == ODP_OK && !out->tables) add_line(out, table, &summary);
    sync_summary_free(&summary);
    odp_table_free(table);
    return rc;
}

static odp_status read_labels_and_views(report *out, sqlite3 *db, odp_error *err)
{
    odp_status rc = odp_labels_read(db, 0, &out->labels, err);
    if (rc != ODP_OK && rc != ODP_CORRUPT) return rc;
    if (rc == ODP_CORRUPT) cli_report(err); /* damaged labels must not hide the tables */
    ODP_TRY(
        odp_names_select(db, &out->views, err, "SELECT name, sql FROM sqlite_schema WHERE type = 'view' ORDER BY 1"));
    return odp_names_select(db, &out->views, err, "%s", odp_sql_stored_queries);
}

static json_t *json_views(const odp_names *views)
{
    json_t *list = json_array();
    for (int i = 0; i < views->count; i += 2)
        cli_json_append(&list, json_pack("{so so}", "name", cli_json_text(views->items[i]), "sql",
                                         cli_json_text(views->items[i + 1])));
    return list;
}

static void add_labels_and_views(report *out)
{
    enum { MOST_LABELS = 12 };
    size_t first = out->labels.count > MOST_LABELS ? out->labels.count - MOST_LABELS : 0;
    for (size_t i = first; i < out->labels.count; i++)
        odp_buf_printf(&out->remarks, "%s%s (sync %lld)", i == first ? "labels: " : ", ", out->labels.items[i].name,
                       (long long)out->labels.items[i].sync);
    if (first)
        odp_buf_printf(&out->remarks, "; odp-mirror label also lists %s",
                       cli_counted((int64_t)first, "older one").text);
    if (out->labels.count) odp_buf_byte(&out->remarks, 0);
    for (int i = 0; i < out->views.count; i += 2)
        odp_buf_printf(&out->remarks, "%s%s", i ? ", " : "views: ", out->views.items[i]);
    if (out->views.count) odp_buf_byte(&out->remarks, 0);
}

static odp_status print(report *out, const cli_call *call, const odp_mirror *mirror, odp_error *err)
{
    int64_t last_sync;
    char since[ODP_TIME_TEXT_BYTES];
    bool is_blocked = odp_waiting_blocked_since(call->arguments[0], since);
    int64_t bytes = odp_file_size(mirror->path);
    ODP_TRY(odp_mirror_last_sync(mirror->db, "main", &last_sync, err));
    ODP_TRY(read_labels_and_views(out, mirror->db, err));
    if (out->tables)
        return cli_print_json(json_pack("{sI sI ss? sO so so}", "bytes", (json_int_t)bytes, "last_sync",
                                        (json_int_t)last_sync, "sync_blocked_since", is_blocked ? since : NULL,
                                        "tables", out->tables, "labels", cli_labels_json(&out->labels), "views",
                                        json_views(&out->views)),
                              err);
    ODP_TRY(cli_listing_print(&out->listing, err));
    add_labels_and_views(out);
    ODP_TRY(odp_buf_check(&out->remarks, err));
    for (size_t at = 0; at < out->remarks.size; at += strlen(out->remarks.data + at) + 1)
        cli_print("%s", out->remarks.data + at);
    if (is_blocked)
        cli_print("a sync could not start at %s UTC, and none has since: another program was reading the file", since);
    cli_print("%s: %s, %s", mirror->path, cli_size(bytes).text, cli_counted(last_sync, "sync").text);
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    odp_names names = {0};
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    report out = {.listing = {headings, ODP_COUNT(headings), {0}},
                  .tables = cli_given(call, "json") ? json_array() : NULL};
    odp_status rc = cli_chosen_tables(call, mirror, &names, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) rc = add_table(&out, mirror, names.items[i], err);
    if (rc == ODP_OK) rc = print(&out, call, mirror, err);
    json_decref(out.tables);
    cli_listing_free(&out.listing);
    odp_buf_free(&out.remarks);
    odp_labels_free(&out.labels);
    odp_names_free(&out.views);
    odp_names_free(&names);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {{.name = "json", .kind = CLI_FLAG, .help = "Print one JSON object"}, {0}};

const cli_command cli_status = {
    .name = "status",
    .synopsis = "FILE [TABLE...]",
    .summary = "Show each table's rows, size, age, state and last error, and the labels and views",
    .description =
        "Works offline, and while a sync runs. A table's age is the time since a sync last found it up to date.",
    .example = "odp-mirror status sap.db",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {options},
    .run = run,
};

#include "commands/shared/mirror.h"
#include "commands/shared/table_options.h"
#include "export/spell.h"
#include "sql/live/listed.h"
#include "store/history/difference.h"
#include "store/history/sync_ref.h"
#include "ui/output.h"
#include "ui/print.h"
#include "ui/restated.h"

/* People say "since the last sync" for what it brought, and would take an empty list for no changes. */
static odp_status resolve_since(sqlite3 *db, const char *when, int64_t *since, odp_error *err)
{
    if (odp_sync_ref_means_newest(when))
        return odp_fail_hint(err, ODP_USAGE, "--sync last shows what the newest sync changed",
                             "--since %s would list nothing: it starts after the newest sync", when);
    return odp_sync_ref_resolve(db, "main", when, ODP_DAY_START, since, err);
}

static odp_status choose_syncs(const cli_call *call, sqlite3 *db, odp_span *span, odp_error *err)
{
    const char *since = cli_text(call, "since");
    const char *until = cli_text(call, cli_given(call, "sync") ? "sync" : "until");
    span->since = -1;
    span->until = INT64_MAX;
    if (since) ODP_TRY(resolve_since(db, since, &span->since, err));
    if (until) ODP_TRY(odp_sync_ref_resolve(db, "main", until, ODP_DAY_END, &span->until, err));
    if (cli_given(call, "sync")) span->since = span->until > 0 ? span->until - 1 : 0;
    if (span->since <= span->until) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "swap them", "--until %s comes before --since %s", until, since);
}

static odp_status write_and_close(const cli_output *output, sqlite3 *db, odp_stream *lines, odp_error *err)
{
    odp_status rc = cli_output_write(output, db, lines, err);
    odp_stream_close(lines);
    return rc;
}

static odp_status list_table(const cli_call *call, const odp_table *table, const odp_span *span,
                             const cli_output *output, odp_error *err)
{
    odp_stream *lines;
    if (!cli_given(call, "rows")) {
        ODP_TRY(
            odp_changes_open(table, span, output->format == export_sqlite ? NULL : export_spell_number, &lines, err));
        return write_and_close(output, table->db, lines, err);
    }
    ODP_TRY(odp_difference_open(table, span, cli_given(call, "old"), call->cancel, &lines, err));
    if (span->since >= 0 && span->since < table->first_sync && span->until >= table->first_sync)
        cli_note("%s was first loaded by sync %lld, so each of its rows is an insert", table->name,
                 (long long)table->first_sync);
    return write_and_close(output, table->db, lines, err);
}

typedef struct counted_table {
    const char *name;
    odp_change_counts counts;
} counted_table;

static const odp_listed_column count_columns[] = {{"table", ODP_TYPE_TEXT},
                                                  {"inserted", ODP_TYPE_INTEGER},
                                                  {"updated", ODP_TYPE_INTEGER},
                                                  {"deleted", ODP_TYPE_INTEGER},
                                                  {"loaded", ODP_TYPE_INTEGER}};

static bool fill_counts(void *items, int index, odp_batch *batch)
{
    const counted_table *table = (counted_table *)items + index;
    odp_value cells[] = {odp_text(table->name), odp_int(table->counts.inserted), odp_int(table->counts.updated),
                         odp_int(table->counts.deleted), odp_int(table->counts.loaded)};
    for (int i = 0; i < batch->column_count; i++) odp_batch_set(batch, i, &cells[i]);
    return true;
}

static odp_status count_table(const cli_call *call, sqlite3 *db, const odp_span *span, counted_table *counted,
                              odp_error *err)
{
    odp_table *table;
    odp_status rc = odp_table_load(db, "main", counted->name, &table, err);
    if (rc == ODP_OK)
        rc = cli_given(call, "rows") ? odp_difference_count(table, span, call->cancel, &counted->counts, err)
                                     : odp_changes_count(table, span, &counted->counts, err);
    if (rc == ODP_OK) cli_note_restated_within(table, span);
    odp_table_free(table);
    return rc == ODP_OK ? ODP_OK : odp_context(err, "%s", counted->name);
}

static odp_status count_tables(const cli_call *call, sqlite3 *db, const odp_span *span, const cli_output *output,
                               odp_error *err)
{
    odp_names names = {0};
    odp_stream *lines = NULL;
    odp_status rc = odp_table_names(db, "main", &names, err);
    counted_table *tables = odp_arena_alloc(&names.arena, ((size_t)names.count + 1) * sizeof *tables);
    if (rc == ODP_OK && !tables) rc = odp_fail_memory(err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) {
        tables[i].name = names.items[i];
        rc = count_table(call, db, span, &tables[i], err);
    }
    /* In a net difference, loaded rows are inserts. */
    odp_list list = {
        count_columns, ODP_COUNT(count_columns) - cli_given(call, "rows"), names.count, tables, fill_counts, NULL};
    if (rc == ODP_OK) rc = odp_list_open(&list, &lines, err);
    if (rc == ODP_OK) rc = write_and_close(output, db, lines, err);
    odp_names_free(&names);
    return rc;
}

static odp_status check_options(const cli_call *call, odp_error *err)
{
    if (cli_given(call, "sync") && (cli_given(call, "since") || cli_given(call, "until")))
        return odp_fail_hint(err, ODP_USAGE, "give one of them", "--%s and --sync exclude each other",
                             cli_given(call, "since") ? "since" : "until");
    if (call->argument_count < 2 && (cli_given(call, "fields") || cli_given(call, "old")))
        return odp_fail_hint(err, ODP_USAGE, "name it after the file", "--%s needs a TABLE",
                             cli_given(call, "old") ? "old" : "fields");
    if (cli_given(call, "old") && !cli_given(call, "rows"))
        return odp_fail_hint(err, ODP_USAGE, "add --rows; without it, each line has its old value anyway",
                             "--old is only for --rows");
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    odp_mirror *mirror;
    odp_table *table = NULL;
    odp_arena arena = {0};
    odp_table_settings given = {0};
    const char *name = call->arguments[1];
    ODP_TRY(check_options(call, err));
    ODP_TRY(cli_output_choose(call, export_aligned, &output, err));
    output.job.part.table = name;
    if (output.format != export_sqlite) output.job.part.title = "Changes";
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_status rc = name ? odp_table_load(mirror->db, "main", name, &table, err) : ODP_OK;
    if (rc == ODP_OK && cli_given(call, "fields"))
        rc = cli_table_option_read_named(call, "fields", &arena, &given, err);
    odp_span span = {.fields = given.fields};
    if (rc == ODP_OK) rc = choose_syncs(call, mirror->db, &span, err);
    if (rc == ODP_OK)
        rc = table ? list_table(call, table, &span, &output, err) : count_tables(call, mirror->db, &span, &output, err);
    if (rc == ODP_OK && table) cli_note_restated_within(table, &span);
    odp_arena_free(&arena);
    odp_table_free(table);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "since",
     .kind = CLI_TEXT,
     .placeholder = "WHEN",
     .help = "Only what came after this sync or label, or from this date or time on"},
    {.name = "until", .kind = CLI_TEXT, .placeholder = "WHEN", .help = "Only up to this sync, label, date or time"},
    {.name = "sync", .kind = CLI_TEXT, .placeholder = "WHEN", .help = "Only what this one sync did, such as last"},
    {.name = "rows", .kind = CLI_FLAG, .help = "The net difference: one line for each key whose row differs"},
    {.name = "fields", .kind = CLI_TEXT, .placeholder = "A,B", .help = "Compare and show only these fields"},
    {.name = "old", .kind = CLI_FLAG, .help = "With --rows, show each field's earlier value beside it"},
    {0},
};

const cli_command cli_changes = {
    .name = "changes",
    .synopsis = "FILE [TABLE]",
    .summary = "List what has changed, as rows or field by field",
    .description = "Works offline. Lists what each sync did: an update has a line for each field that changed, with "
                   "its old and new value, and an insert or a delete one for each field that is not empty.\n\n"
                   "With --rows it compares two moments instead, and gives one line for each row that differs, in the "
                   "table's own columns. Without a table it counts inserts, updates and deletes for each.",
    .example = "odp-mirror changes sap.db --since yesterday\n"
               "odp-mirror changes sap.db ledger --rows --since close-2026-11 -o late.xlsx\n"
               "odp-mirror changes sap.db orders --sync last -o changes.csv",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = {options, cli_output_options},
    .run = run,
};

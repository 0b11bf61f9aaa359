#include "commands/shared/as_of.h"
#include "commands/shared/mirror.h"
#include "ui/human.h"
#include "ui/output.h"
#include "ui/print.h"

/* The tables to write, opened one at a time. */
typedef struct chosen_tables {
    export_tables tables;
    const cli_call *call;
    sqlite3 *db;
    const char **names;
    int count;
    int next;
    odp_table *table;
    odp_stream *rows;
} chosen_tables;

static void close_table(chosen_tables *self)
{
    odp_stream_close(self->rows);
    odp_table_free(self->table);
    self->rows = NULL;
    self->table = NULL;
}

static bool was_named_before(const chosen_tables *self, int index)
{
    for (int i = 0; i < index; i++)
        if (sqlite3_stricmp(self->names[i], self->names[index]) == 0) return true;
    return false;
}

static odp_status next_table(export_tables *tables, const char **title, odp_stream **rows, odp_error *err)
{
    chosen_tables *self = (chosen_tables *)tables;
    close_table(self);
    *rows = NULL;
    while (self->next < self->count && was_named_before(self, self->next)) self->next++;
    if (self->next == self->count) return ODP_OK;
    ODP_TRY(odp_table_load(self->db, "main", self->names[self->next++], &self->table, err));
    ODP_TRY(cli_as_of_rows(self->call, self->table, &self->rows, err));
    *title = self->table->name;
    *rows = self->rows;
    return ODP_OK;
}

/* Opens each table once, so that a wrong name shows before the others are copied. */
static odp_status write_tables(chosen_tables *self, cli_output *output, odp_error *err)
{
    odp_stream *rows;
    while (self->count > 1 && self->next < self->count) {
        odp_status rc = next_table(&self->tables, &output->job.title, &rows, err);
        if (rc != ODP_OK && self->call->argument_count == 1)
            odp_hint(err, "name the tables to copy, leaving that one out");
        ODP_TRY(rc);
    }
    self->next = 0;
    ODP_TRY(next_table(&self->tables, &output->job.title, &rows, err));
    if (!rows) return odp_fail_hint(err, ODP_ERROR, "odp-mirror add adds one", "the mirror has no tables");
    if (self->count > 1) output->job.more_tables = &self->tables;
    return cli_output_write(output, sqlite3_db_filename(self->db, "main"), rows, err);
}

static odp_status write_mirror(chosen_tables *self, cli_output *output, odp_error *err)
{
    odp_names names = {0};
    int64_t views;
    ODP_TRY(odp_db_int(self->db, &views, err, "SELECT count(*) FROM sqlite_schema WHERE type = 'view'"));
    odp_status rc = odp_table_names(self->db, "main", &names, err);
    self->names = names.items;
    self->count = names.count;
    if (rc == ODP_OK) rc = write_tables(self, output, err);
    odp_names_free(&names);
    if (rc == ODP_OK && views)
        cli_note("left out %s; odp-mirror query can write a view's rows", cli_counted(views, "view").text);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    cli_output output;
    odp_mirror *mirror;
    chosen_tables chosen = {
        .tables = {next_table}, .call = call, .names = call->arguments + 1, .count = call->argument_count - 1};
    ODP_TRY(cli_output_choose(call, export_csv, &output, err));
    if (chosen.count != 1 && output.format != export_sqlite)
        return odp_fail_hint(err, ODP_USAGE,
                             "for example: odp-mirror export sap.db orders; only -o NAME.db takes several or all",
                             "export needs FILE TABLE: this format holds exactly one TABLE");
    if (chosen.count != 1 && cli_given(call, "rows-per-file"))
        return odp_fail_hint(err, ODP_USAGE, "name one table", "--rows-per-file splits exactly one TABLE");
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    chosen.db = mirror->db;
    odp_status rc = (chosen.count ? write_tables : write_mirror)(&chosen, &output, err);
    close_table(&chosen);
    odp_mirror_close(mirror);
    return rc;
}

const cli_command cli_export = {
    .name = "export",
    .synopsis = "FILE [TABLE...]",
    .summary = "Write a table as CSV, XLSX, JSON or Parquet, or a copy to share",
    .description = "Writes all rows of a table in key order, with exact values, without contacting SAP. The format is "
                   "CSV, unless --format or the ending of --output says otherwise. A file gets its name only once it "
                   "is whole. In CSV, text that a spreadsheet would run as a formula gets an apostrophe before it.\n\n"
                   "A SQLite database takes any number of tables, and all of them if none is named. It holds their "
                   "rows and labels as plain tables, and no history, position, address, user or view.",
    .example = "odp-mirror export sap.db orders -o orders.xlsx --labels\n"
               "odp-mirror export sap.db orders -o orders.csv.gz --rows-per-file 1000000\n"
               "odp-mirror export sap.db -o share.db",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {cli_as_of_options, cli_output_options},
    .run = run,
};

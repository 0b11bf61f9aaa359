#include "commands/shared/describe_mirror.h"

#include "commands/shared/fields.h"
#include "commands/shared/mirror.h"
#include "store/tables/table.h"
#include "ui/json.h"
#include "ui/print.h"

typedef struct report {
    const cli_call *call;
    json_t *tables; /* for --json */
    int shown;
} report;

/* A source's name has a dot only in a path, and no such file exists. */
bool cli_describes_mirror(const cli_call *call)
{
    return call->argument_count > 1 || (strchr(call->arguments[0], '.') && odp_file_size(call->arguments[0]) >= 0);
}

static json_t *json_table(const odp_table *table, const odp_schema *fields)
{
    return json_pack("{so so sI so so so}", "table", cli_json_text(table->name), "source", cli_json_text(table->source),
                     "rows", (json_int_t)table->rows, "fields", cli_fields_json(fields), "personal",
                     cli_fields_json_names(fields, offsetof(odp_field, personal)), "dropped",
                     cli_fields_json_names(fields, offsetof(odp_field, dropped)));
}

static odp_status print_table(report *out, const odp_table *table, const odp_schema *fields, odp_error *err)
{
    if (out->shown++) ODP_TRY(cli_write("\n", 1, err));
    cli_print("%s: %s, %s, from %s", table->name,
              table->first_sync ? cli_counted(table->rows, "row").text : "not loaded yet",
              cli_counted(table->schema.count, "field").text, table->source);
    return cli_fields_print(fields, false, err);
}

static odp_status describe_table(report *out, sqlite3 *db, const char *name, odp_error *err)
{
    odp_table *table;
    odp_schema fields = {0};
    bool is_json = cli_given(out->call, "json");
    ODP_TRY(odp_table_load(db, "main", name, &table, err));
    odp_status rc = cli_fields_find(out->call, &table->schema, false, &fields, err);
    if (rc == ODP_OK && is_json) cli_json_append(&out->tables, json_table(table, &fields));
    if (rc == ODP_OK && !is_json && fields.count) rc = print_table(out, table, &fields, err);
    odp_schema_free(&fields);
    odp_table_free(table);
    return rc;
}

static odp_status describe_tables(report *out, sqlite3 *db, odp_error *err)
{
    const char *chosen = out->call->arguments[1];
    odp_names names = {0};
    odp_status rc = chosen ? describe_table(out, db, chosen, err) : odp_table_names(db, "main", &names, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) rc = describe_table(out, db, names.items[i], err);
    odp_names_free(&names);
    ODP_TRY(rc);
    if (cli_given(out->call, "json"))
        return cli_print_json(json_incref(chosen ? json_array_get(out->tables, 0) : out->tables), err);
    if (!out->shown)
        cli_note("%s", cli_fields_are_searched(out->call) ? "no field has all of these words in its name or label"
                                                          : "the mirror has no tables; odp-mirror add gives it one");
    return ODP_OK;
}

odp_status cli_describe_mirror(const cli_call *call, odp_error *err)
{
    static const char *const for_sources[] = {"system", "filter", "parameter", "option"};
    odp_mirror *mirror;
    for (int i = 0; i < ODP_COUNT(for_sources); i++)
        if (cli_given(call, for_sources[i]))
            return odp_fail_hint(err, ODP_USAGE, "leave it out, or give a SOURCE alone",
                                 "--%s is only for a source, and not for a table of a mirror", for_sources[i]);
    if (odp_file_size(call->arguments[0]) < 0)
        return odp_fail_hint(err, ODP_USAGE, "describe takes FILE TABLE, or a SOURCE alone; --find searches its fields",
                             "there is no file %s", call->arguments[0]);
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    report out = {.call = call, .tables = json_array()};
    odp_status rc = describe_tables(&out, mirror->db, err);
    json_decref(out.tables);
    odp_mirror_close(mirror);
    return rc;
}

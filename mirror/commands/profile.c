#include "ui/profile.h"
#include "commands/shared/mirror.h"
#include "store/profile/joins.h"
#include "ui/print.h"

enum { VALUES_IN_OVERVIEW = 3, VALUES_IN_DETAIL = 10, MOST_VALUES = 1000, COUNTING_BYTES = 128 << 20 };

/* A table that cannot be read must not keep the profile of another from being shown. */
static odp_status find_joins_to(const cli_call *call, const odp_table *table, const char *name,
                                odp_table_profile *profile, odp_error *err)
{
    odp_table *other;
    odp_status rc = odp_table_load(table->db, "main", name, &other, err);
    if (rc == ODP_OK && other->first_sync) rc = odp_joins_find(profile, table, other, call->cancel, err);
    odp_table_free(other);
    if (rc != ODP_CORRUPT && rc != ODP_DECISION) return rc;
    cli_note("joins to %s are left out: %s", name, err->message);
    return ODP_OK;
}

static odp_status find_joins(const cli_call *call, const odp_table *table, odp_table_profile *profile, odp_error *err)
{
    odp_names names = {0};
    odp_status rc = odp_table_names(table->db, "main", &names, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++)
        if (strcmp(names.items[i], table->name) != 0) rc = find_joins_to(call, table, names.items[i], profile, err);
    odp_names_free(&names);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    odp_table *table;
    odp_table_profile profile = {0};
    odp_texts fields = {call->arguments + 2, call->argument_count - 2};
    int64_t most_values = cli_number(call, "top", fields.count ? VALUES_IN_DETAIL : VALUES_IN_OVERVIEW);
    if (most_values > MOST_VALUES)
        return odp_fail_hint(err, ODP_USAGE, "for more, use odp-mirror query with GROUP BY", "--top can be %d at most",
                             MOST_VALUES);
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_table_profile_request request = {fields, (int)most_values, COUNTING_BYTES, call->cancel};
    odp_status rc = odp_table_load(mirror->db, "main", call->arguments[1], &table, err);
    if (rc == ODP_OK) rc = odp_table_profile_make(table, &request, &profile, err);
    if (rc == ODP_OK && !cli_given(call, "no-joins")) rc = find_joins(call, table, &profile, err);
    if (rc == ODP_OK)
        rc = cli_given(call, "json") ? cli_profile_print_json(table, &profile, err)
                                     : cli_profile_print(table, &profile, fields.count > 0, err);
    odp_table_profile_free(&profile);
    odp_table_free(table);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "top",
     .kind = CLI_COUNT,
     .placeholder = "N",
     .help = "How many of a field's commonest values to show (default 3, or 10 for fields that you name)",
     .allows_zero = true},
    {.name = "no-joins", .kind = CLI_FLAG, .help = "Do not look for the values in other tables"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print one JSON object"},
    {0},
};

const cli_command cli_profile = {
    .name = "profile",
    .synopsis = "FILE TABLE [FIELD...]",
    .summary = "Show what a table's fields hold, and what they join to",
    .description = "Works offline. Shows each field's label, how much of it is filled, its number of distinct values, "
                   "its range, its commonest values, and the fields of other tables that hold those values. Constant "
                   "and empty fields are listed apart. A count that is an estimate says so.",
    .example = "odp-mirror profile sap.db ledger\nodp-mirror profile sap.db ledger HKONT BSCHL --top 20",
    .min_arguments = 2,
    .max_arguments = CLI_UNLIMITED,
    .options = {options},
    .run = run,
};

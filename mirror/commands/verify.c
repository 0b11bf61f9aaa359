#include "commands/shared/mirror.h"
#include "commands/shared/systems.h"
#include "commands/shared/work.h"
#include "core/printable.h"
#include "store/check.h"
#include "ui/diagnosis.h"
#include "ui/json.h"
#include "ui/print.h"
#include "ui/remedies.h"

typedef struct run_state {
    const cli_call *call;
    odp_mirror *mirror;
    cli_systems systems;
    json_t *tables; /* NULL without --json */
    odp_buf file_damage;
    odp_status outcome; /* ODP_DIFFERENT, else the first failure */
} run_state;

/* Takes over the entry. */
static odp_status add_json(run_state *state, json_t *entry, odp_error *err)
{
    return json_array_append_new(state->tables, entry) == 0 ? ODP_OK : odp_fail_memory(err);
}

static odp_status report(run_state *state, const char *name, const odp_verified *found, odp_error *err)
{
    if (odp_verified_differs(found)) state->outcome = ODP_DIFFERENT;
    if (state->tables) return add_json(state, odp_verified_json(name, found, cli_wording), err);
    if (found->is_compared) return cli_diagnosis_print(name, &found->diagnosis, err);
    cli_print("%s: %s", name, found->damage.size ? "damaged" : "no damage found");
    cli_texts_print(&found->damage);
    return ODP_OK;
}

/* A table that cannot be verified leaves the others to go on. */
static odp_status verify_table(run_state *state, const char *name, odp_error *err)
{
    cli_work work;
    odp_verified found = {0};
    odp_verify_options options = {cli_given(state->call, "offline"), state->file_damage.size > 0,
                                  "odp-mirror verify --offline"};
    cli_work_open(&work, state->mirror, &state->systems);
    odp_status rc = odp_verify_table(&work.engine, name, options, &work.outcome, &found, err);
    if (rc == ODP_OK) rc = report(state, name, &found, err);
    odp_verified_free(&found);
    rc = cli_work_close(&work, rc, err);
    if (rc == ODP_OK || rc == ODP_NOMEM || odp_round_ends_at(rc)) return rc;
    cli_report(err);
    if (state->outcome == ODP_OK) state->outcome = rc;
    return state->tables ? add_json(state, odp_unverified_json(name, err), err) : ODP_OK;
}

static odp_status verify_file(run_state *state, odp_error *err)
{
    const cli_call *call = state->call;
    odp_names names = {0};
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &state->mirror, err));
    odp_status rc = cli_chosen_tables(call, state->mirror, &names, err);
    if (rc == ODP_OK && cli_given(call, "offline")) rc = odp_check_file(state->mirror->db, &state->file_damage, err);
    if (rc == ODP_OK && names.count == 0) cli_note("the mirror has no tables; odp-mirror add gives it one");
    for (int i = 0; rc == ODP_OK && i < names.count; i++) rc = verify_table(state, names.items[i], err);
    odp_names_free(&names);
    return rc;
}

static odp_status conclude(run_state *state, odp_error *err)
{
    ODP_TRY(odp_buf_check(&state->file_damage, err));
    if (state->file_damage.size) state->outcome = ODP_DIFFERENT;
    if (state->tables) {
        ODP_TRY(cli_print_json(json_pack("{sb so sO}", "ok", state->outcome == ODP_OK, "damage",
                                         odp_printable_list_json(&state->file_damage), "tables", state->tables),
                               err));
    } else if (state->file_damage.size) {
        cli_print("%s: damaged", state->call->arguments[0]);
        cli_texts_print(&state->file_damage);
    }
    if (state->outcome == ODP_DIFFERENT && cli_given(state->call, "offline"))
        cli_note("restore the file from a backup, or load its tables into a new one");
    return state->outcome == ODP_OK ? ODP_OK : cli_reported(state->outcome, err);
}

static odp_status run(const cli_call *call, odp_error *err)
{
    run_state state = {.call = call, .systems = {.call = call}};
    if (cli_given(call, "json") && !(state.tables = json_array())) return odp_fail_memory(err);
    odp_status rc = verify_file(&state, err);
    if (rc == ODP_CORRUPT) odp_buf_printf(&state.file_damage, "%s%c", err->message, 0);
    if (rc == ODP_OK || rc == ODP_CORRUPT) rc = conclude(&state, err);
    json_decref(state.tables);
    odp_buf_free(&state.file_damage);
    cli_systems_close(&state.systems);
    odp_mirror_close(state.mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "offline", .kind = CLI_FLAG, .help = "Check the file itself for damage, without asking SAP"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print one JSON object"},
    {0},
};

const cli_command cli_verify = {
    .name = "verify",
    .synopsis = "FILE [TABLE...]",
    .summary = "Compare tables with SAP, or check the file for damage",
    .description = "Reads each source whole and shows row counts, exact totals and the first keys that differ. It "
                   "changes neither the mirror nor the subscription. Differences and damage are exit code 6.\n\n"
                   "Sync first: changes that SAP has not delivered yet show as differences.",
    .example = "odp-mirror verify sap.db orders\n"
               "odp-mirror verify sap.db --offline",
    .min_arguments = 1,
    .max_arguments = CLI_UNLIMITED,
    .options = {options},
    .run = run,
};

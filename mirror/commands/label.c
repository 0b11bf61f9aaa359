#include "commands/shared/labels.h"
#include "commands/shared/mirror.h"
#include "store/history/sync_ref.h"
#include "store/tables/table.h"
#include "ui/json.h"
#include "ui/listing.h"
#include "ui/print.h"

/* 0 without the option. */
static odp_status chosen_sync(const cli_call *call, sqlite3 *db, int64_t *sync, odp_error *err)
{
    const char *when = cli_text(call, "sync");
    *sync = 0;
    if (!when) return ODP_OK;
    ODP_TRY(odp_sync_ref_resolve(db, "main", when, ODP_DAY_END, sync, err));
    ODP_TRY(odp_sync_ref_require_kept(db, "main", *sync, err));
    if (*sync) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "the table odp_syncs lists them", "%s is before the first sync", when);
}

static odp_status print_labels(const odp_labels *labels, odp_error *err)
{
    static const cli_heading headings[] = {{"LABEL", false}, {"SYNC", true}, {"TIME (UTC)", false}};
    cli_listing listing = {.headings = headings, .column_count = ODP_COUNT(headings)};
    for (const odp_label *label = labels->items; label < labels->items + labels->count; label++) {
        cli_listing_add(&listing, "%s", label->name);
        cli_listing_add(&listing, "%lld", (long long)label->sync);
        cli_listing_add(&listing, "%s", label->time);
    }
    odp_status rc = labels->count ? cli_listing_print(&listing, err) : ODP_OK;
    if (!labels->count) cli_note("there are no labels; odp-mirror label FILE NAME gives one");
    cli_listing_free(&listing);
    return rc;
}

static odp_status list(const cli_call *call, sqlite3 *db, odp_error *err)
{
    odp_labels labels = {0};
    int64_t sync;
    ODP_TRY(chosen_sync(call, db, &sync, err));
    odp_status rc = odp_labels_read(db, sync, &labels, err);
    if (rc == ODP_OK)
        rc = cli_given(call, "json") ? cli_print_json(cli_labels_json(&labels), err) : print_labels(&labels, err);
    odp_labels_free(&labels);
    return rc;
}

/* Unlike sync --label, this brings no table up to date first. */
static odp_status note_failed_tables(sqlite3 *db, odp_error *err)
{
    odp_names failed = {0};
    odp_status rc = odp_names_select(
        db, &failed, err, "SELECT name, synced_at FROM odp_tables WHERE first_sync AND error IS NOT NULL ORDER BY id");
    for (int i = 0; rc == ODP_OK && i < failed.count; i += 2)
        cli_note("the last sync of %s failed, so the label has its rows of %s UTC", failed.items[i],
                 failed.items[i + 1]);
    odp_names_free(&failed);
    return rc;
}

static odp_status write_label(const cli_call *call, sqlite3 *db, int64_t *sync, odp_error *err)
{
    if (cli_given(call, "remove")) return odp_label_remove(db, call->arguments[1], sync, err);
    ODP_TRY(chosen_sync(call, db, sync, err));
    ODP_TRY(odp_label_add(db, call->arguments[1], sync, err));
    return cli_given(call, "sync") ? ODP_OK : note_failed_tables(db, err);
}

static odp_status change(const cli_call *call, odp_mirror *mirror, odp_error *err)
{
    const char *name = call->arguments[1];
    int64_t sync = 0;
    ODP_TRY(odp_mirror_begin(mirror, true, err));
    ODP_TRY(odp_mirror_end(mirror, write_label(call, mirror->db, &sync, err), err));
    if (cli_given(call, "json"))
        return cli_print_json(json_pack("{so sI}", "label", cli_json_text(name), "sync", (json_int_t)sync), err);
    cli_print("%s %s sync %lld", name, cli_given(call, "remove") ? "no longer names" : "names", (long long)sync);
    return ODP_OK;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    bool has_name = call->argument_count > 1;
    if (cli_given(call, "remove") && (!has_name || cli_given(call, "sync")))
        return odp_fail_hint(err, ODP_USAGE, "for example: odp-mirror label sap.db close-2026-11 --remove",
                             "--remove takes a label's NAME, and no --sync");
    ODP_TRY(cli_mirror_open(call, has_name ? ODP_ACCESS_LABEL : ODP_ACCESS_READ, &mirror, err));
    odp_status rc = has_name ? change(call, mirror, err) : list(call, mirror->db, err);
    odp_mirror_close(mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "sync",
     .kind = CLI_TEXT,
     .placeholder = "N",
     .help = "The sync to name, if not the newest: its number, another label, or a date or time"},
    {.name = "remove", .kind = CLI_FLAG, .help = "Take the label away; its sync stays"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print JSON"},
    {0},
};

const cli_command cli_label = {
    .name = "label",
    .synopsis = "FILE [NAME]",
    .summary = "Name a sync afterwards, or list the labels",
    .description = "Works offline, and while a schedule runs. A label stands for its sync in --as-of and --since, and "
                   "prune stops at it. The state that it names never changes.",
    .example = "odp-mirror label sap.db close-2026-11\n"
               "odp-mirror label sap.db before-audit --sync 12\n"
               "odp-mirror label sap.db",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = {options},
    .run = run,
};

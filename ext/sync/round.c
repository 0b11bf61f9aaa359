#include "sync/round.h"

#include "core/printable.h"
#include "store/history/labels.h"
#include "store/tables/table.h"

/* The place of a name, or the count of the list. */
static int find(const odp_names *names, const char *name)
{
    int at = 0;
    while (at < names->count && sqlite3_stricmp(names->items[at], name) != 0) at++;
    return at;
}

odp_status odp_round_choose(sqlite3 *db, const char *const *typed, int count, odp_names *names, odp_error *err)
{
    ODP_TRY(odp_table_names(db, "main", names, err));
    if (count == 0) return ODP_OK;
    int chosen = 0;
    for (int i = 0; i < count; i++) {
        int at = find(names, typed[i]);
        if (at == names->count) return odp_table_fail_unknown(db, "main", typed[i], err);
        if (at < chosen) continue;
        const char *name = names->items[at];
        names->items[at] = names->items[chosen];
        names->items[chosen++] = name;
    }
    names->count = chosen;
    return ODP_OK;
}

odp_status odp_round_add_labelled(sqlite3 *db, odp_names *names, odp_error *err)
{
    int kept = names->count;
    ODP_TRY(odp_names_select(db, names, err, "SELECT name FROM odp_tables WHERE first_sync ORDER BY id"));
    for (int i = kept; i < names->count; i++)
        if (find(names, names->items[i]) >= kept) names->items[kept++] = names->items[i];
    names->count = kept;
    return ODP_OK;
}

bool odp_round_ends_at(odp_status status)
{
    return status == ODP_AUTH || status == ODP_INTERRUPTED;
}

bool odp_round_is_worse(odp_status status, odp_status worst)
{
    return status != ODP_OK && worst != ODP_DECISION && (worst == ODP_OK || status != ODP_LATER);
}

odp_status odp_round_check_labelled(const char *table, bool has_old_rows, bool is_paused, odp_error *err)
{
    if (has_old_rows)
        return odp_fail_hint(err, ODP_ERROR, "give it to a sync that has no limit of rows",
                             "the rows of %s are older than this sync, so the label was not set", table);
    if (is_paused)
        return odp_fail_hint(err, ODP_ERROR, "give it to the sync that completes the load",
                             "a load is paused, so the label was not set");
    return ODP_OK;
}

odp_status odp_round_label(odp_mirror *mirror, const char *label, int64_t *sync, odp_error *err)
{
    *sync = 0;
    ODP_TRY(odp_mirror_begin(mirror, true, err));
    return odp_mirror_end(mirror, odp_label_add(mirror->db, label, sync, err), err);
}

odp_status odp_round_check_label(const odp_mirror *mirror, const char *label, odp_error *err)
{
    return label ? odp_label_check(mirror->db, label, err) : ODP_OK;
}

bool odp_outcome_has_changed(const odp_outcome *outcome, odp_status status)
{
    return (outcome->has_loaded && !outcome->was_loaded) || outcome->counts.inserted || outcome->counts.updated ||
           outcome->counts.deleted || (status == ODP_OK && outcome->has_recorded);
}

static json_t *text_or_null(const char *text)
{
    return text && *text ? odp_printable_json(text) : json_null();
}

json_t *odp_failure_json(const odp_error *err, const char *hint)
{
    if (err->status == ODP_OK) return json_null();
    return json_pack("{si so so}", "exit", err->status > ODP_DIFFERENT ? ODP_ERROR : err->status, "message",
                     text_or_null(err->message), "hint", text_or_null(hint));
}

json_t *odp_outcome_json(const char *table, const odp_outcome *outcome, odp_status status, int64_t elapsed_ms,
                         json_t *error)
{
    const odp_counts *counts = &outcome->counts;
    bool has_changed = odp_outcome_has_changed(outcome, status);
    const char *result = status == ODP_INTERRUPTED ? "stopped"
                         : status != ODP_OK        ? "failed"
                         : outcome->is_paused      ? "paused"
                         : has_changed             ? "changed"
                                                   : "idle";
    return json_pack("{so ss so sI sI sI sI sI so}", "table", text_or_null(table), "result", result, "sync",
                     has_changed ? json_integer(outcome->sync) : json_null(), "loaded", (json_int_t)counts->loaded,
                     "inserted", (json_int_t)counts->inserted, "updated", (json_int_t)counts->updated, "deleted",
                     (json_int_t)counts->deleted, "elapsed_ms", (json_int_t)elapsed_ms, "error", error);
}

json_t *odp_progress_json(const char *table, const char *activity, int64_t rows, int64_t elapsed_ms)
{
    return json_pack("{so ss sI sI}", "table", text_or_null(table), "activity", activity, "rows", (json_int_t)rows,
                     "elapsed_ms", (json_int_t)elapsed_ms);
}

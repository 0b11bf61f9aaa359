#include "store/history/labels.h"

#include "core/nearest.h"
#include "store/checksum.h"
#include "store/history/sync_ref.h"
#include "store/mirror.h"

static odp_status read_rows(sqlite3_stmt *select, odp_labels *labels, odp_error *err)
{
    for (bool found;;) {
        ODP_TRY(odp_db_step(select, &found, err));
        if (!found) return ODP_OK;
        odp_label label = {odp_db_column_copy(select, 0, &labels->arena), sqlite3_column_int64(select, 1),
                           odp_db_column_copy(select, 2, &labels->arena)};
        ODP_TRY(odp_sync_ref_check(sqlite3_db_handle(select), "main", label.sync, err));
        if (!label.name || !label.time || !odp_grow(&labels->items, &labels->capacity, labels->count + 1, sizeof label))
            return odp_fail_memory(err);
        labels->items[labels->count++] = label;
    }
}

odp_status odp_labels_read(sqlite3 *db, int64_t sync, odp_labels *labels, odp_error *err)
{
    sqlite3_stmt *select;
    ODP_TRY(odp_checksum_select(db, NULL, NULL, err, "SELECT * FROM main.odp_labels"));
    ODP_TRY(odp_db_prepare(db, &select, err,
                           "SELECT label, sync, time FROM main.odp_labels LEFT JOIN main.odp_syncs USING (sync) "
                           "WHERE %lld IN (0, sync) ORDER BY sync, label",
                           (long long)sync));
    odp_status rc = read_rows(select, labels, err);
    sqlite3_finalize(select);
    return rc;
}

void odp_labels_free(odp_labels *labels)
{
    odp_free(labels->items);
    odp_arena_free(&labels->arena);
    *labels = (odp_labels){0};
}

static odp_status find(sqlite3 *db, const char *label, int64_t *sync, odp_error *err)
{
    return odp_db_int(db, sync, err, "SELECT sync FROM odp_labels WHERE label = %Q", label);
}

odp_status odp_label_check(sqlite3 *db, const char *label, odp_error *err)
{
    int64_t sync;
    if (odp_sync_ref_is_number_or_time(label))
        return odp_fail_hint(err, ODP_USAGE, "put a word in it, as in close-2026-11",
                             "the label '%s' would read as a number or a time", label);
    ODP_TRY(find(db, label, &sync, err));
    if (!sync) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "choose another label", "%s already names sync %lld", label, (long long)sync);
}

odp_status odp_label_add(sqlite3 *db, const char *label, int64_t *sync, odp_error *err)
{
    ODP_TRY(odp_label_check(db, label, err));
    if (!*sync) ODP_TRY(odp_mirror_last_sync(db, "main", sync, err));
    if (!*sync) return odp_fail_hint(err, ODP_ERROR, "load a table first", "there is no sync to label yet");
    ODP_TRY(odp_sync_ref_check(db, "main", *sync, err));
    return odp_checksum_write(db, err,
                              "INSERT INTO odp_labels (label, sync) VALUES (%Q, %lld) RETURNING 'odp_labels', *", label,
                              (long long)*sync);
}

odp_status odp_label_remove(sqlite3 *db, const char *label, int64_t *sync, odp_error *err)
{
    odp_labels labels = {0};
    odp_nearest nearest = {.typed = label};
    ODP_TRY(find(db, label, sync, err));
    if (*sync) return odp_db_exec(db, err, "DELETE FROM odp_labels WHERE label = %Q", label);
    odp_labels_read(db, 0, &labels, err);
    for (size_t i = 0; i < labels.count; i++) odp_nearest_offer(&nearest, labels.items[i].name);
    odp_labels_free(&labels);
    odp_error_set(err, ODP_USAGE, "there is no label %s", label);
    return odp_nearest_hint(&nearest, "the table odp_labels lists them", err);
}

odp_status odp_labels_pass(sqlite3 *db, int64_t *sync, odp_error *err)
{
    int64_t labelled;
    ODP_TRY(odp_db_int(db, &labelled, err, "SELECT max(sync) FROM odp_labels JOIN odp_syncs USING (sync)"));
    if (*sync <= labelled) *sync = labelled + 1;
    return ODP_OK;
}

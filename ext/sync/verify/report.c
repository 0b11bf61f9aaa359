#include "sync/verify/report.h"

#include "core/printable.h"
#include "store/check.h"

static const char *const findings[ODP_FINDINGS] = {"only_in_sap", "only_in_mirror", "changed", "duplicate"};
static const char *const omissions[ODP_LEFT_OUT_CAUSES] = {"filter", "load_filter", "record_mode"};

odp_status odp_verify_table(const odp_engine *engine, const char *table, odp_verify_options options,
                            odp_outcome *outcome, odp_verified *found, odp_error *err)
{
    odp_mirror *mirror = engine->mirror;
    if (options.is_offline) {
        ODP_TRY(odp_check_table(mirror->db, table, options.is_file_damaged, &mirror->host.cancel, &found->damage, err));
        return odp_buf_check(&found->damage, err);
    }
    odp_status rc = odp_engine_verify(engine, table, outcome, &found->diagnosis, err);
    found->is_compared = rc == ODP_OK;
    if (rc != ODP_CORRUPT) return rc;
    odp_buf_printf(&found->damage, "%s; %s tells more%c", err->message, options.offline_check, 0);
    return odp_buf_check(&found->damage, err);
}

bool odp_verified_differs(const odp_verified *found)
{
    return found->is_compared ? found->diagnosis.differs : found->damage.size > 0;
}

void odp_verified_free(odp_verified *found)
{
    odp_diagnosis_free(&found->diagnosis);
    odp_buf_free(&found->damage);
}

odp_spelled_total odp_total_spell(const odp_amount *amount, const odp_total *total)
{
    odp_spelled_total spelled = {.is_equal = odp_decimal_compare(&total->sums[0], &total->sums[1]) == 0};
    for (int side = 0; side < ODP_SIDES; side++)
        odp_decimal_format(&total->sums[side], amount->scale, spelled.sums[side]);
    return spelled;
}

void odp_total_spell_unit(const odp_total *total, odp_buf *out)
{
    if (total->unit.kind == ODP_TEXT)
        odp_buf_add(out, total->unit.bytes, total->unit.size);
    else if (total->unit.kind != ODP_NULL)
        odp_value_describe(&total->unit, out);
}

int odp_example_shown_fields(const odp_example *example)
{
    return example->field_count < ODP_EXAMPLE_FIELDS ? example->field_count : ODP_EXAMPLE_FIELDS;
}

void odp_diagnosis_spell_notes(const odp_diagnosis *diagnosis, odp_wording *wording, odp_buf *notes)
{
    for (const odp_note *note = diagnosis->notes; note < diagnosis->notes + diagnosis->note_count; note++) {
        char room[ODP_HINT_BYTES];
        const odp_error remedied = {.remedy = note->remedy};
        const char *hint = wording(&remedied, room);
        odp_buf_printf(notes, "%s%s%s%c", note->text, *hint ? "; " : "", hint, 0);
    }
}

static json_t *total_json(const odp_amount *amount, const odp_total *total)
{
    odp_buf unit = {0};
    odp_spelled_total spelled = odp_total_spell(amount, total);
    odp_total_spell_unit(total, &unit);
    json_t *name = total->unit.kind == ODP_NULL ? json_null()
                   : unit.failed                ? NULL
                                                : odp_printable_json(odp_buf_text(&unit));
    odp_buf_free(&unit);
    return json_pack("{ss so sb ss ss}", "field", amount->name, "unit", name, "further_units", total->is_rest, "mirror",
                     spelled.sums[ODP_IN_MIRROR], "sap", spelled.sums[ODP_IN_SAP]);
}

static json_t *example_json(const odp_example *example)
{
    json_t *fields = json_array();
    for (int at = 0; at < odp_example_shown_fields(example); at++)
        fields =
            odp_json_appended(fields, json_pack("{ss so so}", "field", example->fields[at].name, "mirror",
                                                odp_printable_json(example->fields[at].values[ODP_IN_MIRROR]), "sap",
                                                odp_printable_json(example->fields[at].values[ODP_IN_SAP])));
    return json_pack("{ss so si so}", "finding", findings[example->finding], "key", odp_printable_json(example->key),
                     "field_count", example->field_count, "fields", fields);
}

static json_t *diagnosis_json(const odp_diagnosis *diagnosis, odp_wording *wording)
{
    json_t *totals = json_array();
    json_t *examples = json_array();
    for (size_t i = 0; i < diagnosis->totals.count; i++) {
        const odp_amount *amount = &diagnosis->totals.amounts[i];
        for (size_t at = 0; at < amount->count; at++)
            totals = odp_json_appended(totals, total_json(amount, &amount->totals[at]));
    }
    for (int i = 0; i < diagnosis->example_count; i++)
        examples = odp_json_appended(examples, example_json(&diagnosis->examples[i]));
    const int64_t *counts = diagnosis->findings;
    odp_buf notes = {0};
    odp_diagnosis_spell_notes(diagnosis, wording, &notes);
    json_t *texts = notes.failed ? NULL : odp_printable_list_json(&notes);
    odp_buf_free(&notes);
    const int64_t *left_out = diagnosis->left_out;
    return json_pack("{ss? s{sI sI} sI s{sI sI sI} sI s{sI sI sI sI} so so sb so}", "compared", diagnosis->compared,
                     "rows", "mirror", (json_int_t)diagnosis->rows[ODP_IN_MIRROR], "sap",
                     (json_int_t)diagnosis->rows[ODP_IN_SAP], "received", (json_int_t)diagnosis->received, "left_out",
                     omissions[0], (json_int_t)left_out[0], omissions[1], (json_int_t)left_out[1], omissions[2],
                     (json_int_t)left_out[2], "unfilled", (json_int_t)diagnosis->unfilled, "keys", findings[0],
                     (json_int_t)counts[0], findings[1], (json_int_t)counts[1], findings[2], (json_int_t)counts[2],
                     findings[3], (json_int_t)counts[3], "totals", totals, "examples", examples, "deltas_may_explain",
                     diagnosis->deltas_may_explain, "notes", texts);
}

/* Takes over the details. */
static json_t *entry_json(const char *table, const char *result, json_t *details)
{
    json_t *entry = json_pack("{so ss}", "name", odp_printable_json(table), "result", result);
    if (json_object_update_new(entry, details) == 0) return entry;
    json_decref(entry);
    return NULL;
}

json_t *odp_verified_json(const char *table, const odp_verified *found, odp_wording *wording)
{
    bool differs = odp_verified_differs(found);
    if (found->is_compared)
        return entry_json(table, differs ? "different" : "equal", diagnosis_json(&found->diagnosis, wording));
    return entry_json(table, differs ? "damaged" : "sound",
                      json_pack("{so}", "damage", odp_printable_list_json(&found->damage)));
}

json_t *odp_unverified_json(const char *table, const odp_error *err)
{
    return entry_json(table, "failed", json_pack("{so}", "error", odp_printable_json(err->message)));
}

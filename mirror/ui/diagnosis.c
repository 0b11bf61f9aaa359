#include "ui/diagnosis.h"

#include "export/unicode.h"
#include "ui/human.h"
#include "ui/print.h"
#include "ui/remedies.h"

static const struct {
    const char *name, *words;
} findings[ODP_FINDINGS] = {
    [ODP_ONLY_IN_SAP] = {"only_in_sap", "only in SAP"},
    [ODP_ONLY_IN_MIRROR] = {"only_in_mirror", "only in the mirror"},
    [ODP_CHANGED] = {"changed", "with other values"},
    [ODP_DUPLICATE] = {"duplicate", "repeated in SAP"},
};

static const struct {
    const char *name, *words;
} omissions[ODP_LEFT_OUT_CAUSES] = {
    [ODP_BY_FILTER] = {"filter", "outside the filter"},
    [ODP_BY_LOAD_FILTER] = {"load_filter", "outside the load filter"},
    [ODP_BY_RECORD_MODE] = {"record_mode", "marked as removed by the record mode"},
};

typedef struct spelled_total {
    char sums[ODP_SIDES][ODP_DECIMAL_TEXT_BYTES];
    bool is_equal;
} spelled_total;

static spelled_total spell_total(const odp_amount *amount, const odp_total *total)
{
    spelled_total spelled = {.is_equal = odp_decimal_compare(&total->sums[0], &total->sums[1]) == 0};
    for (int side = 0; side < ODP_SIDES; side++)
        odp_decimal_format(&total->sums[side], amount->scale, spelled.sums[side]);
    return spelled;
}

static void spell_unit(const odp_total *total, odp_buf *out)
{
    if (total->unit.kind == ODP_TEXT)
        odp_buf_add(out, total->unit.bytes, total->unit.size);
    else if (total->unit.kind != ODP_NULL)
        odp_value_describe(&total->unit, out);
}

static int shown_fields(const odp_example *example)
{
    return example->field_count < ODP_EXAMPLE_FIELDS ? example->field_count : ODP_EXAMPLE_FIELDS;
}

static void print_line(odp_buf *line)
{
    cli_print("  %s", odp_buf_text(line));
    line->size = 0;
}

static void print_totals(const odp_amount *amount, odp_buf *line)
{
    for (size_t i = 0; i < amount->count; i++) {
        const odp_total *total = &amount->totals[i];
        spelled_total spelled = spell_total(amount, total);
        odp_buf_printf(line, "total of %s%s", amount->name,
                       total->is_rest                       ? " in all further units"
                       : odp_value_is_initial(&total->unit) ? ""
                                                            : " in ");
        if (!odp_value_is_initial(&total->unit)) spell_unit(total, line);
        if (spelled.is_equal)
            odp_buf_printf(line, ": %s in both", spelled.sums[ODP_IN_SAP]);
        else
            odp_buf_printf(line, ": %s in the mirror, %s in SAP", spelled.sums[ODP_IN_MIRROR],
                           spelled.sums[ODP_IN_SAP]);
        print_line(line);
    }
}

static void print_findings(const odp_diagnosis *diagnosis, odp_finding finding, odp_buf *line)
{
    int64_t unlisted = diagnosis->findings[finding];
    if (!unlisted) return;
    cli_print("  %s %s:", cli_counted(unlisted, "key").text, findings[finding].words);
    for (int i = 0; i < diagnosis->example_count; i++) {
        const odp_example *example = &diagnosis->examples[i];
        if (example->finding != finding) continue;
        odp_buf_printf(line, "  %s", example->key);
        for (int at = 0; at < shown_fields(example); at++)
            odp_buf_printf(line, "%s %s is %s in the mirror, %s in SAP", at ? ";" : ":", example->fields[at].name,
                           example->fields[at].values[ODP_IN_MIRROR], example->fields[at].values[ODP_IN_SAP]);
        if (example->field_count > ODP_EXAMPLE_FIELDS)
            odp_buf_printf(line, "; and %d more", example->field_count - ODP_EXAMPLE_FIELDS);
        print_line(line);
        unlisted--;
    }
    if (unlisted) cli_print("    %lld not listed", (long long)unlisted);
}

void cli_texts_print(const odp_buf *texts)
{
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1) cli_print("  %s", texts->data + at);
}

/* Each ends with a NUL. */
static void spell_notes(const odp_diagnosis *diagnosis, odp_buf *notes)
{
    for (const odp_note *note = diagnosis->notes; note < diagnosis->notes + diagnosis->note_count; note++) {
        cli_hint hint = cli_hint_for(&(odp_error){.remedy = note->remedy});
        odp_buf_printf(notes, "%s%s%s%c", note->text, *hint.text ? "; " : "", hint.text, 0);
    }
}

static void print_counts(const odp_diagnosis *diagnosis)
{
    cli_print("  compared: %s", diagnosis->compared);
    cli_print("  rows: %lld in the mirror, %lld in SAP", (long long)diagnosis->rows[ODP_IN_MIRROR],
              (long long)diagnosis->rows[ODP_IN_SAP]);
    for (int i = 0; i < ODP_LEFT_OUT_CAUSES; i++)
        if (diagnosis->left_out[i])
            cli_print("  left out: %lld of the %s that SAP sent, %s", (long long)diagnosis->left_out[i],
                      cli_counted(diagnosis->received, "row").text, omissions[i].words);
    if (diagnosis->unfilled)
        cli_print("  not filled: %s that SAP has and the mirror lacks", cli_counted(diagnosis->unfilled, "value").text);
}

odp_status cli_diagnosis_print(const char *table, const odp_diagnosis *diagnosis, odp_error *err)
{
    odp_buf line = {0};
    cli_print("%s: %s SAP%s", table, diagnosis->differs ? "differs from" : "matches",
              diagnosis->unfilled && !diagnosis->differs ? ", apart from fields that are newer than their rows" : "");
    if (diagnosis->compared) print_counts(diagnosis);
    for (size_t i = 0; i < diagnosis->totals.count; i++) print_totals(&diagnosis->totals.amounts[i], &line);
    for (int finding = 0; finding < ODP_FINDINGS; finding++) print_findings(diagnosis, (odp_finding)finding, &line);
    spell_notes(diagnosis, &line);
    cli_texts_print(&line);
    odp_status rc = odp_buf_check(&line, err);
    odp_buf_free(&line);
    return rc;
}

/* What a damaged file holds need not be UTF-8. */
json_t *cli_foreign_json(const char *text)
{
    odp_buf clean = {0};
    export_add_printable(text, strlen(text), true, &clean);
    json_t *string = clean.failed ? NULL : json_string(odp_buf_text(&clean));
    odp_buf_free(&clean);
    return string;
}

/* Takes over the item. Frees the array and yields NULL if either is NULL, or memory runs out. */
static json_t *appended(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *cli_texts_json(const odp_buf *texts)
{
    json_t *array = json_array();
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1)
        array = appended(array, cli_foreign_json(texts->data + at));
    return array;
}

static json_t *total_json(const odp_amount *amount, const odp_total *total)
{
    odp_buf unit = {0};
    spelled_total spelled = spell_total(amount, total);
    spell_unit(total, &unit);
    json_t *name = total->unit.kind == ODP_NULL ? json_null()
                   : unit.failed                ? NULL
                                                : cli_foreign_json(odp_buf_text(&unit));
    odp_buf_free(&unit);
    return json_pack("{ss so sb ss ss}", "field", amount->name, "unit", name, "further_units", total->is_rest, "mirror",
                     spelled.sums[ODP_IN_MIRROR], "sap", spelled.sums[ODP_IN_SAP]);
}

static json_t *example_json(const odp_example *example)
{
    json_t *fields = json_array();
    for (int at = 0; at < shown_fields(example); at++)
        fields = appended(fields, json_pack("{ss so so}", "field", example->fields[at].name, "mirror",
                                            cli_foreign_json(example->fields[at].values[ODP_IN_MIRROR]), "sap",
                                            cli_foreign_json(example->fields[at].values[ODP_IN_SAP])));
    return json_pack("{ss so si so}", "finding", findings[example->finding].name, "key", cli_foreign_json(example->key),
                     "field_count", example->field_count, "fields", fields);
}

json_t *cli_diagnosis_json(const odp_diagnosis *diagnosis)
{
    json_t *totals = json_array();
    json_t *examples = json_array();
    for (size_t i = 0; i < diagnosis->totals.count; i++) {
        const odp_amount *amount = &diagnosis->totals.amounts[i];
        for (size_t at = 0; at < amount->count; at++)
            totals = appended(totals, total_json(amount, &amount->totals[at]));
    }
    for (int i = 0; i < diagnosis->example_count; i++)
        examples = appended(examples, example_json(&diagnosis->examples[i]));
    const int64_t *counts = diagnosis->findings;
    odp_buf notes = {0};
    spell_notes(diagnosis, &notes);
    json_t *texts = notes.failed ? NULL : cli_texts_json(&notes);
    odp_buf_free(&notes);
    const int64_t *left_out = diagnosis->left_out;
    return json_pack("{ss? s{sI sI} sI s{sI sI sI} sI s{sI sI sI sI} so so sb so}", "compared", diagnosis->compared,
                     "rows", "mirror", (json_int_t)diagnosis->rows[ODP_IN_MIRROR], "sap",
                     (json_int_t)diagnosis->rows[ODP_IN_SAP], "received", (json_int_t)diagnosis->received, "left_out",
                     omissions[0].name, (json_int_t)left_out[0], omissions[1].name, (json_int_t)left_out[1],
                     omissions[2].name, (json_int_t)left_out[2], "unfilled", (json_int_t)diagnosis->unfilled, "keys",
                     findings[0].name, (json_int_t)counts[0], findings[1].name, (json_int_t)counts[1], findings[2].name,
                     (json_int_t)counts[2], findings[3].name, (json_int_t)counts[3], "totals", totals, "examples",
                     examples, "deltas_may_explain", diagnosis->deltas_may_explain, "notes", texts);
}

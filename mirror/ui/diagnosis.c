#include "ui/diagnosis.h"

#include "export/unicode.h"
#include "ui/human.h"
#include "ui/print.h"

static const struct {
    const char *name, *words;
} findings[SYNC_FINDINGS] = {
    [SYNC_ONLY_IN_SAP] = {"only_in_sap", "only in SAP"},
    [SYNC_ONLY_IN_MIRROR] = {"only_in_mirror", "only in the mirror"},
    [SYNC_CHANGED] = {"changed", "with other values"},
    [SYNC_DUPLICATE] = {"duplicate", "repeated in SAP"},
};

typedef struct spelled_total {
    char sums[SYNC_SIDES][ODP_DECIMAL_TEXT_BYTES];
    bool is_equal;
} spelled_total;

static spelled_total spell_total(const sync_amount *amount, const sync_total *total)
{
    spelled_total spelled = {.is_equal = odp_decimal_compare(&total->sums[0], &total->sums[1]) == 0};
    for (int side = 0; side < SYNC_SIDES; side++)
        odp_decimal_format(&total->sums[side], amount->scale, spelled.sums[side]);
    return spelled;
}

static void spell_unit(const sync_total *total, odp_buf *out)
{
    if (total->unit.kind == ODP_TEXT)
        odp_buf_add(out, total->unit.bytes, total->unit.size);
    else if (total->unit.kind != ODP_NULL)
        odp_value_describe(&total->unit, out);
}

static int shown_fields(const sync_example *example)
{
    return example->field_count < SYNC_EXAMPLE_FIELDS ? example->field_count : SYNC_EXAMPLE_FIELDS;
}

static void print_line(odp_buf *line)
{
    cli_print("  %s", odp_buf_text(line));
    line->size = 0;
}

static void print_totals(const sync_amount *amount, odp_buf *line)
{
    for (size_t i = 0; i < amount->count; i++) {
        const sync_total *total = &amount->totals[i];
        spelled_total spelled = spell_total(amount, total);
        odp_buf_printf(line, "total of %s%s", amount->name,
                       total->is_rest                       ? " in all further units"
                       : odp_value_is_initial(&total->unit) ? ""
                                                            : " in ");
        if (!odp_value_is_initial(&total->unit)) spell_unit(total, line);
        if (spelled.is_equal)
            odp_buf_printf(line, ": %s in both", spelled.sums[SYNC_IN_SAP]);
        else
            odp_buf_printf(line, ": %s in the mirror, %s in SAP", spelled.sums[SYNC_IN_MIRROR],
                           spelled.sums[SYNC_IN_SAP]);
        print_line(line);
    }
}

static void print_findings(const sync_diagnosis *diagnosis, sync_finding finding, odp_buf *line)
{
    int64_t unlisted = diagnosis->findings[finding];
    if (!unlisted) return;
    cli_print("  %s %s:", cli_counted(unlisted, "key").text, findings[finding].words);
    for (int i = 0; i < diagnosis->example_count; i++) {
        const sync_example *example = &diagnosis->examples[i];
        if (example->finding != finding) continue;
        odp_buf_printf(line, "  %s", example->key);
        for (int at = 0; at < shown_fields(example); at++)
            odp_buf_printf(line, "%s %s is %s in the mirror, %s in SAP", at ? ";" : ":", example->fields[at].name,
                           example->fields[at].values[SYNC_IN_MIRROR], example->fields[at].values[SYNC_IN_SAP]);
        if (example->field_count > SYNC_EXAMPLE_FIELDS)
            odp_buf_printf(line, "; and %d more", example->field_count - SYNC_EXAMPLE_FIELDS);
        print_line(line);
        unlisted--;
    }
    if (unlisted) cli_print("    %lld not listed", (long long)unlisted);
}

void cli_texts_print(const odp_buf *texts)
{
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1) cli_print("  %s", texts->data + at);
}

odp_status cli_diagnosis_print(const char *table, const sync_diagnosis *diagnosis, odp_error *err)
{
    odp_buf line = {0};
    cli_print("%s: %s SAP", table, diagnosis->differs ? "differs from" : "matches");
    if (diagnosis->compared) {
        cli_print("  compared: %s", diagnosis->compared);
        cli_print("  rows: %lld in the mirror, %lld in SAP", (long long)diagnosis->rows[SYNC_IN_MIRROR],
                  (long long)diagnosis->rows[SYNC_IN_SAP]);
    }
    for (size_t i = 0; i < diagnosis->totals.count; i++) print_totals(&diagnosis->totals.amounts[i], &line);
    for (int finding = 0; finding < SYNC_FINDINGS; finding++) print_findings(diagnosis, (sync_finding)finding, &line);
    cli_texts_print(&diagnosis->notes);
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

static json_t *total_json(const sync_amount *amount, const sync_total *total)
{
    odp_buf unit = {0};
    spelled_total spelled = spell_total(amount, total);
    spell_unit(total, &unit);
    json_t *name = total->unit.kind == ODP_NULL ? json_null()
                   : unit.failed                ? NULL
                                                : cli_foreign_json(odp_buf_text(&unit));
    odp_buf_free(&unit);
    return json_pack("{ss so sb ss ss}", "field", amount->name, "unit", name, "further_units", total->is_rest, "mirror",
                     spelled.sums[SYNC_IN_MIRROR], "sap", spelled.sums[SYNC_IN_SAP]);
}

static json_t *example_json(const sync_example *example)
{
    json_t *fields = json_array();
    for (int at = 0; at < shown_fields(example); at++)
        fields = appended(fields, json_pack("{ss so so}", "field", example->fields[at].name, "mirror",
                                            cli_foreign_json(example->fields[at].values[SYNC_IN_MIRROR]), "sap",
                                            cli_foreign_json(example->fields[at].values[SYNC_IN_SAP])));
    return json_pack("{ss so si so}", "finding", findings[example->finding].name, "key", cli_foreign_json(example->key),
                     "field_count", example->field_count, "fields", fields);
}

json_t *cli_diagnosis_json(const sync_diagnosis *diagnosis)
{
    json_t *totals = json_array();
    json_t *examples = json_array();
    for (size_t i = 0; i < diagnosis->totals.count; i++) {
        const sync_amount *amount = &diagnosis->totals.amounts[i];
        for (size_t at = 0; at < amount->count; at++)
            totals = appended(totals, total_json(amount, &amount->totals[at]));
    }
    for (int i = 0; i < diagnosis->example_count; i++)
        examples = appended(examples, example_json(&diagnosis->examples[i]));
    const int64_t *counts = diagnosis->findings;
    return json_pack("{ss? s{sI sI} s{sI sI sI sI} so so sb so}", "compared", diagnosis->compared, "rows", "mirror",
                     (json_int_t)diagnosis->rows[SYNC_IN_MIRROR], "sap", (json_int_t)diagnosis->rows[SYNC_IN_SAP],
                     "keys", findings[0].name, (json_int_t)counts[0], findings[1].name, (json_int_t)counts[1],
                     findings[2].name, (json_int_t)counts[2], findings[3].name, (json_int_t)counts[3], "totals", totals,
                     "examples", examples, "deltas_may_explain", diagnosis->deltas_may_explain, "notes",
                     cli_texts_json(&diagnosis->notes));
}

#include "ui/diagnosis.h"

#include "ui/human.h"
#include "ui/print.h"
#include "ui/remedies.h"

static const char *const findings[ODP_FINDINGS] = {
    [ODP_ONLY_IN_SAP] = "only in SAP",
    [ODP_ONLY_IN_MIRROR] = "only in the mirror",
    [ODP_CHANGED] = "with other values",
    [ODP_DUPLICATE] = "repeated in SAP",
};

static const char *const omissions[ODP_LEFT_OUT_CAUSES] = {
    [ODP_BY_FILTER] = "outside the filter",
    [ODP_BY_LOAD_FILTER] = "outside the load filter",
    [ODP_BY_RECORD_MODE] = "marked as removed by the record mode",
};

static void print_line(odp_buf *line)
{
    cli_print("  %s", odp_buf_text(line));
    line->size = 0;
}

static void print_totals(const odp_amount *amount, odp_buf *line)
{
    for (size_t i = 0; i < amount->count; i++) {
        const odp_total *total = &amount->totals[i];
        odp_spelled_total spelled = odp_total_spell(amount, total);
        odp_buf_printf(line, "total of %s%s", amount->name,
                       total->is_rest                       ? " in all further units"
                       : odp_value_is_initial(&total->unit) ? ""
                                                            : " in ");
        if (!odp_value_is_initial(&total->unit)) odp_total_spell_unit(total, line);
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
    cli_print("  %s %s:", cli_counted(unlisted, "key").text, findings[finding]);
    for (int i = 0; i < diagnosis->example_count; i++) {
        const odp_example *example = &diagnosis->examples[i];
        if (example->finding != finding) continue;
        odp_buf_printf(line, "  %s", example->key);
        for (int at = 0; at < odp_example_shown_fields(example); at++)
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

static void print_counts(const odp_diagnosis *diagnosis)
{
    cli_print("  compared: %s", diagnosis->compared);
    cli_print("  rows: %lld in the mirror, %lld in SAP", (long long)diagnosis->rows[ODP_IN_MIRROR],
              (long long)diagnosis->rows[ODP_IN_SAP]);
    for (int i = 0; i < ODP_LEFT_OUT_CAUSES; i++)
        if (diagnosis->left_out[i])
            cli_print("  left out: %lld of the %s that SAP sent, %s", (long long)diagnosis->left_out[i],
                      cli_counted(diagnosis->received, "row").text, omissions[i]);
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
    odp_diagnosis_spell_notes(diagnosis, cli_wording, &line);
    cli_texts_print(&line);
    odp_status rc = odp_buf_check(&line, err);
    odp_buf_free(&line);
    return rc;
}

#include "commands/shared/explore.h"
#include "odata/read/pager.h"
#include "store/tables/table.h"
#include "ui/output.h"
#include "ui/print.h"

enum { USUAL_ROWS = 10, MOST_ROWS = 1000, MOST_SEARCHED_ROWS = 20000 };

/* The first rows of a stream. They are all read before any is shown, so that a failure leaves no half of a table. */
typedef struct sample {
    odp_stream stream;
    odp_batch *rows;
    bool is_shown;
} sample;

static odp_status next_sample(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    (void)err;
    sample *self = (sample *)stream;
    *batch = self->is_shown || self->rows->row_count == 0 ? NULL : self->rows;
    self->is_shown = true;
    return ODP_OK;
}

static odp_status choose_named(const char *list, const odp_schema *all, odp_schema *chosen, odp_error *err)
{
    static const char separators[] = ",; \t\r\n";
    while (*(list += strspn(list, separators))) {
        size_t size = strcspn(list, separators);
        const char *name = odp_arena_copy(&chosen->arena, list, size);
        if (!name) return odp_fail_memory(err);
        int at;
        ODP_TRY(odp_schema_require(all, name, &at, err));
        if (odp_schema_find(chosen, name) < 0) ODP_TRY(odp_schema_add(chosen, &all->fields[at], err));
        list += size;
    }
    return chosen->count ? ODP_OK : odp_fail_hint(err, ODP_USAGE, "name at least one field", "--fields is empty");
}

static odp_status choose_fields(const char *list, const odp_source *source, odp_schema *chosen, odp_error *err)
{
    const odp_schema *all = &source->schema;
    if (list) ODP_TRY(choose_named(list, all, chosen, err));
    for (int i = 0; !list && i < all->count; i++)
        if (all->fields[i].role == ODP_ROLE_DATA) ODP_TRY(odp_schema_add(chosen, &all->fields[i], err));
    if (chosen->count == 0) return odp_fail(err, ODP_ERROR, "%s has no fields", source->name);
    return odp_schema_index_keys(chosen, err);
}

/* Reads the plan's fields, and keeps the shown ones of the rows that match. */
typedef struct search {
    odp_client *client;
    odp_plan plan;
    odp_read read;
    const odp_schema *shown;
    int64_t wanted, received;
    odp_batch *rows;
    odp_currencies currencies;
} search;

/* It stops by itself, in case SAP ignores $top. */
static bool wants_more(const search *self)
{
    return self->rows->row_count < self->wanted && self->received < self->read.top;
}

static bool take_row(search *self, odp_row row)
{
    const odp_schema *wire = &self->plan.wire;
    self->received++;
    if (odp_plan_failed_filter(&self->plan, 0, self->plan.contract.filter_count, row, false)) return false;
    for (int i = 0; i < self->shown->count; i++) {
        const odp_field *field = &self->shown->fields[i];
        int column =
            field->role == ODP_ROLE_DATA ? odp_schema_find(wire, field->name) : odp_schema_find_role(wire, field->role);
        odp_batch_set(self->rows, i, odp_row_cell(row, column));
    }
    odp_batch_end_row(self->rows, 0);
    return true;
}

static odp_status take_batch(search *self, odp_batch *batch, odp_error *err)
{
    odp_amount_terms *terms = &self->plan.contract.amounts;
    bool matters;
    ODP_TRY(odp_plan_take_amounts(&self->plan, batch, &matters, err));
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++)
        batch->ops[row.index] = wants_more(self) && take_row(self, row) ? ODP_OP_PUT : ODP_OP_SKIP;
    odp_amounts_survey(&self->plan.currency_amounts, batch, &terms->rule, &self->currencies, 1U << ODP_OP_PUT,
                       &terms->evidence);
    return ODP_OK;
}

/* Unlike a live table, it never goes on without $top, which would start a full extraction. Nor does its read name the
 * source, since the proof that an ordinary set is whole may take all of its rows. */
static odp_status read_first(search *self, int64_t top, odp_error *err)
{
    odp_read read = self->read;
    odp_pager pager = {.client = self->client, .read = &read, .optional = ODP_OPTION_FILTER};
    odp_status rc = ODP_OK;
    odp_batch_clear(self->rows);
    self->received = 0;
    self->plan.contract.amounts.evidence.examples[ODP_SAW_KEPT_AMOUNT] = (struct odp_amount_example){0};
    self->read.top = read.top = read.page_size = top;
    while (rc == ODP_OK && wants_more(self) && !pager.is_complete) {
        odp_pager_step step;
        odp_batch *batch;
        rc = odp_pager_next(&pager, &step, &batch, err);
        if (batch) rc = take_batch(self, batch, err);
        odp_batch_free(batch);
    }
    if (pager.rejected & ODP_OPTION_FILTER) self->read.filter = read.least_filter;
    odp_pager_close(&pager);
    return rc == ODP_OK ? ODP_OK : odp_context(err, "reading %s", read.set);
}

/* SAP has sent rows that do not match, so those that do may lie further on. */
static bool falls_short(const search *self)
{
    return self->rows->row_count < self->wanted && self->rows->row_count < self->received;
}

static odp_status read_rows(search *self, const odp_source *source, odp_error *err)
{
    /* No $select: SAP may reject one, and on an aggregating type it would change the rows. */
    self->read = (odp_read){.least_filter = self->plan.least_filter,
                            .binding = &source->binding,
                            .root = source->root,
                            .set = source->set,
                            .schema = &self->plan.wire,
                            .filter = self->plan.contract.filter};
    if (!(self->rows = odp_batch_new(self->shown->count))) return odp_fail_memory(err);
    ODP_TRY(odp_currencies_standard(&self->currencies, err));
    odp_amount_terms *terms = &self->plan.contract.amounts;
    terms->rule.currencies = self->currencies;
    ODP_TRY(read_first(self, self->wanted, err));
    if (falls_short(self)) ODP_TRY(read_first(self, MOST_SEARCHED_ROWS, err));
    /* The proof has come after some amounts were taken. */
    if (terms->rule.form == ODP_FORM_OPEN && odp_has_seen(&terms->evidence, ODP_SAW_KEPT_AMOUNT) &&
        odp_evidence_form(&terms->evidence, terms->is_wide) != ODP_FORM_OPEN)
        ODP_TRY(read_first(self, self->read.top, err));
    return odp_batch_seal(self->rows, err);
}

static bool shows_amounts(const search *self)
{
    const odp_amount_columns *columns = &self->plan.currency_amounts;
    for (int i = 0; i < columns->count; i++)
        if (odp_schema_find(self->shown, columns->naming.fields[columns->items[i].amount].name) >= 0) return true;
    return false;
}

/* A preview is the way to look at a source, so where a sync would stop, it shows what came and says why. */
static void note_amounts(const search *self)
{
    odp_amount_terms terms = self->plan.contract.amounts;
    odp_form answer = odp_form_from_name(self->plan.contract.settings.amounts);
    odp_error doubt;
    if (!shows_amounts(self)) return;
    terms.overruled = odp_answer_overrules(answer);
    if (odp_amount_terms_settle(&terms, answer, &doubt) != ODP_OK)
        cli_note("%s. They are shown %s; --amounts chooses", doubt.message,
                 terms.rule.form == ODP_FORM_SHIFT ? "shifted" : "as sent");
    else if (terms.rule.form == ODP_FORM_SHIFT && answer == ODP_FORM_OPEN)
        cli_note("SAP sends amounts in its internal form; they are shown as true amounts");
}

/* Once for each field. */
static void note_odd_values(const odp_schema *schema, const odp_batch *rows)
{
    for (int column = 0; column < schema->count; column++) {
        for (int row = 0; row < rows->row_count; row++) {
            odp_error odd;
            if (odp_page_check_cell(schema, (odp_row){rows, row}, column, &odd) == ODP_OK) continue;
            cli_note("%s; it is shown as NULL", odd.message);
            break;
        }
    }
}

static odp_status show(const cli_call *call, odp_client *client, odp_source *source, odp_error *err)
{
    odp_schema schema = {0};
    sample first = {.stream = {&schema, next_sample, NULL}};
    search found = {.client = client, .shown = &schema, .wanted = cli_number(call, "rows", USUAL_ROWS)};
    export_job job = {.rows = &first.stream, .vertical = cli_given(call, "vertical")};
    source->links_set = NULL; /* no delta will follow, so any filter may be sent */
    odp_status rc = choose_fields(cli_text(call, "fields"), source, &schema, err);
    if (rc == ODP_OK) rc = cli_explore_plan(call, source, &found.plan, err);
    if (rc == ODP_OK) rc = read_rows(&found, source, err);
    if (rc == ODP_OK) odp_amounts_widen_like(&schema, &found.plan.contract.schema);
    first.rows = found.rows;
    if (rc == ODP_OK) rc = cli_output_show(cli_given(call, "json") ? export_json : export_aligned, &job, err);
    if (rc == ODP_OK) {
        if (job.hidden_columns) cli_note("choose columns with --fields A,B, or see all with --vertical");
        if (found.received == 0) cli_note("SAP sent no rows for %s", source->name);
        if (falls_short(&found))
            cli_note(
                "the filter was applied here, to the first %lld rows that SAP sent; if it has more, others may match",
                (long long)found.received);
        note_odd_values(&schema, first.rows);
        note_amounts(&found);
    }
    odp_batch_free(first.rows);
    odp_currencies_free(&found.currencies);
    odp_plan_free(&found.plan);
    odp_schema_free(&schema);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    if (cli_given(call, "vertical") && cli_given(call, "json"))
        return odp_fail_hint(err, ODP_USAGE, "give one of them", "--vertical and --json exclude each other");
    if (cli_number(call, "rows", 0) <= MOST_ROWS) return cli_explore_source(call, true, show, err);
    return odp_fail_hint(err, ODP_USAGE, "for more, mirror the source with add and sync",
                         "a preview has at most %d rows", MOST_ROWS);
}

static const cli_option options[] = {
    {.name = "rows", .kind = CLI_COUNT, .placeholder = "N", .help = "How many, up to 1000 (default 10)", .letter = 'n'},
    {.name = "fields", .kind = CLI_TEXT, .placeholder = "A,B", .help = "Show only these fields, in this order"},
    CLI_VERTICAL_OPTION,
    {.name = "amounts",
     .kind = CLI_CHOICE,
     .placeholder = "FORM",
     .choices = odp_form_names,
     .help = "The form of amounts in currencies without two decimals, as for add"},
    {0},
};

const cli_command cli_preview = {
    .name = "preview",
    .synopsis = "SOURCE",
    .summary = "Show a source's first rows",
    .description = "Asks SAP for just these rows, in no particular order. It makes no subscription and disturbs none, "
                   "so it is safe on a source that a mirror follows. Where SAP does not apply a filter, up to 20000 "
                   "rows are searched for matches.",
    .example =
        "odp-mirror preview ZSD_SRV\nodp-mirror preview ZFI_SRV --rows 3 --fields BELNR,DMBTR --filter GJAHR=2026",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {options, cli_source_options, cli_explore_options},
    .run = run,
};

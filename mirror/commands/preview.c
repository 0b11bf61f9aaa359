#include "commands/shared/explore.h"
#include "odata/read/page.h"
#include "ui/output.h"
#include "ui/print.h"

enum { USUAL_ROWS = 10, MOST_ROWS = 1000 };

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

/* Stops by itself, in case SAP ignores $top. */
static odp_status take_rows(odp_page *page, int64_t wanted, odp_batch *rows, odp_error *err)
{
    odp_value *cells = odp_alloc((size_t)rows->column_count * sizeof *cells);
    odp_status rc = cells ? ODP_OK : odp_fail_memory(err);
    odp_batch *batch;
    while (rc == ODP_OK && rows->row_count < wanted && (rc = odp_page_next(page, &batch, err)) == ODP_OK && batch) {
        for (int row = 0; row < batch->row_count && rows->row_count < wanted; row++) {
            for (int i = 0; i < rows->column_count; i++) cells[i] = *odp_batch_cell(batch, i, row);
            odp_batch_add(rows, cells, 0);
        }
        odp_batch_free(batch);
    }
    odp_free(cells);
    return rc;
}

/* Unlike a live table, it never goes on without $top, which would start a full extraction. */
static odp_status try_reading(odp_client *client, const odp_read *read, odp_batch *rows, odp_error *err)
{
    odp_cycle_detector cycles = {0};
    odp_page *page = NULL;
    const char *next = NULL;
    odp_status rc;
    odp_batch_clear(rows);
    do {
        odp_page *previous = page;
        rc = odp_page_open(client, read, next, &page, err);
        odp_page_close(previous);
        if (rc == ODP_OK) rc = take_rows(page, read->top, rows, err);
        next = rc == ODP_OK && rows->row_count < read->top ? odp_page_ending(page)->next : NULL;
    } while (next && (rc = odp_cycle_detector_visit(&cycles, next, err)) == ODP_OK);
    odp_page_close(page);
    return rc;
}

static odp_status read_rows(odp_client *client, const odp_read *read, odp_batch *rows, odp_error *err)
{
    for (int failures = 1; try_reading(client, read, rows, err) != ODP_OK; failures++)
        if (odp_client_back_off(client, failures, err) != ODP_OK) return odp_context(err, "reading %s", read->set);
    return odp_batch_seal(rows, err);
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
    int64_t count = cli_number(call, "rows", USUAL_ROWS);
    /* No $select: SAP may reject one, and on an aggregating type it would change the rows. */
    odp_read read = {.root = source->root, .set = source->set, .schema = &schema, .page_size = count, .top = count};
    export_job job = {.rows = &first.stream};
    odp_status rc = choose_fields(cli_text(call, "fields"), source, &schema, err);
    if (rc == ODP_OK && !(first.rows = odp_batch_new(schema.count))) rc = odp_fail_memory(err);
    if (rc == ODP_OK) rc = read_rows(client, &read, first.rows, err);
    if (rc == ODP_OK) rc = cli_output_show(cli_given(call, "json") ? export_json : export_aligned, &job, err);
    if (rc == ODP_OK) {
        if (job.hidden_columns) cli_note("choose columns with --fields A,B, or see all with --json");
        if (first.rows->row_count == 0) cli_note("SAP sent no rows for %s", source->name);
        note_odd_values(&schema, first.rows);
    }
    odp_batch_free(first.rows);
    odp_schema_free(&schema);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    if (cli_number(call, "rows", 0) <= MOST_ROWS) return cli_explore_source(call, show, err);
    return odp_fail_hint(err, ODP_USAGE, "for more, mirror the source with add and sync",
                         "a preview has at most %d rows", MOST_ROWS);
}

static const cli_option options[] = {
    {.name = "rows", .kind = CLI_COUNT, .placeholder = "N", .help = "How many, up to 1000 (default 10)", .letter = 'n'},
    {.name = "fields", .kind = CLI_TEXT, .placeholder = "A,B", .help = "Show only these fields, in this order"},
    {0},
};

const cli_command cli_preview = {
    .name = "preview",
    .synopsis = "SOURCE",
    .summary = "Show a source's first rows",
    .description = "Asks SAP for just these rows, in no particular order. It makes no subscription and disturbs none, "
                   "so it is safe on a source that a mirror follows.",
    .example = "odp-mirror preview ZSD_SRV\nodp-mirror preview ZFI_SRV --rows 3 --fields BELNR,DMBTR",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {options, cli_explore_options},
    .run = run,
};

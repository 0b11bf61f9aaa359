#include "sql/live/lookups.h"

#include "sql/live/conditions.h"
#include "sql/live/head.h"

/* Lookups go to SAP until they have cost either of these. */
enum { MOST_REQUESTS = 10, MOST_ROWS = 20000 };

typedef struct odp_lookup {
    struct odp_lookup *other;
    const char *plan_text; /* only its address, which no other statement's plan has while this one exists */
    odp_live_plan plan;
    odp_live_amounts amounts;
    int64_t scans;
    uint64_t first_values[ODP_MOST_TERMS]; /* a hash for each term */
    uint32_t steady;                       /* a bit for each term that has had the same values in every scan */
    odp_buf own_filter, steady_filter;
    odp_buf least_filter; /* what the service requires of the next request */
    odp_live_copy *copy;
    odp_buf copy_filter;
} odp_lookup;

static void free_lookup(odp_lookup *lookup)
{
    odp_live_copy_free(lookup->copy);
    odp_live_amounts_close(&lookup->amounts);
    odp_live_plan_free(&lookup->plan);
    odp_buf_free(&lookup->own_filter);
    odp_buf_free(&lookup->least_filter);
    odp_buf_free(&lookup->steady_filter);
    odp_buf_free(&lookup->copy_filter);
    odp_free(lookup);
}

void odp_lookups_free(odp_lookups *lookups)
{
    for (odp_lookup *lookup = lookups->by_plan, *other; lookup; lookup = other) {
        other = lookup->other;
        free_lookup(lookup);
    }
    *lookups = (odp_lookups){0};
}

static odp_status find_lookup(odp_lookups *lookups, const odp_live_table *table, odp_client *client,
                              const char *plan_text, odp_lookup **found, odp_error *err)
{
    for (*found = lookups->by_plan; *found; *found = (*found)->other)
        if ((*found)->plan_text == plan_text) return ODP_OK;
    odp_lookup *added = odp_alloc(sizeof *added);
    if (!added) return odp_fail_memory(err);
    *added = (odp_lookup){.other = lookups->by_plan, .plan_text = plan_text, .steady = ODP_ALL_TERMS};
    odp_status rc = odp_live_plan_read(&added->plan, table, plan_text, err);
    if (rc == ODP_OK)
        rc = odp_live_amounts_open(&added->amounts, table, &added->plan.columns.schema,
                                   odp_client_identity(client)->origin, err);
    if (rc == ODP_OK)
        *found = lookups->by_plan = added;
    else
        free_lookup(added);
    return rc;
}

/* SQLite does not tell a parameter or a list of constants from the outer row's values, so they are watched. */
static void watch_values(odp_lookup *lookup)
{
    for (int i = 0; i < lookup->plan.terms.count; i++) {
        const odp_term *term = &lookup->plan.terms.items[i];
        uint64_t hash = 0;
        for (int at = 0; at < term->count; at++) hash = odp_value_hash(hash, &term->values[at]);
        if (lookup->scans == 0) lookup->first_values[i] = hash;
        if (hash != lookup->first_values[i]) lookup->steady &= ~(1U << i);
    }
    lookup->scans++;
}

static bool is_same(const odp_buf *a, const odp_buf *b)
{
    return odp_bytes_compare(a->data, a->size, b->data, b->size) == 0;
}

static bool is_worth_a_request(const odp_lookup *lookup, const odp_live_tally *tally)
{
    return lookup->scans == 1 || (!is_same(&lookup->own_filter, &lookup->steady_filter) && !tally->dropped_filter &&
                                  tally->requests < MOST_REQUESTS && tally->rows < MOST_ROWS);
}

static odp_read read_of(odp_lookup *lookup, const odp_live_table *table, odp_buf *filter)
{
    odp_live_columns *columns = &lookup->plan.columns;
    return (odp_read){.least_filter = lookup->least_filter.size ? odp_buf_text(&lookup->least_filter) : NULL,
                      .binding = &table->source->binding,
                      .root = table->source->root,
                      .set = table->source->set,
                      .schema = &columns->schema,
                      .select = table->takes_select && columns->select.size ? odp_buf_text(&columns->select) : NULL,
                      .filter = filter->size ? odp_buf_text(filter) : NULL,
                      .page_size = table->arguments.page_size,
                      .source = table->source};
}

static odp_status make_copy(odp_lookup *lookup, const odp_live_table *table, odp_client *client, odp_live_tally *tally,
                            odp_error *err)
{
    odp_live_copy_free(lookup->copy);
    lookup->copy = NULL;
    lookup->copy_filter.size = 0;
    odp_buf_puts(&lookup->copy_filter,
                 odp_buf_text(tally->dropped_filter ? &lookup->least_filter : &lookup->steady_filter));
    ODP_TRY(odp_buf_check(&lookup->copy_filter, err));
    odp_read read = read_of(lookup, table, &lookup->copy_filter);
    odp_stream *rows;
    ODP_TRY(odp_live_snapshot_open(client, &read, tally, &rows, err));
    odp_status rc = odp_live_copy_make(rows, &lookup->plan.terms, &lookup->copy, err);
    odp_stream_close(rows);
    /* Less what SAP has rejected, the copy has at least the rows of the steady filter; or, if none is required, all. */
    lookup->copy_filter.size = 0;
    if (!tally->dropped_filter || lookup->least_filter.size)
        odp_buf_puts(&lookup->copy_filter, odp_buf_text(&lookup->steady_filter));
    return rc == ODP_OK ? odp_buf_check(&lookup->copy_filter, err) : rc;
}

static odp_status write_required(odp_lookup *lookup, const odp_live_table *table, uint32_t chosen, odp_error *err)
{
    return odp_live_write_required(&lookup->plan.terms, chosen, &lookup->plan.columns.schema, table->source,
                                   &lookup->least_filter, err);
}

static bool copy_has_the_rows(const odp_lookup *lookup)
{
    return lookup->copy && (!lookup->copy_filter.size || is_same(&lookup->copy_filter, &lookup->steady_filter));
}

odp_status odp_lookups_scan(odp_lookups *lookups, odp_live_table *table, int plan_number, const char *plan_text,
                            sqlite3_value **arguments, odp_live_rows *rows, odp_error *err)
{
    odp_client *client;
    odp_lookup *lookup;
    sqlite3_value *taken[ODP_MOST_TERMS];
    ODP_TRY(odp_live_table_reach(table, &client, err));
    ODP_TRY(find_lookup(lookups, table, client, plan_text, &lookup, err));
    odp_live_plan *plan = &lookup->plan;
    *rows = (odp_live_rows){.columns = &plan->columns};
    lookups->tally.amounts = &lookup->amounts;
    ODP_TRY(odp_live_plan_bind(plan, table, arguments, taken, err));
    if (plan->terms.matches_nothing) return ODP_OK;
    watch_values(lookup);
    ODP_TRY(odp_live_write_filter(&plan->terms, lookup->steady, &plan->columns.schema, &lookup->steady_filter, err));
    if (!copy_has_the_rows(lookup)) {
        odp_live_tally *tally = &lookups->tally;
        ODP_TRY(odp_live_write_filter(&plan->terms, ODP_ALL_TERMS, &plan->columns.schema, &lookup->own_filter, err));
        /* No copy can be read where SAP requires a filter on what varies. */
        odp_status rc = write_required(lookup, table, lookup->steady, err);
        if (rc != ODP_OK && rc != ODP_USAGE) return rc;
        if (rc != ODP_OK || is_worth_a_request(lookup, tally)) {
            ODP_TRY(write_required(lookup, table, ODP_ALL_TERMS, err));
            odp_read read = read_of(lookup, table, &lookup->own_filter);
            read.top = odp_live_top(table, arguments, plan_number);
            /* An ordinary set is read whole from its first rows on, so for it `top` is only the size of one request. */
            bool has_head = read.top && table->source->is_odp;
            return (has_head ? odp_live_head_open : odp_live_snapshot_open)(client, &read, tally, &rows->stream, err);
        }
        ODP_TRY(make_copy(lookup, table, client, tally, err));
    }
    rows->copy = lookup->copy;
    return odp_live_copy_search(lookup->copy, taken, &rows->has_row, err);
}

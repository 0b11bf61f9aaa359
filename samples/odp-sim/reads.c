#include "reads.h"

#include "filter.h"
#include "links.h"
#include "page.h"
#include "queue.h"
#include "reply.h"
#include "subscription.h"

#include <string.h>

static bool names_a_property(const source *from, const char *name)
{
    for (int i = 0; i < from->field_count; i++) {
        if (field_is_selected(&from->fields[i], name)) return true;
    }
    return false;
}

bool reads_selection(request *call, const source *from, const char **selection)
{
    char *text = pool_copy(&call->memory, request_option(call, "$select"));
    if (!text || switch_is(&call->settings, "select", "ignored")) return true;
    if (switch_is(&call->settings, "select", "rejected")) return reply_unsupported(call, "$select");
    char *rest = NULL;
    const char *unknown = NULL;
    buffer names = {0};
    for (char *name = strtok_r(text, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (!names_a_property(from, name)) unknown = name;
        buffer_format(&names, "%s%s", names.size ? "," : "", name);
    }
    *selection = pool_take(&call->memory, &names);
    return !unknown || reply_not_found(call, unknown);
}

static bool start_snapshot(request *call, const source *from, read_options options, extraction *out)
{
    long long top = -1;
    long long skip = 0;
    const char *condition = filter_to_sql(call, from, options.filter);
    if (!condition || !request_count_option(call, "$top", &top) || !request_count_option(call, "$skip", &skip))
        return false;
    if (switch_is(&call->settings, "snapshot_during_delta", "refused") && extraction_is_open(call, from, "1")) {
        return reply_cannot_open(call, 400, NULL, NULL);
    }
    *out = extraction_begin(call, from, "snapshot", options.selection);
    const char *select = queue_select_current(&call->memory, from, ROW_SNAPSHOT, options.selection, condition);
    extraction_add_rows(call, out, pool_format(&call->memory, "%s LIMIT %lld OFFSET %lld", select, top, skip));
    return true;
}

static bool start_init(request *call, const source *from, read_options options, extraction *out)
{
    database *db = &call->db;
    const char *condition = filter_to_sql(call, from, options.filter);
    if (!condition) return false;
    queue_prepare(db, from);
    *out = extraction_begin(call, from, "init", options.selection);
    out->to_token = out->name;
    /* One transaction, so that each change is either in the rows or after the token. */
    database_run(db, "BEGIN");
    delta_token first = {.id = out->id, .text = out->name, .position = queue_end(db, from), .is_init = true};
    extraction_add_rows(call, out, queue_select_current(&call->memory, from, ROW_INIT, options.selection, condition));
    database_run(db, "COMMIT; BEGIN IMMEDIATE");
    subscription_start(call, from, options);
    token_add(call, from, first);
    database_run(db, "COMMIT");
    return true;
}

static bool same_option(const char *one, const char *other)
{
    return other ? text_is(one, other) : !one;
}

static bool choose_delta_options(request *call, const source *from, read_options *options)
{
    const switches *settings = &call->settings;
    read_options of_init = subscription_options(call, from);
    bool unchanged = same_option(options->selection, of_init.selection) && same_option(options->filter, of_init.filter);
    if (switch_is(settings, "delta_options", "must_match") && !unchanged) {
        return reply_error(call, 400, CODE_BAD_REQUEST, "The selections differ from those of the delta initialization");
    }
    if (switch_is(settings, "delta_options", "rejected") && (options->selection || options->filter)) {
        return reply_unsupported(call, options->selection ? "$select" : "$filter");
    }
    if (switch_is(settings, "delta_options", "ignored")) *options = (read_options){0};
    if (switch_is(settings, "delta_options", "init") || switch_is(settings, "delta_options", "rejected"))
        *options = of_init;
    return true;
}

/* The token at which a delta from `start` ends, when that is one that exists already. */
static delta_token known_end(request *call, const source *from, delta_token start)
{
    delta_token next = token_after(call, from, start);
    if (!next.id || switch_is(&call->settings, "repeat", "same")) return next;
    if (switch_is(&call->settings, "repeat", "since_unlisted")) return token_newest(call, from);
    if (switch_is(&call->settings, "repeat", "replace")) token_forget(call, from, ">", start);
    return (delta_token){0};
}

static void add_repeated_rows(request *call, const source *from, const queue_range *range, extraction *to)
{
    long long count = switch_number(&call->settings, "first_delta_repeats");
    if (count == 0) return;
    char kind = from->process >= PROCESS_ADDITIVE ? ROW_DIFFERENCE : ROW_AFTER;
    const char *select = queue_select_current(&call->memory, from, kind, range->selection, range->condition);
    extraction_add_rows(call, to, pool_format(&call->memory, "%s LIMIT %lld", select, count));
}

static bool start_delta(request *call, const source *from, read_options options, extraction *out)
{
    const switches *settings = &call->settings;
    database *db = &call->db;
    delta_token start = token_find(call, from, links_read_delta_token(call));
    if (!start.id || switch_is(settings, "tokens", "expired")) {
        return reply_cannot_open(call, (int)switch_number(settings, "stale_status"), NULL, NULL);
    }
    if (switch_is(settings, "recovery", "refused") &&
        extraction_is_open(call, from, pool_format(&call->memory, "from_token = %Q", start.text))) {
        return reply_cannot_open(call, 400, "SODQ/536", "The previous delta request is still open; close it first");
    }
    if (!choose_delta_options(call, from, &options)) return false;
    queue_range range = {.after = start.position, .selection = options.selection};
    range.delete_leaving_rows = switch_is(settings, "leaving_rows", "deleted");
    range.condition = filter_to_sql(call, from, options.filter);
    if (!range.condition) return false;

    queue_prepare(db, from);
    if (switch_is(settings, "confirm", "next_token")) token_forget(call, from, "<", start);
    delta_token end = known_end(call, from, start);
    *out = extraction_begin(call, from, "delta", options.selection);
    database_run(db, "BEGIN");
    range.through = end.id ? end.position : queue_end(db, from);
    extraction_add_rows(call, out, queue_select_changes(&call->memory, from, &range));
    if (start.is_init) add_repeated_rows(call, from, &range, out);
    database_run(db, "COMMIT");

    if (!end.id && (out->row_count > 0 || switch_is(settings, "empty_delta", "advance"))) {
        end = (delta_token){.id = out->id, .text = out->name, .position = range.through};
        token_add(call, from, end);
    }
    out->from_token = start.text;
    out->to_token = end.text;
    if (!end.id && switch_is(settings, "empty_delta", "keep")) out->to_token = start.text;
    return true;
}

static bool start_extraction(request *call, const source *from, extraction *out)
{
    read_options options = {.filter = request_option(call, "$filter")};
    if (!reads_selection(call, from, &options.selection)) return false;
    if (switch_is(&call->settings, "busy", "on")) return reply_cannot_open(call, 400, NULL, NULL);
    bool is_delta = text_is(call->kind, "delta");
    bool is_init =
        text_is(call->kind, "init") && source_has_delta(from) && !switch_is(&call->settings, "tracking", "ignored");
    bool started = false;
    if (is_init || is_delta) {
        pthread_mutex_lock(&call->gateway->subscriptions_lock);
        started = is_init ? start_init(call, from, options, out) : start_delta(call, from, options, out);
        pthread_mutex_unlock(&call->gateway->subscriptions_lock);
    } else {
        started = start_snapshot(call, from, options, out);
    }
    if (started) extraction_save(call, out);
    return started && !call->db.error;
}

static bool continue_extraction(request *call, const source *from, extraction *out, page_span *span)
{
    const char *name = links_read_skip_token(call, span);
    if (name && !switch_is(&call->settings, "pages", "expired") && extraction_find(call, from, name, out) &&
        span->first_row <= out->row_count &&
        (span->number >= out->pages_served || switch_is(&call->settings, "pages", "repeatable"))) {
        return true;
    }
    return reply_error(call, 400, CODE_CANNOT_FETCH,
                       "Could not fetch data package via extraction API RODPS_REPL_ODP_FETCH");
}

static void measure_page(const switches *settings, const extraction *of, page_span *span)
{
    long long left = of->row_count - span->first_row;
    long long size = of->page_size > 0 ? of->page_size : left;
    bool alternate = of->page_size > 0 && switch_is(settings, "empty_pages", "on");
    if (of->page_size > 0 && switch_is(settings, "page_size", "short")) size = 1 + (size - 1) / (2 + span->number % 3);
    if (alternate && span->number % 2 == 0) size = 0;
    span->row_count = size < left ? size : left;
    span->is_last = alternate ? left == 0 : span->row_count == left;
}

static bool check_null_dates(request *call, const source *from, const extraction *of)
{
    if (switch_is(&call->settings, "null_date", "null")) return true;
    for (int i = 0; i < from->field_count; i++) {
        const field *each = &from->fields[i];
        if (each->type != EDM_DATETIME || (each->nullable && !each->in_key) || !field_is_selected(each, of->selection))
            continue;
        if (!database_integer(&call->db, "SELECT 1 FROM pages.sim_rows WHERE \"%w\" IS NULL", each->column)) continue;
        return reply_error(call, 500, CODE_FACET, "Property '%s' is not nullable", each->path);
    }
    return true;
}

static void confirm_delta(request *call, const source *from, const extraction *of)
{
    if (!of->from_token || !of->to_token || !switch_is(&call->settings, "confirm", "last_page")) return;
    pthread_mutex_lock(&call->gateway->subscriptions_lock);
    token_forget(call, from, "<", token_find(call, from, of->to_token));
    pthread_mutex_unlock(&call->gateway->subscriptions_lock);
}

static void report_preferences(request *call, const extraction *of)
{
    buffer applied = {0};
    if (!text_is(of->kind, "snapshot") && request_preference(call, "odata.track-changes") &&
        switch_is(&call->settings, "tracking", "applied")) {
        buffer_add(&applied, "odata.track-changes");
    }
    if (of->page_size > 0 && request_preference(call, "odata.maxpagesize=")) {
        buffer_format(&applied, "%sodata.maxpagesize=%lld", applied.size ? "," : "", of->page_size);
    }
    if (applied.size) reply_header(call, "preference-applied", pool_take(&call->memory, &applied));
}

void reads_reply(request *call, source *from)
{
    extraction rows = {0};
    page_span span = {0};
    bool is_first = !text_is(call->kind, "page");
    source_load_fields(&call->db, &call->settings, from);
    if (!(is_first ? start_extraction(call, from, &rows) : continue_extraction(call, from, &rows, &span))) return;
    if (is_first && !check_null_dates(call, from, &rows)) return;
    measure_page(&call->settings, &rows, &span);
    extraction_note_page(call, &rows, span.number, span.is_last);
    if (span.is_last) confirm_delta(call, from, &rows);

    reply_begin(call, 200, JSON_TYPE);
    report_preferences(call, &rows);
    call->rows = span.row_count;
    bool wants_count = text_is(request_option(call, "$inlinecount"), "allpages");
    page_envelope envelope = {.count = wants_count ? rows.row_count : NO_COUNT};
    envelope.link = links_for_page(call, from, &rows, span, &envelope.link_member);
    call->page = page_open(call, from, &rows, span, envelope);
}

#include "ordinary.h"

#include "filter.h"
#include "links.h"
#include "page.h"
#include "queue.h"
#include "reads.h"
#include "reply.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

enum { NO_LIMIT = -1 };

typedef struct {
    const char *selection, *condition, *order;
    long long skip, top;
    long long passed; /* rows after $skip that earlier pages have had */
} query;

bool ordinary_is_named(const request *call, const source *from)
{
    if (from->process != PROCESS_ORDINARY || !text_starts(call->resource, from->set)) return false;
    const char *rest = call->resource + strlen(from->set);
    return !*rest || *rest == '(';
}

/* False, with a reply, when the option is there and its switch rejects it. */
static bool read_option(request *call, const char *name, const char **value)
{
    *value = request_option(call, name);
    if (*value && switch_is(&call->settings, name + 1, "rejected")) return reply_unsupported(call, name);
    if (switch_is(&call->settings, name + 1, "ignored")) *value = NULL;
    return true;
}

static bool read_count(request *call, const char *name, long long *count)
{
    const char *text = NULL;
    return read_option(call, name, &text) && (!text || request_count_option(call, name, count));
}

static const char *sort_term(request *call, const field *of)
{
    if (of->type >= EDM_DECIMAL) return pool_format(&call->memory, "CAST(\"%w\" AS REAL)", of->column);
    return pool_format(&call->memory, "\"%w\" COLLATE sim_%s", of->column, switch_text(&call->settings, "text_order"));
}

/* Leaves terms that each end with a comma. */
static bool read_order(request *call, const source *from, const char **order)
{
    const char *text = NULL;
    if (!read_option(call, "$orderby", &text)) return false;
    char *rest = NULL;
    *order = "";
    for (char *name = strtok_r(pool_copy(&call->memory, text ? text : ""), ",", &rest); name;
         name = strtok_r(NULL, ",", &rest)) {
        char *direction = name + strcspn(name, " ");
        if (*direction) *direction++ = '\0';
        const field *of = source_field(from, name);
        if (!of || (*direction && !text_lists("asc desc", ' ', direction))) return reply_not_found(call, name);
        *order = pool_format(&call->memory, "%s%s %s, ", *order, sort_term(call, of), direction);
    }
    return true;
}

static const char *natural_order(request *call, const source *from)
{
    const switches *settings = &call->settings;
    if (switch_is(settings, "natural_order", "unstable")) return "random()";
    if (switch_is(settings, "natural_order", "scattered")) return "_rowid_ * 7919 % 10007, _rowid_";
    const char *order = "";
    for (int i = 0; i < from->field_count && switch_is(settings, "natural_order", "key"); i++) {
        if (from->fields[i].in_primary_key)
            order = pool_format(&call->memory, "%s%s, ", order, sort_term(call, &from->fields[i]));
    }
    return pool_format(&call->memory, "%s_rowid_", order);
}

static bool add_date_options(request *call, const source *from, query *asked)
{
    for (const field *each = from->fields; each < from->fields + from->field_count; each++) {
        if (!each->from_option) continue;
        const char *date = request_option(call, each->from_option);
        long long epoch_ms = 0;
        if (!timestamp_read(date ? date : request_format_time(call, "%Y-%m-%d"), &epoch_ms))
            return reply_error(call, 400, CODE_BAD_REQUEST, "Invalid date '%s' in %s", date, each->from_option);
        asked->condition = pool_format(&call->memory, "%s AND (\"%w\" IS NULL OR sim_epoch_ms(\"%w\") >= %lld)",
                                       asked->condition, each->column, each->column, epoch_ms);
    }
    return true;
}

static bool read_query(request *call, const source *from, query *asked)
{
    const char *parameters = filter_parameters_to_sql(call, from, call->resource + strlen(from->set));
    const char *filter = parameters ? filter_to_sql(call, from, request_option(call, "$filter")) : NULL;
    if (!filter) return false;
    asked->condition = pool_format(&call->memory, "%s AND %s", parameters, filter);
    return add_date_options(call, from, asked) && reads_selection(call, from, &asked->selection) &&
           read_order(call, from, &asked->order) && read_count(call, "$top", &asked->top) &&
           read_count(call, "$skip", &asked->skip) && request_count_option(call, "$skiptoken", &asked->passed);
}

static long long lower_limit(long long limit, long long other)
{
    return other > 0 && (limit == NO_LIMIT || other < limit) ? other : limit;
}

static long long page_limit(request *call, const query *asked)
{
    const switches *settings = &call->settings;
    const char *preferred = request_preference(call, "odata.maxpagesize=");
    long long limit = lower_limit(NO_LIMIT, switch_number(settings, "max_page_size"));
    if (asked->top == NO_LIMIT) limit = lower_limit(limit, switch_number(settings, "page_size_without_top"));
    if (preferred && switch_is(settings, "maxpagesize", "honoured"))
        limit = lower_limit(limit, strtoll(preferred, NULL, 10));
    return limit;
}

static const char *next_link(request *call, const query *asked, long long rows)
{
    if (switch_is(&call->settings, "paging", "silent")) return NULL;
    if (switch_is(&call->settings, "paging", "skiptoken"))
        return links_with_skip_token(call, pool_format(&call->memory, "%lld", asked->passed + rows));
    return links_with_skip(call, asked->skip + rows, asked->top == NO_LIMIT ? NO_LIMIT : asked->top - rows);
}

static void copy_rows(request *call, const source *from, const query *asked, long long limit, extraction *to)
{
    bool sorts_late = switch_is(&call->settings, "orderby", "within_page");
    const char *columns = queue_select_current(&call->memory, from, ROW_SNAPSHOT, asked->selection, asked->condition);
    const char *window =
        pool_format(&call->memory, "ORDER BY %s%s LIMIT %lld OFFSET %lld", sorts_late ? "" : asked->order,
                    natural_order(call, from), limit, asked->skip + asked->passed);
    if (sorts_late) {
        window =
            pool_format(&call->memory, "AND _rowid_ IN (SELECT _rowid_ FROM main.\"%w\" WHERE %s %s) ORDER BY %s%s",
                        from->table, asked->condition, window, asked->order, natural_order(call, from));
    }
    extraction_add_rows(call, to, pool_format(&call->memory, "%s %s", columns, window));
}

static void run_next_change(database *db)
{
    const char *script = database_text(db, "SELECT script FROM sim_changes ORDER BY id LIMIT 1");
    if (!script) return;
    database_run(db,
                 "BEGIN IMMEDIATE; DELETE FROM sim_changes WHERE id = (SELECT min(id) FROM sim_changes); %s; COMMIT",
                 script);
}

void ordinary_reply(request *call, source *from)
{
    database *db = &call->db;
    query asked = {.top = NO_LIMIT};
    const char *wants_count = NULL;
    source_load_fields(db, &call->settings, from);
    if (!read_query(call, from, &asked) || !read_option(call, "$inlinecount", &wants_count)) return;

    extraction rows = {.kind = "snapshot", .selection = asked.selection, .row_order = "stored"};
    database_run(db, "ATTACH '' AS pages; BEGIN");
    long long total = database_integer(db, "SELECT count(*) FROM main.\"%w\" WHERE %s", from->table, asked.condition);
    long long left = total - asked.skip;
    if (asked.top != NO_LIMIT && asked.top < left) left = asked.top;
    left = left > asked.passed ? left - asked.passed : 0;
    copy_rows(call, from, &asked, lower_limit(left, page_limit(call, &asked)), &rows);
    database_run(db, "COMMIT");
    run_next_change(db);

    page_envelope envelope = {.link_member = "__next", .count = NO_COUNT};
    if (rows.row_count < left) envelope.link = next_link(call, &asked, rows.row_count);
    if (text_is(wants_count, "allpages"))
        envelope.count = switch_is(&call->settings, "inlinecount", "of_page") ? rows.row_count : total;
    reply_begin(call, 200, JSON_TYPE);
    call->rows = rows.row_count;
    call->page =
        page_open(call, from, &rows, (page_span){.row_count = rows.row_count, .rows_before = asked.skip + asked.passed},
                  envelope);
}

/* regexp.c - regexp(PATTERN, TEXT), which SQLite calls for TEXT REGEXP PATTERN. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/memory.h"
#include "functions/functions.h"
#include "query/kernel.h"
#include "sql/functions/functions.h"

enum { REASON_BYTES = 160, SHOWN_BYTES = 40, MOST_HEAP_KB = 64 * 1024 };

/* Starts zeroed. */
typedef struct pattern {
    odp_buf text; /* that was compiled */
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
} pattern;

static void empty_pattern(void *data)
{
    pattern *self = data;
    pcre2_match_context_free(self->limits);
    pcre2_match_data_free(self->match);
    pcre2_code_free(self->code);
    odp_buf_free(&self->text);
    *self = (pattern){0};
}

static void free_pattern(void *data)
{
    empty_pattern(data);
    odp_free(data);
}

static odp_status compile(pattern *self, const odp_value *given, odp_error *err)
{
    PCRE2_UCHAR reason[REASON_BYTES];
    PCRE2_SIZE offset;
    int code;
    empty_pattern(self);
    odp_buf_add(&self->text, given->bytes, given->size);
    PCRE2_SPTR text = (PCRE2_SPTR)odp_buf_text(&self->text);
    ODP_TRY(odp_buf_check(&self->text, err));
    self->code =
        pcre2_compile(text, given->size, PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C,
                      &code, &offset, NULL);
    if (!self->code) {
        pcre2_get_error_message(code, reason, sizeof reason);
        return odp_fail_hint(err, ODP_ERROR, "put \\ before a sign such as ( [ * + ? that stands for itself",
                             "regexp: '%.80s' is no pattern: %s, at byte %d", text, reason, (int)offset);
    }
    self->match = pcre2_match_data_create(1, NULL);
    self->limits = pcre2_match_context_create(NULL);
    if (!self->match || !self->limits) return odp_fail_memory(err);
    pcre2_set_heap_limit(self->limits, MOST_HEAP_KB);
    return ODP_OK;
}

static odp_status search(const pattern *self, const odp_value *given, odp_value *result, odp_error *err)
{
    PCRE2_UCHAR reason[REASON_BYTES];
    int code = pcre2_match(self->code, (PCRE2_SPTR)given->bytes, given->size, 0, 0, self->match, self->limits);
    *result = odp_int(code >= 0);
    if (code >= 0 || code == PCRE2_ERROR_NOMATCH) return ODP_OK;
    pcre2_get_error_message(code, reason, sizeof reason);
    return odp_fail_hint(err, ODP_ERROR, "write it without a repeat inside a repeat, such as (a+)+",
                         "regexp: the pattern takes too much work on '%.*s': %s",
                         given->size < SHOWN_BYTES ? (int)given->size : SHOWN_BYTES, given->bytes, reason);
}

/* The arguments are text, blobs or NULL. */
static odp_status match(pattern *self, const odp_value *arguments, odp_value *result, odp_error *err)
{
    *result = (odp_value){0};
    if (arguments[0].kind == ODP_NULL || arguments[1].kind == ODP_NULL) return ODP_OK;
    if (!self->match || !self->limits ||
        odp_bytes_compare(self->text.data, self->text.size, arguments[0].bytes, arguments[0].size))
        ODP_TRY(compile(self, &arguments[0], err));
    return search(self, &arguments[1], result, err);
}

static odp_status match_for_kernel(odp_kernel_call *call, const odp_value *arguments, odp_value *result, odp_error *err)
{
    return match(call->memo, arguments, result, err);
}

static bool read_as_text(sqlite3_value *given, odp_value *text)
{
    int type = sqlite3_value_type(given);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return odp_value_from_sqlite(given, text);
    const char *spelled = (const char *)sqlite3_value_text(given);
    if (spelled) *text = odp_text(spelled);
    return spelled;
}

static void regexp(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    odp_value arguments[2];
    odp_value result;
    odp_error err;
    (void)argc;
    odp_kernel *kernel = odp_kernel_wanted(argv);
    if (kernel) {
        *kernel = (odp_kernel){.compute = match_for_kernel,
                               .memo_bytes = sizeof(pattern),
                               .empty_memo = empty_pattern,
                               .takes_text = true};
        return;
    }
    pattern *kept = sqlite3_get_auxdata(context, 0);
    pattern *made = kept ? NULL : odp_alloc(sizeof *made);
    bool is_ready = (kept || made) && read_as_text(argv[0], &arguments[0]) && read_as_text(argv[1], &arguments[1]);
    odp_status rc = is_ready ? match(kept ? kept : made, arguments, &result, &err) : odp_fail_memory(&err);
    odp_function_return(context, rc, &result, &err);
    if (made) sqlite3_set_auxdata(context, 0, made, free_pattern);
}

int cli_regexp_register(sqlite3 *db)
{
    return sqlite3_create_function(db, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL, regexp,
                                   NULL, NULL);
}

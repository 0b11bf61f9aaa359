/* regexp.c - regexp(PATTERN, TEXT), which SQLite calls for TEXT REGEXP PATTERN. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/memory.h"
#include "functions/functions.h"
#include "sql/functions/functions.h"

enum { REASON_BYTES = 160, MOST_HEAP_KB = 64 * 1024 };

typedef struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
} pattern;

static void free_pattern(void *data)
{
    pattern *self = data;
    pcre2_match_context_free(self->limits);
    pcre2_match_data_free(self->match);
    pcre2_code_free(self->code);
    odp_free(self);
}

static odp_status compile(pattern *self, sqlite3_value *given, odp_error *err)
{
    PCRE2_SPTR text = sqlite3_value_text(given);
    PCRE2_UCHAR reason[REASON_BYTES];
    PCRE2_SIZE offset;
    int code;
    if (!text) return odp_fail_memory(err);
    self->code =
        pcre2_compile(text, (size_t)sqlite3_value_bytes(given),
                      PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C, &code, &offset, NULL);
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

static odp_status search(const pattern *self, sqlite3_value *given, odp_value *result, odp_error *err)
{
    PCRE2_SPTR text = sqlite3_value_text(given);
    PCRE2_UCHAR reason[REASON_BYTES];
    size_t size = (size_t)sqlite3_value_bytes(given);
    int code = pcre2_match(self->code, text ? text : (PCRE2_SPTR) "", text ? size : 0, 0, 0, self->match, self->limits);
    *result = odp_int(code >= 0);
    if (code >= 0 || code == PCRE2_ERROR_NOMATCH) return ODP_OK;
    pcre2_get_error_message(code, reason, sizeof reason);
    return odp_fail_hint(err, ODP_ERROR, "write it without a repeat inside a repeat, such as (a+)+",
                         "regexp: the pattern takes too much work on '%.40s': %s", text, reason);
}

static void regexp(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    odp_value result;
    odp_error err;
    (void)argc;
    if (sqlite3_value_type(argv[0]) == SQLITE_NULL || sqlite3_value_type(argv[1]) == SQLITE_NULL) return;
    pattern *kept = sqlite3_get_auxdata(context, 0);
    pattern *made = kept ? NULL : odp_alloc(sizeof *made);
    odp_status rc = kept ? ODP_OK : made ? compile(made, argv[0], &err) : odp_fail_memory(&err);
    if (rc == ODP_OK) rc = search(kept ? kept : made, argv[1], &result, &err);
    odp_function_return(context, rc, &result, &err);
    if (made && rc == ODP_OK)
        sqlite3_set_auxdata(context, 0, made, free_pattern);
    else if (made)
        free_pattern(made);
}

int cli_regexp_register(sqlite3 *db)
{
    return sqlite3_create_function(db, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL, regexp,
                                   NULL, NULL);
}

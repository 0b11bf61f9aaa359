#include "odata/read/binding.h"

#include <stdlib.h>

#include "core/sqlite.h"
#include "odata/http/url.h"

#define BLANKS " \t\r\n"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { LONGEST_NAME = 64 };

/* Patterns for a name in small letters, without its punctuation. Some servers take OData's options without the $. */
static const char *const ours[] = {"filter",       "select",          "top",    "skip",      "orderby",    "format",
                                   "expand",       "inlinecount",     "count",  "skiptoken", "deltatoken", "apply",
                                   "xhttpmethod*", "xmethodoverride", "method", NULL};
/* SAP's web server takes the client, the language, a logon and commands for the session from sap-... options. */
static const char *const of_logon[] = {
    "sap*",        "mysapsso*", "client",        "mandt",      "lang",     "langu",
    "language",    "user",      "username",      "*password",  "saml*",    "spnego",
    "x509",        "oidc",      "authorization", "apikey",     "clientid", "clientsecret",
    "accesstoken", "oauth*",    "xcsrftoken",    "jsessionid", NULL};
static const char *const of_validity[] = {"sapvalidat", "sapvalidfrom", "sapvalidto", NULL};

static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns && sqlite3_strglob(*patterns, name) != 0) patterns++;
    return *patterns;
}

static odp_status check_name(const char *name, int size, odp_error *err)
{
    char bare[LONGEST_NAME + 1] = "";
    if (*name == '$' || *name == '!')
        return odp_fail_hint(err, ODP_USAGE, "leave it out: there are settings for fields, filters and the page size",
                             "an option that starts with %c is OData's own, and cannot be given", *name);
    /* Anything else might be decoded or folded into another name on its way. */
    if (size == 0 || size > LONGEST_NAME || !strchr(LETTERS, *name) ||
        (int)strspn(name, LETTERS "0123456789-_.") < size)
        return odp_fail_hint(err, ODP_USAGE, "write it as in fromDate=1900-01-01",
                             "an option's name starts with a letter, and has only letters, digits and - _ .");
    for (int i = 0, kept = 0; i < size; i++)
        if (!strchr("-_.", name[i])) bare[kept++] = (char)(name[i] | 0x20);
    if (is_among(bare, ours))
        return odp_fail_hint(err, ODP_USAGE, "leave it out: there are settings for fields, filters and the page size",
                             "the option %.*s could override one of OData's own", size, name);
    if (!is_among(bare, of_logon) || is_among(bare, of_validity)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "leave it out: those belong to the system's settings",
                         "the option %.*s could override the client, the language or the logon", size, name);
}

static int trimmed_size(const char *text, size_t size)
{
    while (size && strchr(BLANKS, text[size - 1])) size--;
    return (int)size;
}

static bool has_name(odp_texts options, const char *name, size_t size)
{
    for (int i = 0; i < options.count; i++)
        if (sqlite3_strnicmp(options.items[i], name, (int)size) == 0 && options.items[i][size] == '=') return true;
    return false;
}

static odp_status take_option(const char *text, odp_texts *taken, odp_arena *arena, odp_error *err)
{
    const char *name = text + strspn(text, BLANKS);
    const char *equals = strchr(name, '=');
    if (!equals) return odp_fail_hint(err, ODP_USAGE, "write it as in fromDate=1900-01-01", "an option is NAME=VALUE");
    int size = trimmed_size(name, (size_t)(equals - name));
    ODP_TRY(check_name(name, size, err));
    if (has_name(*taken, name, (size_t)size))
        return odp_fail(err, ODP_USAGE, "the option %.*s is given twice", size, name);
    const char *value = equals + 1 + strspn(equals + 1, BLANKS);
    odp_texts_add(taken, odp_arena_format(arena, "%.*s=%.*s", size, name, trimmed_size(value, strlen(value)), value),
                  arena);
    return arena->failed ? odp_fail_memory(err) : ODP_OK;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

odp_status odp_binding_take_options(odp_binding *binding, odp_texts options, odp_arena *arena, odp_error *err)
{
    odp_texts *taken = &binding->inputs.options;
    for (int i = 0; i < options.count; i++) ODP_TRY(take_option(options.items[i], taken, arena, err));
    if (taken->count) qsort(taken->items, (size_t)taken->count, sizeof *taken->items, compare_texts);
    return ODP_OK;
}

void odp_binding_apply(const odp_binding *binding, odp_buf *target)
{
    if (!binding || (!binding->path && !binding->inputs.options.count)) return;
    odp_texts options = binding->inputs.options;
    odp_buf bound = {.failed = target->failed};
    const char *at = odp_buf_text(target);
    size_t size = strcspn(at, "?");
    odp_buf_add(&bound, at, size);
    if (binding->path) odp_buf_puts(&bound, binding->path);
    for (at += size; *at; at += size) {
        size = strcspn(++at, "&");
        if (has_name(options, at, strcspn(at, "=&"))) continue;
        odp_url_begin_option(&bound);
        odp_buf_add(&bound, at, size);
    }
    for (int i = 0; i < options.count; i++) {
        const char *value = options.items[i] + strcspn(options.items[i], "=") + 1;
        odp_url_begin_option(&bound);
        odp_buf_add(&bound, options.items[i], (size_t)(value - options.items[i]));
        odp_url_encode(value, strlen(value), "',:", &bound);
    }
    odp_buf_free(target);
    *target = bound;
}

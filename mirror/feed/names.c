#include "feed/names.h"

#include "core/sqlite.h"

static bool is_unportable(char c)
{
    return (unsigned char)c < ' ' || strchr("\\<>:\"|?*\x7f", c);
}

void feed_name_add(const char *text, const char *slash, odp_buf *out)
{
    for (const char *at = text; *at; at++) {
        if (*at == '/')
            odp_buf_puts(out, slash);
        else
            odp_buf_byte(out, is_unportable(*at) || (at == text && *at == '.') ? '_' : *at);
    }
}

bool feed_name_is_inside(const char *name)
{
    for (const char *at = name;; at++) {
        bool starts_piece = at == name || at[-1] == '/';
        if (starts_piece && (!*at || *at == '/' || *at == '.')) return false;
        if (!*at) return true;
        if (is_unportable(*at)) return false;
    }
}

static bool starts_with(const char *text, const char *word)
{
    return sqlite3_strnicmp(text, word, (int)strlen(word)) == 0;
}

/* Numbers are padded, so that names sort in the order of the changes. */
static bool add_placeholder(const char *at, const feed_name_parts *parts, odp_buf *out)
{
    if (starts_with(at, "{system}"))
        feed_name_add(parts->system, parts->slash, out);
    else if (starts_with(at, "{table}"))
        feed_name_add(parts->table, parts->slash, out);
    else if (starts_with(at, "{date}"))
        feed_name_add(parts->date, parts->slash, out);
    else if (starts_with(at, "{sync}"))
        odp_buf_printf(out, "%010lld", (long long)parts->sync);
    else if (starts_with(at, "{part}"))
        odp_buf_printf(out, "%08lld", (long long)parts->part);
    else
        return false;
    return true;
}

odp_status feed_name_fill(const char *template, const feed_name_parts *parts, odp_buf *out, odp_error *err)
{
    size_t start = out->size;
    for (const char *at = template; *at; at++) {
        if (*at != '{' && *at != '}')
            odp_buf_byte(out, *at);
        else if (add_placeholder(at, parts, out))
            at += strcspn(at, "}");
        else
            return odp_fail_hint(err, ODP_USAGE, "use {system}, {table}, {date}, {sync} and {part}",
                                 "--names cannot fill in %.*s", (int)strcspn(at, "}") + 1, at);
    }
    ODP_TRY(odp_buf_check(out, err));
    if (sqlite3_strlike("%{sync}%", template, 0) != 0 || sqlite3_strlike("%{part}%", template, 0) != 0)
        return odp_fail_hint(err, ODP_USAGE, "put both {sync} and {part} in it, as in " FEED_DEFAULT_NAMES,
                             "--names would give two batches the same name");
    if (feed_name_is_inside(odp_buf_text(out) + start)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "start no piece of it with / or a dot, and leave out \\ < > : \" | ? *",
                         "--names must be a plain path inside the target");
}

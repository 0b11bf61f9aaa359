/* SQLite's authorizer would be the usual way to learn this, but it passes over a table that is only joined by USING. */
#include "export/sources.h"

#include "core/sql_token.h"
#include "sql.h"
#include "store/tables/table.h"

export_source *export_sources_find(const export_sources *sources, const char *name)
{
    for (int i = 0; i < sources->count; i++)
        if (sqlite3_stricmp(sources->items[i].name, name) == 0) return &sources->items[i];
    return NULL;
}

odp_status export_sources_add(export_sources *sources, export_source source, odp_error *err)
{
    if (export_sources_find(sources, source.name)) return ODP_OK;
    source.name = odp_arena_text(&sources->arena, source.name);
    source.sql = odp_arena_text(&sources->arena, source.sql ? source.sql : "");
    if (sources->arena.failed ||
        !odp_grow(&sources->items, &sources->capacity, (size_t)sources->count + 1, sizeof source))
        return odp_fail_memory(err);
    sources->items[sources->count++] = source;
    return ODP_OK;
}

/* Each row is a name and its SQL. */
static odp_status add_kind(sqlite3 *db, const char *sql, export_source_kind kind, export_sources *self, odp_error *err)
{
    odp_names found = {0};
    odp_status rc = odp_names_select(db, &found, err, "%s", sql);
    for (int i = 0; rc == ODP_OK && i < found.count; i += 2)
        rc = export_sources_add(self, (export_source){.name = found.items[i], .kind = kind, .sql = found.items[i + 1]},
                                err);
    odp_names_free(&found);
    return rc;
}

static odp_status add_mirrored(sqlite3 *db, export_sources *self, odp_error *err)
{
    odp_names names = {0};
    odp_status rc = odp_table_names(db, "main", &names, err);
    for (int i = 0; rc == ODP_OK && i < names.count; i++)
        rc = export_sources_add(self, (export_source){.name = names.items[i], .kind = EXPORT_MIRRORED_TABLE}, err);
    odp_names_free(&names);
    return rc;
}

odp_status export_sources_list(sqlite3 *db, export_sources *sources, odp_error *err)
{
    ODP_TRY(add_mirrored(db, sources, err));
    ODP_TRY(add_kind(db, "SELECT name, sql FROM main.sqlite_schema WHERE type = 'view'", EXPORT_VIEW, sources, err));
    ODP_TRY(add_kind(db, odp_sql_stored_queries, EXPORT_STORED_QUERY, sources, err));
    return add_kind(db, "SELECT name, NULL FROM main.sqlite_schema WHERE type = 'table'", EXPORT_OWN_TABLE, sources,
                    err);
}

void export_sources_free(export_sources *sources)
{
    odp_free(sources->items);
    odp_arena_free(&sources->arena);
}

static bool spells(odp_token token, const char *name)
{
    int quotes = token.kind != ODP_TOKEN_WORD;
    for (const char *at = token.start + quotes; at < token.end - quotes; at++, name++) {
        if (!*name || sqlite3_strnicmp(at, name, 1) != 0) return false;
        at += quotes && *at == token.end[-1];
    }
    return !*name;
}

static bool is_name(odp_token token)
{
    return token.kind == ODP_TOKEN_WORD || token.kind == ODP_TOKEN_QUOTED || token.kind == ODP_TOKEN_STRING;
}

/* The token stands where a table may. One in an attached file is not the mirror's. */
static void mark_table(export_sources *sources, odp_token token)
{
    odp_token dot = odp_token_read(token.end);
    if (is_name(token) && odp_token_is(dot, ".")) {
        if (!spells(token, "main") && !spells(token, "temp") && !spells(token, "past")) return;
        token = odp_token_read(dot.end);
    }
    for (export_source *source = sources->items; is_name(token) && source < sources->items + sources->count; source++) {
        if (source->is_read || !spells(token, source->name)) continue;
        source->is_read = true;
        export_sources_mark(sources, source->sql);
    }
}

void export_sources_unmark(export_sources *sources)
{
    for (int i = 0; i < sources->count; i++) sources->items[i].is_read = false;
    sources->converts = false;
}

void export_sources_mark(export_sources *sources, const char *sql)
{
    uint64_t in_from = 0; /* a bit for each open parenthesis, the innermost lowest */
    bool expects_table = false;
    for (odp_token token = odp_token_read(sql); token.kind != ODP_TOKEN_END && token.kind != ODP_TOKEN_UNCLOSED;
         token = odp_token_read(token.end)) {
        bool opens = odp_token_is(token, "(");
        sources->converts |= odp_token_is(token, "odp_convert");
        if (expects_table) mark_table(sources, token);
        if (opens) in_from = in_from << 1 | (expects_table && (in_from & 1));
        if (odp_token_is(token, ")")) in_from >>= 1;
        if (odp_token_is(token, "FROM")) in_from |= 1;
        if (odp_token_is(token, "SELECT VALUES WITH WHERE GROUP HAVING ORDER LIMIT")) in_from &= ~(uint64_t)1;
        expects_table = odp_token_is(token, "FROM JOIN IN") || ((in_from & 1) && (opens || odp_token_is(token, ",")));
    }
}

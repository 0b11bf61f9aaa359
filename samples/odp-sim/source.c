#include "source.h"

#include <stdlib.h>
#include <string.h>

enum { ADDED_FIELDS = 3, MOST_PARAMETERS = 32, DEFAULT_PRECISION = 31 };

static const char *const edm_names[] = {"String",         "Guid",  "Binary",  "Boolean", "DateTime",
                                        "DateTimeOffset", "Time",  "Byte",    "SByte",   "Int16",
                                        "Int32",          "Int64", "Decimal", "Double",  "Single"};
static const char *const process_names[] = {"cdc",  "after_images", "abr", "additive", "additive_counted",
                                            "none", "ordinary"};

static const struct {
    const char *words;
    edm_type type;
} sql_types[] = {
    {"UUID", EDM_GUID},       {"BLOB", EDM_BINARY},       {"BOOL", EDM_BOOLEAN}, {"DATE TIMESTAMP", EDM_DATETIME},
    {"TINYINT", EDM_BYTE},    {"SMALLINT", EDM_INT16},    {"INT", EDM_INT32},    {"INTEGER BIGINT", EDM_INT64},
    {"NUMERIC", EDM_DECIMAL}, {"REAL FLOAT", EDM_DOUBLE},
};

const char *edm_type_name(edm_type type)
{
    return edm_names[type];
}

/* The first word decides, so that `DECIMAL TEXT(13,2)` is a Decimal which SQLite stores as exact text. */
static void read_declared_type(pool *memory, const char *declared, field *out)
{
    char *word = pool_upper(memory, declared);
    word[strcspn(word, " (")] = '\0';
    for (size_t i = 0; i < COUNT_OF(edm_names); i++) {
        if (sqlite3_stricmp(word, edm_names[i]) == 0) out->type = (edm_type)i;
    }
    for (size_t i = 0; i < COUNT_OF(sql_types); i++) {
        if (text_lists(sql_types[i].words, ' ', word)) out->type = sql_types[i].type;
    }
    if (text_is(word, "DATE")) out->display_format = "Date";
    if (text_is(word, "NUMC")) out->display_format = "NonNegative";

    const char *length = strchr(declared, '(');
    const char *scale = strchr(declared, ',');
    out->length = length ? (int)strtol(length + 1, NULL, 10) : NO_FACET;
    out->scale = NO_FACET;
    if (out->type != EDM_DECIMAL) return;
    if (length)
        out->scale = scale ? (int)strtol(scale + 1, NULL, 10) : 0;
    else
        out->length = DEFAULT_PRECISION;
}

static void read_field(database *db, sqlite3_stmt *row, field *out)
{
    out->column = out->name = out->path = database_column(db, row, 0);
    read_declared_type(db->memory, database_column(db, row, 1), out);
    out->in_primary_key = sqlite3_column_int(row, 2);
    out->identifies = sqlite3_column_int(row, 3);
    out->nullable = sqlite3_column_int(row, 4);
    out->filterable = sqlite3_column_int(row, 5);
    out->label = database_column(db, row, 6);
    out->unit = database_column(db, row, 7);
    out->role = database_column(db, row, 8);
    out->semantics = database_column(db, row, 9);
    out->filter_restriction = database_column(db, row, 10);
    out->complex = database_column(db, row, 11);
    if (sqlite3_column_type(row, 12) != SQLITE_NULL) out->display_format = database_column(db, row, 12);
    out->is_alpha = sqlite3_column_int(row, 13);
    out->required_in_filter = sqlite3_column_int(row, 14);
    out->from_option = database_column(db, row, 15);
    out->personal = database_column(db, row, 16);
    out->sent = pool_format(db->memory, "\"%w\"", out->column);
    out->is_record_mode = out->role ? text_is(out->role, "record_mode") : text_is(out->name, "ROCANCEL");
    if (out->is_record_mode) out->role = NULL;
    if (out->complex) {
        const char *prefix = pool_format(db->memory, "%s_", out->complex);
        if (text_starts(out->name, prefix)) out->name += strlen(prefix);
        out->path = pool_format(db->memory, "%s/%s", out->complex, out->name);
    }
}

static field *add_field(source *to, const char *name, field_origin origin, edm_type type, int length)
{
    field *added = &to->fields[to->field_count++];
    *added = (field){.column = name, .name = name, .path = name, .origin = origin, .type = type, .length = length};
    added->sent = name;
    return added;
}

static void choose_key(source *from)
{
    bool has_true_key = false;
    for (int i = 0; i < from->field_count; i++) has_true_key |= from->fields[i].identifies;
    if (!from->key_form) from->key_form = has_true_key ? "declared" : "all";
    for (int i = 0; i < from->field_count; i++) {
        field *each = &from->fields[i];
        if (text_is(from->key_form, "declared")) each->in_key = each->identifies;
        if (text_is(from->key_form, "all")) each->in_key = !each->complex;
    }
    if (text_is(from->key_form, "generated"))
        add_field(from, "ID", FROM_ROW_NUMBER, EDM_STRING, NO_FACET)->in_key = true;
}

/* Many sources annotate no measure, and still negate or add their amounts. */
static void choose_summable(source *from)
{
    bool has_measure = false;
    for (int i = 0; i < from->field_count; i++) has_measure |= text_is(from->fields[i].role, "measure");
    for (int i = 0; i < from->field_count; i++) {
        field *each = &from->fields[i];
        bool is_amount = each->type >= EDM_DECIMAL && each->origin == FROM_COLUMN && !each->identifies && !each->role;
        each->summable = has_measure ? text_is(each->role, "measure") : is_amount;
    }
}

/* The branches of a CASE on a currency, which give the places by which its point moves to the right. */
static const char *currency_shifts(database *db)
{
    const char *own = NULL;
    if (database_integer(db, "SELECT 1 FROM sqlite_schema WHERE name = 'TCURX'"))
        own =
            database_text(db, "SELECT group_concat(printf('WHEN %%Q THEN %%d', CURRKEY, 2 - CURRDEC), ' ') FROM TCURX");
    return own ? own : "WHEN 'JPY' THEN 2 WHEN 'KWD' THEN -1";
}

/* The file holds amounts as SAP's database does, with two decimals in any currency. */
static void send_true_amounts(database *db, source *from, bool widens)
{
    const char *shifts = currency_shifts(db);
    for (field *each = from->fields; each < from->fields + from->field_count; each++) {
        const field *unit = each->unit ? source_field(from, each->unit) : NULL;
        if (each->type != EDM_DECIMAL || each->scale != 2 || !unit || !text_is(unit->semantics, "currency-code"))
            continue;
        each->sent = pool_format(db->memory, "sim_shift(%s, CASE %s %s ELSE 0 END)", each->sent, unit->sent, shifts);
        each->scale += widens;
        each->length += 3 * widens;
    }
}

void source_load_fields(database *db, const switches *settings, source *from)
{
    int capacity = sqlite3_limit(db->handle, SQLITE_LIMIT_COLUMN, -1) + ADDED_FIELDS;
    from->fields = pool_alloc(db->memory, (size_t)capacity * sizeof(field));
    from->parameters = pool_alloc(db->memory, MOST_PARAMETERS * sizeof(field));
    sqlite3_stmt *row = database_query(
        db,
        "SELECT c.name, coalesce(f.type, c.type), c.pk > 0, coalesce(f.is_key, c.pk > 0),"
        "  coalesce(f.nullable, NOT c.\"notnull\"), coalesce(f.filterable, 1), f.label, f.unit, f.role, f.semantics,"
        "  f.filter_restriction, f.complex, f.display_format, f.alpha, f.required_in_filter, f.from_option,"
        "  f.personal "
        "FROM pragma_table_xinfo(%Q, 'main') c LEFT JOIN sim_fields f ON f.table_name = %Q AND f.column_name = c.name "
        "ORDER BY c.cid",
        from->table, from->table);
    while (database_next(db, row)) {
        field found = {0};
        read_field(db, row, &found);
        if (text_is(found.role, "parameter") && from->parameter_count < MOST_PARAMETERS)
            from->parameters[from->parameter_count++] = found;
        else
            from->fields[from->field_count++] = found;
    }
    sqlite3_finalize(row);

    if (source_has_delta(from) || (from->process == PROCESS_NONE && switch_is(settings, "odq_fields", "always"))) {
        add_field(from, "ODQ_CHANGEMODE", FROM_CHANGE_MODE, EDM_STRING, 1)->semantics = "change-mode";
        add_field(from, "ODQ_ENTITYCNTR", FROM_COUNTER, EDM_DECIMAL, 37)->semantics = "entity-counter";
    }
    choose_key(from);
    choose_summable(from);
    if (!switch_is(settings, "amounts", "internal"))
        send_true_amounts(db, from, switch_is(settings, "amounts", "true"));
}

static const char *provider_of(const char *set)
{
    const char *of = strstr(set, "Of");
    return of ? of + 2 : set;
}

static void name_companions(pool *memory, const switches *settings, source *from)
{
    bool shorten = switch_is(settings, "function_names", "short");
    const char *stem = shorten ? provider_of(from->set) : from->set;
    from->links_set = pool_format(memory, "%s%s", shorten ? "DLinksOf" : "DeltaLinksOf", stem);
    from->subscribed_function = pool_format(memory, "%s%s", shorten ? "SubscrTo" : "SubscribedTo", stem);
    from->terminate_function = pool_format(memory, "%s%s", shorten ? "TDeltFor" : "TerminateDeltasFor", stem);
}

source *source_list(database *db, const switches *settings, const char *service)
{
    source *first = NULL;
    source **end = &first;
    sqlite3_stmt *row = database_query(
        db,
        "SELECT t.name, coalesce(s.service, 'Z' || upper(replace(t.name, ' ', '_')) || '_SRV') AS service_name,"
        "  coalesce(s.set_name, iif(s.process = 'ordinary', '', 'EntityOf') || replace(t.name, ' ', '_')),"
        "  coalesce(s.description, t.name), s.key_form, s.process, NOT t.wr, s.requires_filter "
        "FROM pragma_table_list t LEFT JOIN sim_sources s ON s.table_name = t.name "
        "WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB 'sim_*' AND t.name NOT GLOB 'sqlite_*'"
        "  AND coalesce(service_name = %Q COLLATE NOCASE, 1) "
        "ORDER BY 2, 3",
        service);
    while (database_next(db, row)) {
        source *found = pool_alloc(db->memory, sizeof *found);
        found->table = database_column(db, row, 0);
        found->service = database_column(db, row, 1);
        found->set = database_column(db, row, 2);
        found->description = database_column(db, row, 3);
        found->key_form = database_column(db, row, 4);
        for (size_t i = 0; i < COUNT_OF(process_names); i++) {
            if (text_is((const char *)sqlite3_column_text(row, 5), process_names[i])) found->process = (delta_process)i;
        }
        found->has_rowid = sqlite3_column_int(row, 6);
        found->requires_filter = sqlite3_column_int(row, 7);
        name_companions(db->memory, settings, found);
        *end = found;
        end = &found->next;
    }
    sqlite3_finalize(row);
    return first;
}

bool source_has_delta(const source *from)
{
    return from->process < PROCESS_NONE;
}

const field *source_field(const source *from, const char *path)
{
    for (int i = 0; i < from->field_count; i++) {
        if (text_is(path, from->fields[i].path)) return &from->fields[i];
    }
    return NULL;
}

bool field_is_selected(const field *candidate, const char *selection)
{
    return !selection || text_lists(selection, ',', candidate->path) || text_lists(selection, ',', "*") ||
           (candidate->complex && text_lists(selection, ',', candidate->complex));
}

#include "odata/metadata/parameters.h"

#include "core/nearest.h"
#include "core/sqlite.h"
#include "core/typed.h"
#include "odata/http/url.h"
#include "odata/metadata/fields.h"
#include "odata/read/datetime.h"
#include "odata/read/literal.h"

#define BLANKS " \t\r\n"

/* The first of the `stops` outside quotes, or the text's end. */
static const char *find_unquoted(const char *text, const char *stops)
{
    for (bool is_quoted = false; *text && (is_quoted || !strchr(stops, *text)); text++) is_quoted ^= *text == '\'';
    return text;
}

const char *odp_parameters_start(const char *name)
{
    const char *at = name;
    for (bool follows_name = false; *at && (*at != '(' || !follows_name); at++)
        follows_name = *at == '_' || (*at >= '0' && *at <= '9') || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z');
    return at;
}

odp_status odp_parameters_split(const char *ending, odp_arena *arena, odp_texts *values, const char **navigation,
                                odp_error *err)
{
    *navigation = NULL;
    if (!*ending) return ODP_OK;
    odp_buf decoded = {0}; /* it may have been copied from a browser */
    odp_url_decode(ending, strlen(ending), &decoded);
    const char *at = decoded.failed ? NULL : odp_arena_text(arena, odp_buf_text(&decoded));
    odp_buf_free(&decoded);
    if (!at) return odp_fail_memory(err);
    while (*at && *at != ')') {
        const char *start = at + 1 + strspn(at + 1, BLANKS);
        at = find_unquoted(start, ",)");
        if (at > start) odp_texts_add(values, odp_arena_copy(arena, start, (size_t)(at - start)), arena);
    }
    size_t size = *at && at[1] == '/' ? strcspn(at + 2, "/?@(") : 0;
    if (size) *navigation = odp_arena_copy(arena, at + 2, size);
    if (arena->failed) return odp_fail_memory(err);
    const char *rest = !*at ? NULL : size ? at + 2 + size : at + 1;
    if (rest && (!*rest || strcmp(rest, "/") == 0)) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "write SERVICE/VIEW(NAME='text',OTHER=1)/Results, with nothing after it",
                         "the parameters in the source's name are not understood");
}

/* Only the key: other properties hold the parameters' texts. */
static odp_status list_key(const odp_entity_set *view, odp_source *source, odp_error *err)
{
    const odp_schema *declared = &source->parameter_fields;
    source->parameters = odp_arena_alloc(&source->arena, (size_t)declared->count * sizeof *source->parameters);
    if (!source->parameters) return odp_fail_memory(err);
    for (int i = 0; i < declared->key_count; i++) {
        const odp_field *field = &declared->fields[declared->keys[i]];
        const odp_element *property = odp_element_find(view->type, "Property", "Name", field->path);
        source->parameters[source->parameter_count++] = (odp_parameter){
            .field = field,
            .suggestion = odp_arena_text(&source->arena, property ? odp_element_get(property, "DefaultValue") : ""),
            .is_optional =
                property && odp_element_has(property, "sap:parameter", "optional") && field->edm == ODP_EDM_STRING};
    }
    return source->arena.failed ? odp_fail_memory(err) : ODP_OK;
}

odp_status odp_parameters_describe(const odp_metadata *metadata, const odp_entity_set *view, odp_source *source,
                                   odp_error *err)
{
    odp_source described = {0};
    odp_status rc =
        odp_fields_describe(metadata, &(odp_entity_set){.element = view->element, .type = view->type}, &described, err);
    source->parameter_fields = described.schema;
    return rc == ODP_OK ? list_key(view, source, err) : rc;
}

/* Rewrites OData's spellings of dates and times as people's: 2026-01-31T00:00:00, an offset, PT13H05M09S. */
static char *to_plain_time(const odp_field *field, char *text, char room[ODP_TIME_TEXT_BYTES])
{
    odp_datetime moment;
    bool is_time = field->edm == ODP_EDM_TIME;
    if (!is_time && field->edm != ODP_EDM_DATETIME && field->edm != ODP_EDM_DATETIMEOFFSET) return text;
    if (*text == '/' || !(is_time ? odp_datetime_parse_time : odp_datetime_parse)(text, strlen(text), &moment) ||
        moment.nanoseconds || (is_time && moment.ms == ODP_DAY_MS) ||
        (moment.offset_ms && field->edm != ODP_EDM_DATETIMEOFFSET))
        return text;
    int64_t ms = moment.ms - moment.offset_ms;
    odp_civil civil = odp_civil_from_ms(ms);
    if (!odp_civil_is_valid(&civil)) return text;
    odp_civil_format(&civil, room);
    if (!is_time && ms % ODP_DAY_MS == 0) room[10] = '\0';
    return is_time ? room + 11 : room;
}

/* The literal as a person would type it, unless that would read as another value. */
static const char *to_plain(const odp_field *field, const char *literal, odp_arena *arena)
{
    char room[ODP_TIME_TEXT_BYTES];
    char *plain = odp_literal_unwrap(field, literal, true, arena);
    const char *again = plain ? odp_literal_unwrap(field, plain, false, arena) : NULL;
    if (!again || strcmp(again, plain) != 0) return literal;
    return odp_arena_text(arena, to_plain_time(field, plain, room));
}

static odp_status set_value(odp_parameter *parameter, const char *text, bool is_in_name, odp_arena *arena,
                            odp_error *err)
{
    const odp_field *field = parameter->field;
    char time[ODP_TIME_TEXT_BYTES];
    char room[ODP_DECIMAL_TEXT_BYTES];
    odp_value value;
    odp_buf literal = {0};
    char *plain = odp_literal_unwrap(field, text, is_in_name, arena);
    if (!plain) return odp_fail_memory(err);
    odp_typed typed = {.text = to_plain_time(field, plain, time)};
    typed.size = strlen(typed.text);
    const char *fault = odp_typed_value(field, &typed, false, room, &value);
    if (!fault) fault = odp_literal_write(field, &value, &literal);
    if (!fault && !literal.failed) parameter->literal = odp_arena_text(arena, odp_buf_text(&literal));
    odp_buf_free(&literal);
    if (fault) return odp_fail_hint(err, ODP_USAGE, fault, "'%s' is no value for the parameter %s", plain, field->name);
    if (parameter->literal) parameter->value = to_plain(field, parameter->literal, arena);
    return parameter->value && !arena->failed ? ODP_OK : odp_fail_memory(err);
}

static odp_status fail_unknown(const odp_source *source, const char *name, odp_error *err)
{
    odp_nearest nearest = {.typed = name};
    odp_buf names = {0};
    for (int i = 0; i < source->parameter_count; i++) {
        odp_nearest_offer(&nearest, source->parameters[i].field->name);
        odp_buf_printf(&names, "%s%s", i ? ", " : "it has ", source->parameters[i].field->name);
    }
    odp_error_set(err, ODP_USAGE, "%s has no parameter %s", source->name, name);
    odp_nearest_hint(&nearest, names.size ? odp_buf_text(&names) : "it has none; to choose rows, use a filter", err);
    odp_buf_free(&names);
    return ODP_USAGE;
}

static odp_status take_value(odp_source *source, const char *text, bool is_in_name, odp_error *err)
{
    const char *equals = find_unquoted(text, "=");
    const char *start = text + strspn(text, BLANKS);
    const char *name = odp_arena_copy(&source->arena, start, strcspn(start, BLANKS "="));
    if (!name) return odp_fail_memory(err);
    /* OData lets an only parameter go without its name. */
    if (!*equals && is_in_name && source->parameter_count == 1)
        return set_value(source->parameters, text, true, &source->arena, err);
    if (!*name || start + strlen(name) + strspn(start + strlen(name), BLANKS) != equals || !*equals)
        return odp_fail_hint(err, ODP_USAGE, "write it as NAME=VALUE", "the parameter %s is not understood", text);
    for (int i = 0; i < source->parameter_count; i++) {
        odp_parameter *at = &source->parameters[i];
        if (sqlite3_stricmp(at->field->name, name) != 0) continue;
        if (at->value) return odp_fail(err, ODP_USAGE, "the parameter %s is given twice", at->field->name);
        return set_value(at, equals + 1, is_in_name, &source->arena, err);
    }
    return fail_unknown(source, name, err);
}

odp_status odp_parameters_take(odp_source *source, odp_texts values, bool is_in_name, odp_error *err)
{
    for (int i = 0; i < values.count; i++) ODP_TRY(take_value(source, values.items[i], is_in_name, err));
    return ODP_OK;
}

/* A default in $metadata is never taken unasked: amounts in a currency that nobody chose would look right. */
static odp_status check_all_given(const odp_source *source, odp_error *err)
{
    odp_buf names = {0};
    const char *first = NULL;
    for (int i = 0; i < source->parameter_count; i++) {
        const odp_parameter *parameter = &source->parameters[i];
        if (parameter->value || parameter->is_optional) continue;
        odp_buf_printf(&names, "%s%s", first ? ", " : "", parameter->field->name);
        if (!first) first = parameter->field->name;
    }
    if (!first) return ODP_OK;
    odp_error_set(err, ODP_USAGE, "%s needs a value for each parameter, and lacks %s", source->name,
                  odp_buf_text(&names));
    odp_buf_free(&names);
    return odp_set_remedy_for(err, ODP_REMEDY_GIVE_PARAMETER, first, NULL);
}

odp_status odp_parameters_bind(odp_source *source, odp_error *err)
{
    if (!source->navigation) return ODP_OK;
    ODP_TRY(check_all_given(source, err));
    odp_arena *arena = &source->arena;
    odp_buf path = {0};
    odp_buf_byte(&path, '(');
    for (int i = 0; i < source->parameter_count; i++) {
        const odp_parameter *parameter = &source->parameters[i];
        const char *literal = parameter->literal ? parameter->literal : "''"; /* a key cannot lack a part */
        if (i) odp_buf_byte(&path, ',');
        odp_url_encode(parameter->field->path, strlen(parameter->field->path), "", &path);
        odp_buf_byte(&path, '=');
        odp_url_encode(literal, strlen(literal), "'", &path);
        if (parameter->value)
            odp_texts_add(&source->binding.inputs.parameters,
                          odp_arena_format(arena, "%s=%s", parameter->field->name, parameter->value), arena);
    }
    odp_buf_puts(&path, ")/");
    odp_url_encode(source->navigation, strlen(source->navigation), "", &path);
    source->binding.path = odp_arena_text(arena, odp_buf_text(&path));
    odp_status rc = path.failed || arena->failed ? odp_fail_memory(err) : ODP_OK;
    odp_buf_free(&path);
    return rc;
}

#include "filter.h"

#include "reply.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 20 };

typedef struct {
    int equals, lower_bounds, upper_bounds, others;
} field_use;

typedef struct {
    request *call;
    const source *from;
    const char *at;
    buffer sql;
    field_use *uses; /* one per field */
    int depth;
    bool beyond_ranges; /* more than `and` of `eq`, `ge` and `le` */
    bool ignored;
} parser;

typedef struct {
    const char *prefix; /* such as `datetime`; empty for a plain string, NULL when there are no quotes */
    char *text;
} literal;

static bool syntax_error(parser *in)
{
    return reply_error(in->call, 400, CODE_SYNTAX, "Invalid token in $filter at '%s'", in->at);
}

static char *read_word(parser *in)
{
    in->at += strspn(in->at, " ");
    size_t length = strcspn(in->at, " (),'");
    in->at += length;
    return pool_format(&in->call->memory, "%.*s", (int)length, in->at - length);
}

static bool take_word(parser *in, const char *word)
{
    const char *start = in->at;
    if (text_is(read_word(in), word)) return true;
    in->at = start;
    return false;
}

static bool take_mark(parser *in, char mark)
{
    in->at += strspn(in->at, " ");
    if (*in->at != mark) return false;
    in->at++;
    return true;
}

static bool expect_mark(parser *in, char mark)
{
    return take_mark(in, mark) || syntax_error(in);
}

static bool read_literal(parser *in, literal *out)
{
    *out = (literal){.text = read_word(in)};
    if (*in->at != '\'') return *out->text || syntax_error(in);
    buffer content = {0};
    for (in->at++; *in->at && (*in->at != '\'' || in->at[1] == '\''); in->at++) {
        if (*in->at == '\'') in->at++;
        buffer_append(&content, in->at, 1);
    }
    out->prefix = out->text;
    out->text = pool_take(&in->call->memory, &content);
    return expect_mark(in, '\'');
}

static const field *read_field(parser *in)
{
    const char *path = read_word(in);
    const field *found = source_field(in->from, path);
    if (!found) {
        reply_error(in->call, 400, CODE_BAD_REQUEST, "Property '%s' not found in type '%s'", path, in->from->set);
        return NULL;
    }
    if (found->filterable) return found;
    in->ignored = true;
    if (switch_is(&in->call->settings, "unfilterable", "ignored")) return found;
    reply_error(in->call, 400, CODE_BAD_REQUEST, "Property '%s' cannot be used in $filter", path);
    return NULL;
}

static const char *padded_text(pool *memory, const field *of, const char *text)
{
    int missing = of->length - (int)strlen(text);
    return missing > 0 ? pool_format(memory, "%.*c%s", missing, '0', text) : text;
}

/* What SAP makes of a text when it moves it into the field: cut to length, upper-cased, padded with zeros. */
static const char *converted_text(pool *memory, const field *of, const char *text)
{
    const char *result = pool_format(memory, "%!.*s", of->length > 0 ? of->length : (int)strlen(text), text);
    if (text_is(of->display_format, "UpperCase")) return pool_upper(memory, result);
    return text_is(of->display_format, "NonNegative") ? padded_text(memory, of, result) : result;
}

static bool facet_error(parser *in, const field *of, const char *text)
{
    return reply_error(in->call, 400, CODE_FACET, "Value '%s' violates a facet of '%s'", text, of->path);
}

static bool type_error(parser *in, const field *of, const char *text)
{
    return reply_error(in->call, 400, CODE_SYNTAX, "'%s' is no Edm.%s literal, as '%s' needs", text,
                       edm_type_name(of->type), of->path);
}

static bool compare_string(parser *in, const field *of, const char *relation, literal value)
{
    if (!text_is(value.prefix, "")) return type_error(in, of, value.text);
    const char *text = value.text;
    if (!switch_is(&in->call->settings, "literals", "compared")) text = converted_text(&in->call->memory, of, text);
    if (switch_is(&in->call->settings, "literals", "rejected") && !text_is(text, value.text)) {
        return facet_error(in, of, value.text);
    }
    bool is_unpadded =
        text_is(of->display_format, "NonNegative") && switch_is(&in->call->settings, "digits", "unpadded");
    if ((of->is_alpha || is_unpadded) && text_is_digits(text)) text = padded_text(&in->call->memory, of, text);
    buffer_format(&in->sql, "coalesce(CAST(\"%w\" AS TEXT), '') %s %Q COLLATE sim_%s", of->column, relation, text,
                  switch_text(&in->call->settings, "text_order"));
    return true;
}

static bool compare_number(parser *in, const field *of, const char *relation, literal value)
{
    decimal_text number;
    char *end = NULL;
    (void)strtod(value.text, &end);
    if (value.prefix || end == value.text || (*end && (end[1] || !strchr("MmLlDdFf", *end)))) {
        return type_error(in, of, value.text);
    }
    *end = '\0';
    if (of->scale != NO_FACET && decimal_read(value.text, &number) && number.fraction_digits > of->scale) {
        if (switch_is(&in->call->settings, "literals", "rejected")) return facet_error(in, of, value.text);
        if (switch_is(&in->call->settings, "literals", "converted")) {
            end[of->scale - number.fraction_digits - (of->scale == 0)] = '\0';
        }
    }
    if (of->type >= EDM_DOUBLE) {
        buffer_format(&in->sql, "CAST(coalesce(\"%w\", 0) AS REAL) %s CAST(%Q AS REAL)", of->column, relation,
                      value.text);
    } else {
        buffer_format(&in->sql, "sim_compare(%s, %Q) %s 0", of->sent, value.text, relation);
    }
    return true;
}

static bool compare_other(parser *in, const field *of, const char *relation, literal value)
{
    const char *prefix = value.prefix;
    char *text = value.text;
    long long epoch_ms = 0;
    if (of->type == EDM_DATETIMEOFFSET && sqlite3_strglob("*Z", text) == 0) text[strlen(text) - 1] = '\0';
    if (((of->type == EDM_DATETIME && text_is(prefix, "datetime")) ||
         (of->type == EDM_DATETIMEOFFSET && text_is(prefix, "datetimeoffset"))) &&
        strchr(text, 'T') && timestamp_read(text, &epoch_ms)) {
        buffer_format(&in->sql, "sim_epoch_ms(\"%w\") %s %lld", of->column, relation, epoch_ms);
    } else if (of->type == EDM_TIME && text_is(prefix, "time") &&
               sqlite3_strglob("PT[0-9][0-9]H[0-9][0-9]M[0-9][0-9]S", text) == 0) {
        buffer_format(&in->sql, "coalesce(\"%w\", '') %s '%.2q:%.2q:%.2q'", of->column, relation, text + 2, text + 5,
                      text + 8);
    } else if (of->type == EDM_GUID && text_is(prefix, "guid")) {
        buffer_format(&in->sql, "lower(coalesce(\"%w\", '')) %s lower(%Q)", of->column, relation, text);
    } else if (of->type == EDM_BINARY && (text_is(prefix, "binary") || text_is(prefix, "X"))) {
        buffer_format(&in->sql, "hex(\"%w\") %s upper(%Q)", of->column, relation, text);
    } else if (of->type == EDM_BOOLEAN && !prefix && (text_is(text, "true") || text_is(text, "false"))) {
        buffer_format(&in->sql, "CAST(coalesce(\"%w\", 0) AS INTEGER) %s %d", of->column, relation, *text == 't');
    } else {
        return type_error(in, of, text);
    }
    return true;
}

static bool compare(parser *in, const field *of, const char *relation, literal value)
{
    if (of->type == EDM_STRING) return compare_string(in, of, relation, value);
    return (of->type >= EDM_BYTE ? compare_number : compare_other)(in, of, relation, value);
}

static void note_use(parser *in, const field *of, const char *operation)
{
    field_use *use = &in->uses[of - in->from->fields];
    if (text_is(operation, "eq"))
        use->equals++;
    else if (text_is(operation, "ge"))
        use->lower_bounds++;
    else if (text_is(operation, "le"))
        use->upper_bounds++;
    else
        use->others++;
    in->beyond_ranges |= use->others > 0;
}

static bool parse_comparison(parser *in)
{
    static const char *const relations[][2] = {{"eq", "IS"}, {"ne", "IS NOT"}, {"lt", "<"},
                                               {"le", "<="}, {"gt", ">"},      {"ge", ">="}};
    const field *of = read_field(in);
    if (!of) return false;
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        literal value;
        if (!take_word(in, relations[i][0])) continue;
        if (!read_literal(in, &value)) return false;
        bool is_null = !value.prefix && text_is(value.text, "null");
        note_use(in, of, is_null ? "null" : relations[i][0]);
        if (is_null) {
            buffer_format(&in->sql, "\"%w\" %s NULL", of->column, relations[i][1]);
            return true;
        }
        return compare(in, of, relations[i][1], value);
    }
    return syntax_error(in);
}

static bool parse_text_function(parser *in, const char *name)
{
    literal part = {0};
    bool literal_first = text_is(name, "substringof");
    if (!expect_mark(in, '(')) return false;
    if (literal_first && !(read_literal(in, &part) && expect_mark(in, ','))) return false;
    const field *of = read_field(in);
    if (!of) return false;
    if (!literal_first && !(expect_mark(in, ',') && read_literal(in, &part))) return false;
    if (!expect_mark(in, ')')) return false;
    if (of->type != EDM_STRING || !text_is(part.prefix, "")) return type_error(in, of, part.text);
    note_use(in, of, name);

    bool wanted = true;
    if (take_word(in, "eq")) {
        wanted = take_word(in, "true");
        if (!wanted && !take_word(in, "false")) return syntax_error(in);
    }
    const char *value = pool_format(&in->call->memory, "coalesce(\"%w\", '')", of->column);
    buffer_add(&in->sql, wanted ? "" : "NOT ");
    if (text_is(name, "endswith")) {
        buffer_format(&in->sql, "substr(%s, -length(%Q), length(%Q)) = %Q", value, part.text, part.text, part.text);
    } else {
        buffer_format(&in->sql, "instr(%s, %Q) %s", value, part.text, literal_first ? "> 0" : "= 1");
    }
    return true;
}

static bool parse_term(parser *in)
{
    static const char *const functions[] = {"startswith", "endswith", "substringof"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (take_word(in, functions[i])) return parse_text_function(in, functions[i]);
    }
    return parse_comparison(in);
}

/* `not`, `and`, `or` and parentheses bind in SQL as they do in OData, so they are copied as they come. */
static bool parse_expression(parser *in)
{
    for (;;) {
        if (take_word(in, "not")) {
            in->beyond_ranges = true;
            buffer_add(&in->sql, "NOT ");
            continue;
        }
        if (take_mark(in, '(')) {
            if (++in->depth > MAX_DEPTH) return syntax_error(in);
            buffer_add(&in->sql, "(");
            continue;
        }
        if (!parse_term(in)) return false;
        for (; in->depth > 0 && take_mark(in, ')'); in->depth--) buffer_add(&in->sql, ")");
        if (take_word(in, "and")) {
            buffer_add(&in->sql, " AND ");
        } else if (take_word(in, "or")) {
            in->beyond_ranges = true;
            buffer_add(&in->sql, " OR ");
        } else {
            return (in->depth == 0 && in->at[strspn(in->at, " ")] == '\0') || syntax_error(in);
        }
    }
}

static bool keeps_restriction(const char *restriction, field_use use)
{
    int bounds = use.lower_bounds + use.upper_bounds;
    if (!restriction) return true;
    if (use.others > 0) return false;
    if (text_is(restriction, "multi-value")) return bounds == 0;
    if (bounds == 0) return use.equals <= 1;
    return text_is(restriction, "interval") && use.equals == 0 && use.lower_bounds <= 1 && use.upper_bounds <= 1;
}

static bool check_limits(parser *in)
{
    for (int i = 0; i < in->from->field_count; i++) {
        const field *each = &in->from->fields[i];
        field_use use = in->uses[i];
        if (each->required_in_filter && use.equals + use.lower_bounds + use.upper_bounds + use.others == 0)
            return reply_error(in->call, 400, CODE_BAD_REQUEST, "Property '%s' is required in $filter", each->path);
        if (keeps_restriction(each->filter_restriction, use)) continue;
        return reply_error(in->call, 400, CODE_BAD_REQUEST, "The filter on '%s' breaks its restriction '%s'",
                           each->path, each->filter_restriction);
    }
    return !in->beyond_ranges || !switch_is(&in->call->settings, "filter", "ranges_only") ||
           reply_error(in->call, 400, CODE_BAD_REQUEST, "The filter cannot be converted into selection ranges");
}

const char *filter_to_sql(request *call, const source *from, const char *text)
{
    parser in = {.call = call, .from = from, .at = text};
    in.uses = pool_alloc(&call->memory, (size_t)from->field_count * sizeof *in.uses);
    if (!text && from->requires_filter) {
        reply_error(call, 400, CODE_BAD_REQUEST, "The entity set '%s' requires a $filter", from->set);
        return NULL;
    }
    if (!text) return check_limits(&in) ? "(1)" : NULL;
    if (switch_is(&call->settings, "filter", "ignored")) return "(1)";
    if (switch_is(&call->settings, "filter", "rejected")) {
        reply_unsupported(call, "$filter");
        return NULL;
    }
    bool valid = parse_expression(&in) && check_limits(&in);
    const char *sql = pool_take(&call->memory, &in.sql);
    if (!valid) return NULL;
    return pool_format(&call->memory, "(%s)", in.ignored ? "1" : sql);
}

/* A view's only parameter may go without its name. */
static const field *read_parameter_name(parser *in)
{
    for (const field *each = in->from->parameters; each < in->from->parameters + in->from->parameter_count; each++) {
        if (!text_starts(in->at, each->name) || in->at[strlen(each->name)] != '=') continue;
        in->at += strlen(each->name) + 1;
        return each;
    }
    return in->from->parameter_count == 1 ? in->from->parameters : NULL;
}

static bool parse_parameters(parser *in)
{
    unsigned long long given = 0;
    bool is_named = take_mark(in, '(');
    while (is_named && (!given || take_mark(in, ','))) {
        const field *of = read_parameter_name(in);
        literal value;
        is_named = of && !(given >> (of - in->from->parameters) & 1);
        if (!is_named) break;
        given |= 1ULL << (of - in->from->parameters);
        buffer_add(&in->sql, " AND ");
        if (!read_literal(in, &value) || !compare(in, of, "IS", value)) return false;
    }
    if (!is_named || given != (1ULL << in->from->parameter_count) - 1)
        return reply_error(in->call, 400, CODE_BAD_REQUEST, "Give each parameter of '%s' once", in->from->set);
    return text_is(in->at, ")/Results") || reply_not_found(in->call, in->call->resource);
}

const char *filter_parameters_to_sql(request *call, const source *from, const char *text)
{
    parser in = {.call = call, .from = from, .at = text};
    bool valid = from->parameter_count ? parse_parameters(&in) : !*text || reply_not_found(call, call->resource);
    const char *sql = pool_take(&call->memory, &in.sql);
    return valid ? pool_format(&call->memory, "(1%s)", sql) : NULL;
}

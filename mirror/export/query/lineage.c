#include "export/query/lineage.h"

#include "core/calendar.h"
#include "core/decimal.h"
#include "export/query/study.h"
#include "query/text/tokens.h"
#include "sql/functions/functions.h"
#include "store/shown_exchange.h"

enum { MOST_CURRENCY_DECIMALS = 5, SAMPLED_ROWS = 1000 };

typedef struct tracer {
    odp_query *query;
    export_origins *origins;
    export_lineage *columns;
    int column_count;
    odp_arena *arena;
    odp_list amounts; /* export_origin, of the column in hand */
} tracer;

typedef struct traits {
    odp_type type;
    int scale;
    export_work work;
    bool is_neutral; /* NULL or a date in quotes, which takes the type of what stands beside it */
    bool has_amount;
    int usual_scale; /* of those amounts */
} traits;

static const traits neutral = {.type = ODP_TYPE_ANY, .is_neutral = true};
static const traits unknown = {.type = ODP_TYPE_ANY, .scale = -1};

static traits trace(tracer *self, odp_node *node);

static traits number(int scale)
{
    return (traits){.type = ODP_TYPE_ANY, .scale = scale > ODP_DOUBLE_DIGITS ? -1 : scale};
}

static traits amount(int scale)
{
    traits result = number(scale);
    result.has_amount = true;
    result.usual_scale = result.scale < 0 ? 0 : scale;
    return result;
}

static traits amount_in_any_currency(void)
{
    traits result = amount(MOST_CURRENCY_DECIMALS);
    result.usual_scale = ODP_USUAL_DECIMALS;
    return result;
}

static traits either(traits a, traits b)
{
    if (a.is_neutral || b.is_neutral) return a.is_neutral ? b : a;
    int scale = a.scale > b.scale ? a.scale : b.scale;
    return (traits){a.type == b.type ? a.type : ODP_TYPE_ANY,
                    a.scale < 0 || b.scale < 0 ? -1 : scale,
                    a.work > b.work ? a.work : b.work,
                    false,
                    a.has_amount || b.has_amount,
                    a.usual_scale > b.usual_scale ? a.usual_scale : b.usual_scale};
}

static traits worked(traits operands, export_work work, int scale)
{
    if (!operands.has_amount) return number(scale);
    traits result = amount(scale);
    result.work = operands.work > work ? operands.work : work;
    result.usual_scale = operands.usual_scale;
    return result;
}

static traits any_child(tracer *self, const odp_node *node, int first, int end, int step)
{
    traits all = neutral;
    for (int i = first; i < end; i += step) all = either(all, trace(self, odp_child(node, i)));
    return all;
}

static traits trace_select(tracer *self, const odp_node *select, int column)
{
    traits all = neutral;
    for (int i = 0; i < select->select->cores.count; i++) {
        const odp_core *core = odp_core_at(select, i);
        bool is_known = !core->is_values && column < core->results.count;
        all = either(all, is_known ? trace(self, odp_result_at(core, column)) : unknown);
    }
    return all;
}

static void add_amount(tracer *self, export_origin origin)
{
    for (int i = 0; i < self->amounts.count; i++)
        if (((export_origin *)self->amounts.items[i])->field == origin.field) return;
    export_origin *kept = odp_make(self->query, sizeof *kept);
    *kept = origin;
    odp_list_add(self->query, &self->amounts, kept);
}

/* SQLite lets a column that is declared DATE hold anything, such as seconds since 1970, so its first values decide. */
static odp_type own_column_type(odp_query *query, const odp_node *name)
{
    const odp_relation *table = name->item->from->relation;
    const char *column = export_study_column(name);
    const char *declared = NULL;
    int64_t found = 0;
    if (!table || table->kind != ODP_RELATION_PLAIN) return ODP_TYPE_ANY;
    sqlite3_table_column_metadata(query->db, table->database, table->name, column, &declared, NULL, NULL, NULL, NULL);
    if (sqlite3_strlike("DATE%", declared ? declared : "", 0) &&
        sqlite3_strlike("TIMESTAMP%", declared ? declared : "", 0))
        return ODP_TYPE_ANY;
    odp_require(query,
                odp_db_int(query->db, &found, &query->failure,
                           "SELECT CASE WHEN min(v IS date(v)) THEN %d WHEN min(v IS datetime(v)) THEN %d ELSE %d END "
                           "FROM (SELECT \"%w\" AS v FROM \"%w\".\"%w\" LIMIT %d) WHERE v <> ''",
                           ODP_TYPE_DATE, ODP_TYPE_TIMESTAMP, ODP_TYPE_ANY, column, table->database, table->name,
                           SAMPLED_ROWS));
    return (odp_type)found;
}

static traits trace_name(tracer *self, const odp_node *name)
{
    if (!name->item) return unknown;
    if (name->item->from->select) return trace_select(self, name->item->from->select, name->column);
    export_origin origin = export_study_origin(self->query, self->origins, name);
    if (!origin.field) return (traits){.type = own_column_type(self->query, name), .scale = -1};
    switch (origin.field->type) {
    case ODP_TYPE_DECIMAL: add_amount(self, origin); return amount(origin.field->scale);
    case ODP_TYPE_INTEGER:
    case ODP_TYPE_BOOLEAN: return number(0);
    case ODP_TYPE_DATE:
    case ODP_TYPE_TIMESTAMP:
    case ODP_TYPE_TIME: return (traits){.type = origin.field->type, .scale = -1};
    default: return unknown;
    }
}

static traits trace_literal(const char *text)
{
    static const char digits[] = "0123456789";
    odp_civil civil;
    bool has_time;
    size_t whole = strspn(text, digits);
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;
    if (!text[whole + (text[whole] == '.') + decimals]) return number(decimals > INT8_MAX ? -1 : (int)decimals);
    if (odp_same_name(text, "CURRENT_DATE")) return (traits){.type = ODP_TYPE_DATE, .scale = -1};
    bool is_date =
        sqlite3_strlike("'____-__-__'", text, 0) == 0 && odp_civil_parse(text + 1, strlen(text + 1), &civil, &has_time);
    return is_date || odp_same_name(text, "NULL") ? neutral : unknown;
}

static traits trace_operator(tracer *self, const odp_node *node)
{
    if (!odp_is_one_of(node->name, "+ - * /")) return odp_is_one_of(node->name, "|| -> ->> %") ? unknown : number(0);
    traits left = trace(self, odp_child(node, 0));
    traits right = node->children.count > 1 ? trace(self, odp_child(node, 1)) : neutral;
    traits both = either(left, right);
    if (odp_is_operator(node, "+", 1)) return left;
    if (*node->name == '+' || *node->name == '-') return worked(both, EXPORT_ADDED, both.scale);
    return worked(both, EXPORT_CALCULATED, *node->name == '/' || both.scale < 0 ? -1 : left.scale + right.scale);
}

/* An amount in the currency that the node gives. */
static traits amount_in(tracer *self, odp_node *currency, odp_moment moment)
{
    odp_query *query = self->query;
    currency = odp_meant(currency);
    if (currency->kind != ODP_NODE_LITERAL || *currency->name != '\'') return amount_in_any_currency();
    odp_exchange exchange = {0};
    odp_status rc = odp_shown_exchange_read(query->db, moment, false, &exchange, &query->failure);
    int decimals = odp_currencies_decimals(&exchange.currencies, currency->name + 1, strlen(currency->name) - 2);
    odp_exchange_free(&exchange);
    odp_require(query, rc);
    return amount(decimals);
}

static traits rounded(traits operand, const odp_node *places)
{
    traits result = worked(operand, EXPORT_CALCULATED, operand.scale);
    bool is_digit = places && places->kind == ODP_NODE_LITERAL && sqlite3_strglob("[0-9]", places->name) == 0;
    if (is_digit || !places) result.usual_scale = places ? *places->name - '0' : 0;
    return result;
}

static traits trace_call(tracer *self, const odp_node *call)
{
    static const struct {
        const char *name;
        odp_type type;
    } clocks[] = {{"date", ODP_TYPE_DATE}, {"datetime", ODP_TYPE_TIMESTAMP}, {"time", ODP_TYPE_TIME}};
    const char *name = call->name;
    int count = odp_argument_count(call);
    for (int i = 0; i < ODP_COUNT(clocks); i++)
        if (odp_same_name(name, clocks[i].name)) return (traits){.type = clocks[i].type, .scale = -1};
    if (odp_same_name(name, "count")) return number(0);
    if (odp_is_one_of(name, "odp_amount odp_amount" ODP_PAST_SUFFIX)) return amount_in_any_currency();
    if (odp_is_one_of(name, "odp_convert odp_convert" ODP_PAST_SUFFIX) && count > 2)
        return amount_in(self, odp_child(call, 2),
                         odp_same_name(name, "odp_convert") ? ODP_MOMENT_SHOWN : ODP_MOMENT_PAST);
    if (odp_is_one_of(name, "min max coalesce ifnull")) return any_child(self, call, 0, count, 1);
    if (odp_is_one_of(name, "lag lead")) return any_child(self, call, 0, count, 2);
    if (odp_same_name(name, "iif") && count <= 3) return any_child(self, call, 1, count, 1);
    if (!count || !odp_is_one_of(name, "nullif first_value last_value nth_value percentile_disc sum total odp_sum abs "
                                       "avg median percentile percentile_cont round"))
        return unknown;
    traits first = trace(self, odp_child(call, 0));
    if (odp_is_one_of(name, "sum total odp_sum abs")) return worked(first, EXPORT_ADDED, first.scale);
    if (odp_same_name(name, "round")) return rounded(first, count > 1 ? odp_meant(odp_child(call, 1)) : NULL);
    return odp_is_one_of(name, "avg median percentile percentile_cont") ? worked(first, EXPORT_CALCULATED, -1) : first;
}

static traits trace(tracer *self, odp_node *node)
{
    odp_count_step(self->query);
    node = odp_meant(node);
    int count = node->children.count;
    switch (node->kind) {
    case ODP_NODE_NAME: return trace_name(self, node);
    case ODP_NODE_LITERAL: return trace_literal(node->name);
    case ODP_NODE_OPERATOR: return trace_operator(self, node);
    case ODP_NODE_CALL: return trace_call(self, node);
    case ODP_NODE_COLLATE: return trace(self, odp_child(node, 0));
    case ODP_NODE_SUBQUERY: return trace_select(self, odp_child(node, 0), 0);
    case ODP_NODE_CASE:
        return either(any_child(self, node, node->has_base + 1, count, 2),
                      any_child(self, node, count - node->has_else, count, 1));
    default: return unknown;
    }
}

static void trace_columns(odp_query *query, void *argument)
{
    tracer *self = argument;
    self->query = query;
    if (odp_core_at(query->tree, 0)->results.count != self->column_count) return;
    for (int i = 0; i < self->column_count; i++) {
        query->steps = 0;
        self->amounts = (odp_list){0};
        traits found = trace_select(self, query->tree, i);
        export_origin *amounts = odp_arena_alloc(self->arena, (size_t)(self->amounts.count + 1) * sizeof *amounts);
        if (!amounts) return;
        for (int at = 0; at < self->amounts.count; at++) amounts[at] = *(export_origin *)self->amounts.items[at];
        self->columns[i] = (export_lineage){found.type, found.scale,         found.work,
                                            amounts,    self->amounts.count, found.has_amount ? found.usual_scale : -1};
    }
}

odp_status export_lineage_trace(sqlite3_stmt *statement, export_origins *origins, export_lineage *columns,
                                odp_arena *arena, odp_error *err)
{
    tracer self = {.origins = origins, .columns = columns, .column_count = sqlite3_column_count(statement)};
    self.arena = arena;
    for (int i = 0; i < self.column_count; i++)
        columns[i] = (export_lineage){.type = ODP_TYPE_ANY, .scale = -1, .usual_scale = -1};
    ODP_TRY(
        export_study(origins->db, sqlite3_sql(statement), &(odp_query_options){0}, true, trace_columns, &self, err));
    return arena->failed ? odp_fail_memory(err) : ODP_OK;
}

#include "store/rate_tables.h"

#include "core/decimal.h"
#include "store/history/past.h"
#include "store/tables/reader.h"

enum { INVERTED_DATE_BASE = 99999999 };

typedef enum content { RATES, FACTORS, TYPES } content;

/* A form's fields. Those before REQUIRED_COUNT must be there if they are named. */
enum {
    TYPE,
    FROM,
    TO,
    DATE,
    RATE,
    FROM_UNITS,
    TO_UNITS,
    REQUIRED_COUNT,
    OTHER_TYPE = REQUIRED_COUNT,
    OTHER_DATE,
    REFERENCE,
    MAY_INVERT,
    REFERENCE_IS_FROM,
    FIELD_COUNT
};

typedef struct form {
    content holds;
    bool is_last_resort;
    const char *names[FIELD_COUNT];
    const char *unless; /* a field that rules the table out */
} form;

#define CLASSIC_KEY "KURST", "FCURR", "TCURR", "GDATU"
#define CDS_PAIR "ExchangeRateType", "SourceCurrency", "TargetCurrency"
#define CDS_FACTORS                                                                                             \
    [FROM_UNITS] = "NumberOfSourceCurrencyUnits", "NumberOfTargetCurrencyUnits", "AlternativeExchangeRateType", \
    "AltvExchangeRateTypeValdtyDate"

/* The factors in TCURR and I_ExchangeRateRawData mean nothing. I_ExchangeRate has the true ones beside each rate. */
static const form forms[] = {
    {RATES, .names = {CLASSIC_KEY, "UKURS"}},
    {RATES, .names = {CDS_PAIR, "ValidityStartDate", "ExchangeRate"}},
    {RATES, .names = {CDS_PAIR, "ExchangeRateEffectiveDate", "ExchangeRate"}},
    {FACTORS, .names = {CLASSIC_KEY, [FROM_UNITS] = "FFACT", "TFACT", "ABWCT", "ABWGA"}, .unless = "UKURS"},
    {FACTORS, .names = {CDS_PAIR, "ValidityStartDate", CDS_FACTORS}, .unless = "ExchangeRate"},
    {FACTORS, .names = {CDS_PAIR, "ExchangeRateEffectiveDate", CDS_FACTORS}, .is_last_resort = true},
    {TYPES, .names = {"KURST", [REFERENCE] = "BWAER", "XINVR", "XBWRL"}, .unless = "FCURR"},
    {TYPES, .names = {"ExchangeRateType", [REFERENCE] = "ReferenceCurrency", "InvertedExchangeRateIsAllowed",
                      "SourceCurrencyIsBaseCurrency"}},
};

static int find_field(const odp_schema *schema, const char *name)
{
    int index = name ? odp_schema_find(schema, name) : -1;
    return index >= 0 && schema->fields[index].dropped ? -1 : index;
}

static bool has_form(const odp_schema *schema, const form *wanted, int places[FIELD_COUNT])
{
    for (int i = 0; i < FIELD_COUNT; i++) {
        places[i] = find_field(schema, wanted->names[i]);
        if (i < REQUIRED_COUNT && wanted->names[i] && places[i] < 0) return false;
    }
    if (find_field(schema, wanted->unless) >= 0) return false;
    /* Documents name a rate type too, and some a reference currency, but never as their key. */
    return wanted->holds != TYPES || places[MAY_INVERT] >= 0 ||
           (places[REFERENCE] >= 0 && schema->fields[places[TYPE]].key);
}

bool odp_table_holds_rates(const odp_table *table)
{
    int places[FIELD_COUNT];
    if (table->token && strcmp(table->apply, "append") == 0) return false; /* a log also has the rates that are gone */
    for (int i = 0; i < ODP_COUNT(forms); i++)
        if (has_form(&table->schema, &forms[i], places)) return true;
    return false;
}

/* Gateway may or may not turn GDATU into a date. No inverted date is also a true one: its month would be 87 to 98. */
static bool read_day(const odp_value *value, int32_t *day)
{
    odp_decimal number;
    int64_t inverted;
    if (odp_day_from_value(value, day)) return true;
    if (!odp_decimal_from_value(value, &number) || !odp_decimal_to_int(&number, &inverted) || inverted < 0 ||
        inverted > INVERTED_DATE_BASE)
        return false;
    *day = (int32_t)(INVERTED_DATE_BASE - inverted);
    return true;
}

/* An indirect quotation is negative, or in SAP's spelling for screens has a / before it. */
static odp_ratio read_number(odp_value value, bool *is_indirect)
{
    odp_ratio size;
    bool has_slash = value.kind == ODP_TEXT && value.size && *value.bytes == '/';
    if (has_slash) value = odp_bytes(ODP_TEXT, value.bytes + 1, value.size - 1);
    if (!odp_ratio_from_value(&value, &size, is_indirect)) return (odp_ratio){0};
    *is_indirect |= has_slash;
    return size;
}

static odp_status add_row(odp_rate_rows *rows, content holds, const odp_value *cells, odp_error *err)
{
    odp_rate_row row = {0};
    odp_ratio value;
    if (!odp_code_from_value(&cells[TYPE], &row.key.type) || !odp_code_from_value(&cells[FROM], &row.key.from) ||
        !odp_code_from_value(&cells[TO], &row.key.to) || !odp_code_from_value(&cells[OTHER_TYPE], &row.other_type))
        return odp_fail(err, ODP_ERROR, "a rate type or a currency is longer than SAP's");
    if (!read_day(&cells[DATE], &row.key.day) || (row.other_type && !read_day(&cells[OTHER_DATE], &row.other_day)))
        return odp_fail_hint(err, ODP_ERROR, "have the service send it as SAP stores it, or as a date",
                             "a date of %s to %s cannot be read", odp_code_spell(row.key.from).text,
                             odp_code_spell(row.key.to).text);
    bool has_sign;
    if (holds == RATES)
        value = read_number(cells[RATE], &row.is_indirect);
    else
        value = odp_ratio_times(read_number(cells[TO_UNITS], &has_sign),
                                odp_ratio_inverse(read_number(cells[FROM_UNITS], &has_sign)));
    if ((value.above | value.below) <= UINT64_MAX) {
        row.above = (uint64_t)value.above;
        row.below = (uint64_t)value.below;
    }
    if (!odp_grow(&rows->items, &rows->capacity, rows->count + 1, sizeof row)) return odp_fail_memory(err);
    rows->items[rows->count++] = row;
    return ODP_OK;
}

static odp_status add_type(odp_rates *rates, const odp_value *cells, odp_error *err)
{
    odp_rate_type type = {.may_invert = !odp_value_is_initial(&cells[MAY_INVERT]),
                          .reference_is_from = !odp_value_is_initial(&cells[REFERENCE_IS_FROM])};
    if (!odp_code_from_value(&cells[TYPE], &type.type) || !odp_code_from_value(&cells[REFERENCE], &type.reference))
        return odp_fail(err, ODP_ERROR, "a rate type or a currency is longer than SAP's");
    for (size_t i = 0; i < rates->type_count; i++)
        if (rates->types[i].type == type.type) return ODP_OK;
    if (!odp_grow(&rates->types, &rates->type_capacity, rates->type_count + 1, sizeof type))
        return odp_fail_memory(err);
    rates->types[rates->type_count++] = type;
    return ODP_OK;
}

static odp_status read_rows(odp_stream *stream, const form *wanted, odp_rates *rates, odp_error *err)
{
    int places[FIELD_COUNT];
    odp_rate_rows *rows = wanted->holds == RATES ? &rates->rates : &rates->factors;
    if (!has_form(stream->schema, wanted, places)) return ODP_OK;
    if (wanted->holds != TYPES) rows->has_table = true;
    for (odp_row row = {0};;) {
        ODP_TRY(odp_stream_step(stream, &row, err));
        if (!row.batch) return ODP_OK;
        odp_value cells[FIELD_COUNT] = {0};
        for (int i = 0; i < FIELD_COUNT; i++) {
            if (places[i] >= 0) cells[i] = *odp_row_cell(row, places[i]);
            if (cells[i].kind == ODP_BAD) cells[i].kind = ODP_TEXT;
            if (cells[i].kind == ODP_TEXT_WITH_RAW) cells[i] = odp_value_shown(&cells[i]);
        }
        ODP_TRY(wanted->holds == TYPES ? add_type(rates, cells, err) : add_row(rows, wanted->holds, cells, err));
    }
}

static odp_status read_table(const odp_table *table, int64_t sync, const form *wanted, odp_rates *rates, odp_error *err)
{
    int places[FIELD_COUNT];
    odp_stream *stream = NULL;
    int64_t step = 0;
    if (!has_form(&table->schema, wanted, places) || !table->first_sync || (sync >= 0 && sync < table->first_sync))
        return ODP_OK;
    ODP_TRY(sync < 0 ? odp_table_require_rows(table, err) : odp_past_step(table, sync, &step, err));
    odp_status rc = sync < 0 ? odp_reader_open(table, &stream, err) : odp_past_open(table, step, &stream, err);
    if (rc == ODP_OK) rc = read_rows(stream, wanted, rates, err);
    odp_stream_close(stream);
    return rc == ODP_OK ? rc : odp_context(err, "reading exchange rates from %s", table->name);
}

typedef struct tables {
    odp_table **items;
    size_t count, capacity;
} tables;

static bool differ(const char *a, const char *b)
{
    return a && b && *a && *b && strcmp(a, b) != 0;
}

/* Takes over the table. Each client of SAP has its own rates, and a mix would be those of none. */
static odp_status keep_table(tables *all, odp_table *table, odp_error *err)
{
    if (!odp_grow(&all->items, &all->capacity, all->count + 1, sizeof(odp_table *))) {
        odp_table_free(table);
        return odp_fail_memory(err);
    }
    all->items[all->count++] = table;
    for (odp_table *const *other = all->items; *other != table; other++)
        if (sqlite3_stricmp((*other)->system, table->system) != 0 &&
            (differ((*other)->origin, table->origin) || differ((*other)->client, table->client)))
            return odp_fail_hint(err, ODP_ERROR, "keep those of one, and move the others to a mirror of their own",
                                 "%s and %s hold the exchange rates of different systems", (*other)->name, table->name);
    return ODP_OK;
}

/* Most tables are ruled out by the names of their fields, which spares parsing their layouts. */
static odp_status find_tables(sqlite3 *db, const char *database, tables *all, odp_error *err)
{
    odp_names names = {0};
    odp_status rc =
        odp_names_select(db, &names, err,
                         "SELECT name FROM \"%w\".odp_tables WHERE name IN (SELECT table_name FROM "
                         "\"%w\".odp_fields WHERE upper(name) IN ('KURST', 'EXCHANGERATETYPE')) ORDER BY id",
                         database, database);
    for (int i = 0; rc == ODP_OK && i < names.count; i++) {
        odp_table *table = NULL;
        rc = odp_table_load(db, database, names.items[i], &table, err);
        if (rc == ODP_OK && odp_table_holds_rates(table))
            rc = keep_table(all, table, err);
        else
            odp_table_free(table);
    }
    odp_names_free(&names);
    return rc;
}

odp_status odp_rate_tables_read(sqlite3 *db, const char *database, int64_t sync, odp_rates *rates, bool *has_tables,
                                odp_error *err)
{
    tables all = {0};
    odp_status rc = find_tables(db, database, &all, err);
    *has_tables = all.count > 0;
    rates->is_past = sync >= 0 && *has_tables;
    for (const form *wanted = forms; wanted < forms + ODP_COUNT(forms); wanted++) {
        if (wanted->is_last_resort && rates->factors.has_table) continue;
        for (size_t i = 0; rc == ODP_OK && i < all.count; i++) rc = read_table(all.items[i], sync, wanted, rates, err);
    }
    for (size_t i = 0; i < all.count; i++) odp_table_free(all.items[i]);
    odp_free(all.items);
    odp_rates_seal(rates);
    return rc;
}

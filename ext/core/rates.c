#include "core/rates.h"

#include <stdlib.h>

#include "core/calendar.h"
#include "core/decimal.h"

enum { NUMBER_BYTES = 24 };

/* The text without blanks around it. A whole number is spelled out. False for other values. */
static bool trimmed_text(const odp_value *value, char spelled[NUMBER_BYTES], const char **at, const char **end)
{
    odp_value text = value->kind == ODP_NULL ? odp_text("") : *value;
    int64_t whole = value->integer;
    if (value->kind == ODP_INT || (value->kind == ODP_REAL && odp_real_to_units(value->real, 0, &whole)))
        text = odp_text(sqlite3_snprintf(NUMBER_BYTES, spelled, "%lld", (long long)whole));
    if (text.kind != ODP_TEXT) return false;
    *at = text.bytes;
    *end = text.bytes + text.size;
    while (*at < *end && **at == ' ') ++*at;
    while (*at < *end && (*end)[-1] == ' ') --*end;
    return true;
}

bool odp_code_from_value(const odp_value *value, odp_code *code)
{
    char spelled[NUMBER_BYTES];
    const char *at;
    const char *end;
    if (!trimmed_text(value, spelled, &at, &end) || end - at > (int)sizeof *code) return false;
    for (*code = 0; at < end; end--)
        *code = *code << 8 | (unsigned char)(end[-1] >= 'a' && end[-1] <= 'z' ? end[-1] - ('a' - 'A') : end[-1]);
    return true;
}

odp_code_text odp_code_spell(odp_code code)
{
    odp_code_text spelled = {{0}};
    memcpy(spelled.text, &code, sizeof code);
    return spelled;
}

static bool has_only(const char *at, const char *end, const char *characters)
{
    while (at < end && *at && strchr(characters, *at)) at++;
    return at == end;
}

/* A date field's own spelling, without the search through all others. */
static bool is_plain_date(const odp_value *value, int32_t *day)
{
    static const int digit_places[] = {0, 1, 2, 3, 5, 6, 8, 9};
    const char *text = value->bytes;
    if (value->kind != ODP_TEXT || value->size != sizeof "2026-01-31" - 1 || text[4] != '-' || text[7] != '-')
        return false;
    int32_t number = 0;
    for (int i = 0; i < ODP_COUNT(digit_places); i++) {
        if (text[digit_places[i]] < '0' || text[digit_places[i]] > '9') return false;
        number = number * 10 + text[digit_places[i]] - '0';
    }
    *day = number;
    return odp_civil_is_valid(&(odp_civil){.year = number / 10000, .month = number / 100 % 100, .day = number % 100});
}

bool odp_day_from_value(const odp_value *value, int32_t *day)
{
    char spelled[NUMBER_BYTES];
    const char *at;
    const char *end;
    odp_civil civil;
    bool has_time;
    if (is_plain_date(value, day)) return true;
    *day = 0;
    if (!trimmed_text(value, spelled, &at, &end)) return false;
    size_t used = odp_civil_parse(at, (size_t)(end - at), &civil, &has_time);
    if (!used) return has_only(at, end, "0-.");
    *day = civil.year * 10000 + civil.month * 100 + civil.day;
    /* A time may go on with more decimals or a zone. The day is the one that is written. */
    return has_only(at + used, end, has_time ? "0123456789.:+-Z" : "");
}

static int compare_keys(const odp_rate_key *a, const odp_rate_key *b)
{
    if (a->type != b->type) return a->type < b->type ? -1 : 1;
    if (a->from != b->from) return a->from < b->from ? -1 : 1;
    if (a->to != b->to) return a->to < b->to ? -1 : 1;
    return (a->day > b->day) - (a->day < b->day);
}

static int compare_rows(const void *a, const void *b)
{
    return compare_keys(&((const odp_rate_row *)a)->key, &((const odp_rate_row *)b)->key);
}

static bool say_the_same(const odp_rate_row *a, const odp_rate_row *b)
{
    return (odp_wide)a->above * b->below == (odp_wide)b->above * a->below && !a->below == !b->below &&
           a->is_indirect == b->is_indirect && a->other_type == b->other_type && a->other_day == b->other_day;
}

/* A search finds the last row of a key, so that one carries the dispute. */
static void seal_rows(odp_rate_rows *rows)
{
    if (rows->count) qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    for (size_t i = 1; i < rows->count; i++) {
        odp_rate_row *row = &rows->items[i];
        row->is_disputed = compare_rows(row - 1, row) == 0 && (row[-1].is_disputed || !say_the_same(row - 1, row));
    }
}

void odp_rates_seal(odp_rates *rates)
{
    seal_rows(&rates->rates);
    seal_rows(&rates->factors);
}

void odp_rates_free(odp_rates *rates)
{
    odp_free(rates->rates.items);
    odp_free(rates->factors.items);
    odp_free(rates->types);
    *rates = (odp_rates){0};
}

/* The pair's newest row that holds on the day, or NULL. */
static const odp_rate_row *in_force(const odp_rate_rows *rows, odp_rate_key key)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&rows->items[middle].key, &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const odp_rate_row *row = low ? &rows->items[low - 1] : NULL;
    return row && row->key.type == key.type && row->key.from == key.from && row->key.to == key.to ? row : NULL;
}

static odp_rate_key turned(odp_rate_key key)
{
    return (odp_rate_key){key.type, key.to, key.from, key.day};
}

static const odp_rate_type *find_type(const odp_rates *rates, odp_code type)
{
    for (size_t i = 0; i < rates->type_count; i++)
        if (rates->types[i].type == type) return &rates->types[i];
    return NULL;
}

typedef struct phrase {
    char text[80];
} phrase;

static phrase name_key(odp_rate_key key)
{
    phrase name;
    sqlite3_snprintf(sizeof name.text, name.text, "from %s to %s on %04d-%02d-%02d (type %s)",
                     odp_code_spell(key.from).text, odp_code_spell(key.to).text, key.day / 10000, key.day / 100 % 100,
                     key.day % 100, odp_code_spell(key.type).text);
    return name;
}

static odp_status fail_no_table(const odp_rates *rates, const char *what, const char *sources, odp_error *err)
{
    if (rates->is_past) return odp_hint(err, "the mirror had no table of %s at that time", what);
    return odp_hint(err, "the mirror has no table of %s: add and sync one that has the fields of %s", what, sources);
}

static odp_status fail_no_rate(const odp_rates *rates, odp_rate_key key, odp_error *err)
{
    odp_error_set(err, ODP_ERROR, "there is no exchange rate %s", name_key(key).text);
    if (!rates->rates.has_table) return fail_no_table(rates, "rates", "TCURR or I_ExchangeRateRawData", err);
    if (in_force(&rates->rates, (odp_rate_key){key.type, key.from, key.to, INT32_MAX}))
        return odp_hint(err, "this pair's rates start later: check the date, and the filters of the table of rates");
    if (!find_type(rates, key.type))
        return odp_hint(err,
                        "have it entered in SAP and sync; or, if SAP derives it from %s, also mirror TCURV or "
                        "I_ExchangeRateType",
                        in_force(&rates->rates, turned(key)) ? "the opposite rate" : "other rates");
    return odp_hint(err, "have it entered in SAP, and sync");
}

static odp_status take_row(const odp_rate_row *row, const char *what, odp_ratio *value, odp_error *err)
{
    *value = (odp_ratio){row->above, row->below};
    if (row->is_disputed)
        return odp_fail_hint(err, ODP_ERROR, "sync all tables that hold them, or keep only one",
                             "the mirror has different %s %s", what, name_key(row->key).text);
    if (!row->above || !row->below)
        return odp_fail_hint(err, ODP_ERROR, "have it mended in SAP, and sync", "one of the %s %s is zero or empty",
                             what, name_key(row->key).text);
    return ODP_OK;
}

static odp_status find_factors(const odp_rates *rates, odp_rate_key key, odp_ratio *factor, odp_error *err)
{
    const odp_rate_row *row = in_force(&rates->factors, key);
    if (row) return take_row(row, "factors", factor, err);
    odp_error_set(err, ODP_ERROR, "there are no factors for the exchange rate %s", name_key(key).text);
    if (!rates->factors.has_table)
        fail_no_table(rates, "factors", "TCURF or I_ExchangeRateFactorsRawData", err);
    else
        odp_hint(err, "have them entered in SAP, and sync");
    return ODP_ERROR;
}

/* Factors are powers of ten, so of two readings at most one is this near. */
static bool is_about_one(odp_ratio ratio)
{
    return ratio.below && (double)ratio.above < 3 * (double)ratio.below &&
           (double)ratio.below < 3 * (double)ratio.above;
}

/* Accounts differ on whether an indirect quotation has its own pair's factors or those of the opposite pair. As a rule
 * the one are the other turned round. Where they are not, only a direct rate of the opposite pair can tell. */
static odp_status find_indirect_factors(const odp_rates *rates, odp_rate_key key, odp_ratio rate, odp_ratio *factor,
                                        odp_error *err)
{
    odp_ratio opposite;
    if (!in_force(&rates->factors, turned(key))) return find_factors(rates, key, factor, err);
    ODP_TRY(find_factors(rates, turned(key), &opposite, err));
    *factor = odp_ratio_inverse(opposite);
    if (!in_force(&rates->factors, key)) return ODP_OK;
    odp_ratio own;
    ODP_TRY(find_factors(rates, key, &own, err));
    if (own.above * opposite.above == own.below * opposite.below) return ODP_OK;
    const odp_rate_row *back = in_force(&rates->rates, turned(key));
    if (back && !back->is_indirect) {
        odp_ratio round_trip = odp_ratio_times(rate, (odp_ratio){back->above, back->below});
        if (is_about_one(round_trip)) return ODP_OK;
        *factor = own;
        if (is_about_one(odp_ratio_times(round_trip, odp_ratio_times(own, opposite)))) return ODP_OK;
    }
    return odp_fail_hint(err, ODP_ERROR, "have the factors of both directions made to agree in SAP, and sync",
                         "the exchange rate %s is quoted indirectly, and the factors of the two directions differ",
                         name_key(key).text);
}

static odp_status find_quoted(const odp_rates *rates, odp_rate_key key, odp_ratio *worth, odp_error *err)
{
    const odp_rate_row *row = in_force(&rates->rates, key);
    odp_ratio rate;
    odp_ratio factor = {0};
    if (!row) return fail_no_rate(rates, key, err);
    ODP_TRY(take_row(row, "exchange rates", &rate, err));
    if (row->is_indirect) rate = odp_ratio_inverse(rate);
    ODP_TRY(row->is_indirect ? find_indirect_factors(rates, key, rate, &factor, err)
                             : find_factors(rates, key, &factor, err));
    *worth = odp_ratio_times(rate, factor);
    return ODP_OK;
}

/* By the pair's own rate, or where that is missing by the opposite one. */
static odp_status find_either_way(const odp_rates *rates, odp_rate_key key, odp_ratio *worth, odp_error *err)
{
    if (in_force(&rates->rates, key) || !in_force(&rates->rates, turned(key)))
        return find_quoted(rates, key, worth, err);
    ODP_TRY(find_quoted(rates, turned(key), worth, err));
    *worth = odp_ratio_inverse(*worth);
    return ODP_OK;
}

/* What one unit of a currency is worth in the type's reference currency. */
static odp_status find_in_reference(const odp_rates *rates, const odp_rate_type *type, odp_code currency, int32_t day,
                                    odp_ratio *worth, odp_error *err)
{
    odp_rate_key key = {type->type, currency, type->reference, day};
    *worth = (odp_ratio){1, 1};
    if (currency == type->reference) return ODP_OK;
    ODP_TRY(find_either_way(rates, type->reference_is_from ? turned(key) : key, worth, err));
    if (type->reference_is_from) *worth = odp_ratio_inverse(*worth);
    return ODP_OK;
}

static odp_status find_of_type(const odp_rates *rates, odp_rate_key key, odp_ratio *worth, odp_error *err)
{
    const odp_rate_type *type = find_type(rates, key.type);
    if (!type || !type->reference)
        return (type && type->may_invert ? find_either_way : find_quoted)(rates, key, worth, err);
    odp_ratio from;
    odp_ratio to;
    if (find_in_reference(rates, type, key.from, key.day, &from, err) != ODP_OK ||
        find_in_reference(rates, type, key.to, key.day, &to, err) != ODP_OK)
        return odp_context(err, "%s, through %s", name_key(key).text, odp_code_spell(type->reference).text);
    *worth = odp_ratio_times(from, odp_ratio_inverse(to));
    return ODP_OK;
}

odp_status odp_rates_find(const odp_rates *rates, odp_rate_key key, odp_ratio *worth, odp_error *err)
{
    const odp_rate_row *factors = in_force(&rates->factors, key);
    if (!factors || factors->is_disputed || !factors->other_type || factors->other_day > key.day)
        return find_of_type(rates, key, worth, err);
    if (find_of_type(rates, (odp_rate_key){factors->other_type, key.from, key.to, key.day}, worth, err) == ODP_OK)
        return ODP_OK;
    return odp_context(err, "SAP uses type %s in place of %s", odp_code_spell(factors->other_type).text,
                       odp_code_spell(key.type).text);
}

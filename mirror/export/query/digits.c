#include "export/query/digits.h"

#include <math.h>
#include <stdlib.h>

#include "core/decimal.h"
#include "store/history/past.h"

#define LARGEST_AMOUNT 1e38
#define NOISE_IN_UNITS 0.005 /* of the last decimal */
#define RELATIVE_NOISE 1e-12

typedef struct export_long_amount {
    double shown;
    odp_value exact;
    int64_t cell_count;
    bool is_checked, is_ambiguous;
} long_amount;

static bool is_short(double real)
{
    odp_value value = odp_real(real);
    odp_decimal decimal;
    return odp_decimal_from_value(&value, &decimal) && odp_decimal_to_double(&decimal) == real;
}

static bool has_scale(double real, int scale)
{
    int64_t units;
    return scale >= 0 && odp_real_to_units(real, scale, &units);
}

static odp_status add_long(export_digits *self, odp_value exact, odp_error *err)
{
    odp_value shown = odp_value_shown(&exact);
    if (exact.kind != ODP_BIG_DECIMAL || shown.kind != ODP_REAL) return ODP_OK;
    exact.bytes = odp_arena_copy(&self->arena, exact.bytes, exact.size);
    if (!exact.bytes || !odp_grow(&self->longs, &self->capacity, self->count + 1, sizeof *self->longs))
        return odp_fail_memory(err);
    self->longs[self->count++] = (long_amount){.shown = shown.real, .exact = exact, .cell_count = 1};
    return ODP_OK;
}

static odp_status list_present(export_digits *self, const export_origin *origin, odp_error *err)
{
    odp_names texts = {0};
    const odp_table *table = origin->table;
    odp_status rc =
        odp_names_select(table->db, &texts, err, "SELECT text FROM \"%w\".odp_raw WHERE table_name = %Q AND field = %Q",
                         table->database, table->name, origin->field->name);
    for (int i = 0; rc == ODP_OK && i < texts.count; i++)
        rc = add_long(self, odp_bytes(ODP_BIG_DECIMAL, texts.items[i], strlen(texts.items[i])), err);
    odp_names_free(&texts);
    return rc;
}

static odp_status list_past(export_digits *self, const export_origin *origin, odp_error *err)
{
    int64_t step;
    odp_stream *rows;
    odp_row row = {0};
    ODP_TRY(odp_past_step(origin->table, origin->sync, &step, err));
    ODP_TRY(odp_past_open(origin->table, step, &rows, err));
    int column = odp_schema_find(rows->schema, origin->field->name);
    odp_status rc = ODP_OK;
    while (rc == ODP_OK && column >= 0 && (rc = odp_stream_step(rows, &row, err)) == ODP_OK && row.batch)
        rc = add_long(self, *odp_row_cell(row, column), err);
    odp_stream_close(rows);
    return rc;
}

static int compare_shown(const void *a, const void *b)
{
    double left = ((const long_amount *)a)->shown;
    double right = ((const long_amount *)b)->shown;
    return (left > right) - (left < right);
}

/* Leaves one entry for each double. */
static odp_status make_list(export_digits *self, odp_error *err)
{
    if (self->has_list) return ODP_OK;
    self->has_list = true;
    for (int i = 0; i < self->lineage.amount_count; i++) {
        const export_origin *origin = &self->lineage.amounts[i];
        ODP_TRY((origin->sync < 0 ? list_present : list_past)(self, origin, err));
    }
    if (!self->count) return ODP_OK;
    qsort(self->longs, self->count, sizeof *self->longs, compare_shown);
    long_amount *last = self->longs;
    for (const long_amount *next = last + 1; next < self->longs + self->count; next++) {
        if (next->shown != last->shown) {
            *++last = *next;
            continue;
        }
        last->cell_count++;
        last->is_ambiguous |= !odp_value_equal(&next->exact, &last->exact);
    }
    self->count = (size_t)(last + 1 - self->longs);
    return ODP_OK;
}

odp_status export_digits_has_long(export_digits *self, bool *has_long, odp_error *err)
{
    *has_long = false;
    for (int i = 0; i < self->lineage.amount_count; i++) {
        const odp_field *field = self->lineage.amounts[i].field;
        /* An earlier state would have to be read whole, which only a field declared that long is worth. */
        if (self->lineage.amounts[i].sync < 0 || !field->precision || field->precision > ODP_DOUBLE_DIGITS)
            ODP_TRY(make_list(self, err));
    }
    *has_long = self->count > 0;
    return ODP_OK;
}

/* A long amount can have the same double as a short one, which no list names. */
static odp_status check_against_short(const export_digits *self, long_amount *amount, odp_error *err)
{
    int64_t cell_count = 0;
    if (amount->is_checked || amount->is_ambiguous || !is_short(amount->shown)) return ODP_OK;
    for (int i = 0; i < self->lineage.amount_count; i++) {
        const export_origin *origin = &self->lineage.amounts[i];
        sqlite3_stmt *count;
        bool has_row;
        ODP_TRY(odp_db_prepare(origin->table->db, &count, err,
                               "SELECT count(*) FROM \"%w\".\"%w\" WHERE \"%w\" = :shown", origin->database,
                               origin->table->name, origin->field->name));
        odp_db_bind(count, ":shown", odp_real(amount->shown));
        odp_status rc = odp_db_step(count, &has_row, err);
        cell_count += sqlite3_column_int64(count, 0);
        sqlite3_finalize(count);
        ODP_TRY(rc);
    }
    amount->is_checked = true;
    amount->is_ambiguous = cell_count > amount->cell_count;
    return ODP_OK;
}

static odp_status fail_lost(const export_digits *self, const char *cause, double real, odp_error *err)
{
    return odp_fail_hint(err, ODP_ERROR,
                         "an export of the table itself has every digit; or accept 15 with CAST(... AS REAL)",
                         "the column %s has an amount of about %.15g, %s", self->name, real, cause);
}

static odp_status restore(export_digits *self, odp_value *value, odp_error *err)
{
    ODP_TRY(make_list(self, err));
    long_amount *found = !self->count ? NULL
                                      : bsearch(&(long_amount){.shown = value->real}, self->longs, self->count,
                                                sizeof *found, compare_shown);
    if (!found) return ODP_OK;
    ODP_TRY(check_against_short(self, found, err));
    if (found->is_ambiguous)
        return fail_lost(self, "and SQL, which keeps 15 digits, cannot tell it from another", value->real, err);
    *value = found->exact;
    return ODP_OK;
}

static double without_noise(double real, int scale)
{
    double scaled = real * odp_powers_of_ten[scale];
    double noise = fabs(scaled - round(scaled));
    bool is_noise = noise < NOISE_IN_UNITS || noise < fabs(scaled) * RELATIVE_NOISE;
    return is_noise && fabs(scaled) < odp_powers_of_ten[ODP_DOUBLE_DIGITS] ? round(scaled) / odp_powers_of_ten[scale]
                                                                           : real;
}

static bool has_lost_cents(double real)
{
    return fabs(real) >= ODP_LARGEST_PLAIN_REAL && fabs(real) < LARGEST_AMOUNT && !is_short(real);
}

/* A total is taken for exact, so it fails where a product or a quotient is only counted. */
static odp_status mend_computed(export_digits *self, odp_value *value, bool *is_doubtful, odp_error *err)
{
    const export_lineage *made = &self->lineage;
    if (made->scale >= 0) *value = odp_real(without_noise(value->real, made->scale));
    if (fabs(value->real) < ODP_LARGEST_PLAIN_REAL && (made->scale < 0 || has_scale(value->real, made->scale)))
        return ODP_OK;
    ODP_TRY(make_list(self, err));
    bool has_large_part = self->count && (self->longs->shown <= -ODP_LARGEST_PLAIN_REAL ||
                                          self->longs[self->count - 1].shown >= ODP_LARGEST_PLAIN_REAL);
    *is_doubtful = has_large_part || has_lost_cents(value->real);
    if (!*is_doubtful || made->work != EXPORT_ADDED) return ODP_OK;
    return fail_lost(self,
                     has_large_part ? "computed from a field with amounts that are longer than SQL's 15 digits"
                                    : "which is longer than SQL's 15 digits",
                     value->real, err);
}

odp_status export_digits_mend(export_digits *self, odp_column *cells, int row_count, odp_error *err)
{
    const export_lineage *made = &self->lineage;
    for (int code = 0; row_count && code < cells->value_count; code++) {
        odp_value *value = &cells->values[code];
        bool is_doubtful = false;
        if (value->kind != ODP_REAL || has_scale(value->real, made->scale)) continue;
        ODP_TRY(made->work == EXPORT_KEPT ? restore(self, value, err) : mend_computed(self, value, &is_doubtful, err));
        is_doubtful |= value->kind == ODP_REAL && has_lost_cents(value->real);
        for (int row = 0; is_doubtful && row < row_count; row++) self->doubtful_count += cells->codes[row] == code;
    }
    return ODP_OK;
}

void export_digits_free(export_digits *self)
{
    odp_free(self->longs);
    odp_arena_free(&self->arena);
}

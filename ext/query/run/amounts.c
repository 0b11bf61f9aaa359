#include "query/run/amounts.h"

#include <math.h>

#include "core/decimal.h"

#define MOST_UNITS 1e15

static inline int64_t nearest_integer(double real)
{
    return (int64_t)(real + copysign(0.5, real));
}

bool odp_amounts_have_scale(const odp_value *values, int count, int scale)
{
    double power = odp_powers_of_ten[scale];
    bool has_more = false;
    for (int i = 0; i < count; i++) {
        double units = values[i].kind == ODP_REAL ? values[i].real * power : 0;
        if (!(fabs(units) < MOST_UNITS)) continue;
        /* Two roundings lie between the decimal and `units`, and a further digit among 15 would move it more. */
        has_more |= fabs(units - (double)nearest_integer(units)) > fabs(units) * 0x1p-51;
    }
    return !has_more;
}

static inline void add_real(odp_sum *sum, double real)
{
    double total = sum->rest + real;
    double taken = total - sum->rest;
    sum->lost += (sum->rest - (total - taken)) + (real - taken);
    sum->rest = total;
}

/* Also for an amount whose units have more than 15 digits, if it does not use all of its decimals. */
static bool to_units(double real, int scale, int64_t *units)
{
    int used = scale;
    while (used > 0 && !(fabs(real) * odp_powers_of_ten[used] < MOST_UNITS)) used--;
    return odp_real_to_units(real, used, units) &&
           !__builtin_mul_overflow(*units, (int64_t)odp_powers_of_ten[scale - used], units);
}

__attribute__((noinline)) static void add_large(odp_sum *sum, double real, int scale, bool is_exact)
{
    int64_t units;
    if (is_exact && to_units(real, scale, &units) && !__builtin_add_overflow(sum->units, units, &units))
        sum->units = units;
    else
        add_real(sum, real);
}

static bool are_exact_amounts(const odp_expr *operand, const odp_vector *vector, int count)
{
    for (int i = 0; i < count; i++) {
        const odp_value *value = odp_vector_at(vector, i);
        int64_t units;
        if (value->kind < ODP_REAL) continue;
        if (value->kind > ODP_REAL || operand->scale < 0 || !(fabs(value->real) < ODP_LARGEST_PLAIN_REAL)) return false;
        /* odp_sum() too forgives round() its last place. */
        if (operand->operation == ODP_DO_ROUND &&
            fabs(value->real) * odp_powers_of_ten[operand->scale] < MOST_UNITS / 10)
            continue;
        if (!odp_real_to_units(value->real, operand->scale, &units) && !to_units(value->real, operand->scale, &units))
            return false;
    }
    return true;
}

static odp_status give_up_exact_sum(odp_error *err)
{
    return odp_give_up(err, "odp_sum() has amounts that it must look at one by one");
}

odp_status odp_sums_add(const odp_aggregate *aggregate, odp_sum *sums, const uint32_t *groups, const odp_vector *vector,
                        int count, uint64_t *largest, odp_error *err)
{
    const odp_vector numbers = *vector;
    int scale = aggregate->operand->scale;
    double power = scale >= 0 ? odp_powers_of_ten[scale] : NAN;
    uint64_t magnitudes = 0;
    if (aggregate->fold == ODP_FOLD_EXACT_SUM && !are_exact_amounts(aggregate->operand, vector, count))
        return give_up_exact_sum(err);
    for (int i = 0; i < count; i++) {
        const odp_value *value = odp_vector_at(&numbers, i);
        odp_sum *sum = &sums[groups[i]];
        if (value->kind == ODP_REAL) {
            double units = value->real * power;
            int64_t total;
            sum->count = (sum->count + 2) | 1;
            if (fabs(units) < MOST_UNITS && !__builtin_add_overflow(sum->units, nearest_integer(units), &total))
                sum->units = total;
            else if (scale < 0)
                add_real(sum, value->real);
            else
                add_large(sum, value->real, scale, aggregate->fold == ODP_FOLD_EXACT_SUM);
        } else if (value->kind == ODP_INT) {
            sum->count += 2;
            sum->integers = (int64_t)((uint64_t)sum->integers + (uint64_t)value->integer);
            magnitudes |= (uint64_t)(value->integer < 0 ? ~value->integer : value->integer);
        } else if (value->kind != ODP_NULL) {
            return odp_give_up(err, "it adds up text");
        }
    }
    *largest |= magnitudes;
    return ODP_OK;
}

void odp_sum_merge(const odp_aggregate *aggregate, odp_sum *sum, const odp_sum *other)
{
    int64_t total;
    sum->count = (sum->count + (other->count & ~1)) | (other->count & 1);
    sum->integers = (int64_t)((uint64_t)sum->integers + (uint64_t)other->integers);
    if (__builtin_add_overflow(sum->units, other->units, &total))
        add_real(sum, (double)other->units / odp_powers_of_ten[aggregate->operand->scale]);
    else
        sum->units = total;
    add_real(sum, other->rest);
    sum->lost += other->lost;
}

static void add_integer(odp_sum *sum, int64_t integer)
{
    int64_t low = integer % (1 << 20);
    add_real(sum, (double)(integer - low));
    add_real(sum, (double)low);
}

odp_status odp_sum_result(const odp_aggregate *aggregate, const odp_sum *sum, uint64_t largest, odp_value *result,
                          odp_error *err)
{
    int64_t count = sum->count / 2;
    odp_fold fold = aggregate->fold;
    bool is_integer = !(sum->count & 1) && (fold == ODP_FOLD_SUM || fold == ODP_FOLD_EXACT_SUM);
    *result = fold == ODP_FOLD_TOTAL ? odp_real(0) : (odp_value){0};
    if (!count) return ODP_OK;
    if (((double)largest + 1) * (double)count >= (is_integer ? 0x1p63 : 0x1p53))
        return odp_give_up(err, "a sum of integers may be too large");
    if (is_integer) {
        *result = odp_int(sum->integers);
        return ODP_OK;
    }
    odp_sum all = *sum;
    int scale = all.units ? aggregate->operand->scale : 0;
    for (; scale > 0 && all.units % 10 == 0; scale--) all.units /= 10;
    double power = odp_powers_of_ten[scale];
    double divisor = fold == ODP_FOLD_AVERAGE ? (double)count : 1;
    double units = (double)all.units + (double)all.integers * power;
    if (all.rest == 0 && all.lost == 0 && fabs(units) < MOST_UNITS && fabs((double)all.units) < 4 * MOST_UNITS) {
        *result = odp_real(units / (power * divisor));
        return ODP_OK;
    }
    if (fold == ODP_FOLD_EXACT_SUM) return give_up_exact_sum(err);
    add_integer(&all, all.integers);
    add_integer(&all, all.units / (int64_t)power);
    add_real(&all, (double)(all.units % (int64_t)power) / power);
    *result = odp_real((all.rest + all.lost) / divisor);
    return isfinite(result->real) ? ODP_OK : odp_give_up(err, "a sum is not finite");
}

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "store/scan/terms.h"

enum { SHAPES = 12, TEXT_BYTES = 40 };

static uint64_t next_random(uint64_t *state)
{
    return *state = odp_hash_word(*state, 0x2545F4914F6CDD1DU);
}

static odp_value make_value(int shape, uint64_t bits, char *text)
{
    int number = (int)(bits % 100000);
    switch (shape) {
    case 0: return odp_int(number % 200 - 100);
    case 1: return odp_int((int64_t)bits);
    case 2: return odp_int(bits & 1 ? INT64_MIN + number % 2 : INT64_MAX - number % 3);
    case 3: return odp_real((number - 50000) / 100.0);
    case 4: return odp_real(number / 1e5);
    case 5: return odp_real(bits % 50 ? number / -7.0 : INFINITY);
    case 6: snprintf(text, TEXT_BYTES, "20%02d-%02d-%02d", number % 99, number % 12 + 1, number % 28 + 1); break;
    case 7: snprintf(text, TEXT_BYTES, "%03d", number % 1000); break;
    case 8: snprintf(text, TEXT_BYTES, "%024d", number); break;
    case 9: snprintf(text, TEXT_BYTES, "%*x", number % 30, (unsigned)number); break;
    case 10: return odp_bytes(ODP_BLOB, memcpy(text, &bits, sizeof bits), bits % 9);
    default: return make_value((int)(bits >> 40) % (SHAPES - 1), bits, text);
    }
    return odp_text(text);
}

static void assert_judged_alike(const odp_cells *packed, const odp_column *column, int rows, odp_value bound)
{
    static const odp_test tests[] = {ODP_TEST_IN, ODP_TEST_LT, ODP_TEST_LE, ODP_TEST_GT, ODP_TEST_GE};
    for (int i = 0; bound.kind != ODP_NULL && i < ODP_COUNT(tests); i++) {
        odp_term term = {.test = tests[i], .values = &bound, .count = 1};
        uint8_t passes[ODP_BATCH_ROWS];
        int passed;
        odp_error err;
        assert_int_equal(odp_term_judge(&term, NULL, packed, NULL, packed->count, passes, &passed, &err), ODP_OK);
        for (int row = 0; row < rows; row++) {
            const odp_value *value = &column->values[column->codes[row]];
            int order = odp_value_compare(value, &bound);
            bool expected[] = {order == 0, order<0, order <= 0, order> 0, order >= 0};
            assert_int_equal(passes[odp_cells_code(packed, row)], value->kind != ODP_NULL && expected[i]);
        }
    }
}

static void packed_cells_keep_their_values_and_their_order(void **unused)
{
    static const int counts[] = {1, 3, 5, 100, 256, 257, 900, ODP_BATCH_ROWS};
    static char texts[ODP_BATCH_ROWS + 1][TEXT_BYTES];
    odp_value values[ODP_BATCH_ROWS];
    uint16_t codes[ODP_BATCH_ROWS];
    uint64_t state = 1;
    unsigned forms = 0;
    (void)unused;
    for (int trial = 0; trial < 1500; trial++) {
        int shape = trial % SHAPES;
        int count = counts[next_random(&state) % ODP_COUNT(counts)];
        int rows = next_random(&state) % 2 ? count : ODP_BATCH_ROWS;
        bool is_shuffled = next_random(&state) % 2;
        for (int i = 0; i < count; i++) values[i] = make_value(shape, next_random(&state), texts[i]);
        for (int row = 0; row < rows; row++) codes[row] = (is_shuffled ? next_random(&state) : (uint64_t)row) % count;
        for (int odd = (int)(next_random(&state) % 3); odd > 0; odd--)
            values[trial % 5 ? next_random(&state) % count : 0] =
                next_random(&state) % 2 ? odp_text("") : (odp_value){0};
        odp_column column = {.values = values, .codes = codes, .value_count = count};
        odp_cells *packed = odp_cells_pack(&column, rows);
        assert_non_null(packed);
        forms |= 1U << packed->form;
        for (int row = 0; row < rows; row++) {
            odp_spelling spelling;
            odp_value value = odp_cells_at(packed, row, &spelling);
            assert_true(odp_value_equal(&value, &values[codes[row]]));
        }
        assert_judged_alike(packed, &column, rows, values[count / 2]);
        assert_judged_alike(packed, &column, rows, make_value(SHAPES, next_random(&state), texts[ODP_BATCH_ROWS]));
        if (!odp_cells_are_shared(packed)) odp_free(packed);
    }
    assert_int_equal(forms, (2U << ODP_CELLS_TEXTS) - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(packed_cells_keep_their_values_and_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

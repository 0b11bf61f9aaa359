#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include <jansson.h>

#include "odata/read/decoder.h"
#include "odata/read/json_scan.h"

enum { COLUMNS = 6, FLAT_COLUMNS = 4 };

static odp_field fields[COLUMNS] = {{.path = "A"}, {.path = "AB"},  {.path = "\xC3\x84"},
                                    {.path = "N"}, {.path = "C/X"}, {.path = "C/Y"}};
static const odp_schema schema = {.fields = fields, .count = COLUMNS};
static odp_error err;
static uint64_t seed;

static size_t below(size_t limit)
{
    seed = odp_hash_word(seed, 1);
    return seed % limit;
}

#define ONE_OF(...) ((const char *[]){__VA_ARGS__})[below(sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

/* Both sides list their cells in this form. Text that spells a number counts as that number. */
static void list_cell(odp_kind kind, const char *bytes, size_t size, odp_buf *out)
{
    json_t *number = kind == ODP_TEXT && !memchr(bytes, 0, size)
                         ? json_loadb(bytes, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL)
                         : NULL;
    if (json_is_number(number)) {
        odp_buf_printf(out, "%.17g", json_number_value(number));
    } else if (kind == ODP_TEXT) {
        odp_buf_add(out, bytes, size);
    } else {
        odp_buf_puts(out, kind == ODP_NULL ? "(null)" : kind == ODP_BAD ? "(bad)" : "(absent)");
    }
    odp_buf_byte(out, '|');
    json_decref(number);
}

static void list_batch(odp_batch *batch, odp_buf *cells)
{
    assert_true(batch->row_count > 0);
    for (int i = 0; i < batch->row_count * COLUMNS; i++) {
        const odp_value *cell = odp_batch_cell(batch, i % COLUMNS, i / COLUMNS);
        list_cell(cell->kind, cell->bytes, cell->size, cells);
    }
    odp_batch_free(batch);
}

static odp_status decode(const char *text, size_t size, size_t largest_piece, odp_buf *cells)
{
    odp_decoder *decoder;
    odp_status rc = odp_decoder_open(&schema, &decoder, &err);
    for (bool is_complete = false; rc == ODP_OK && !is_complete;) {
        size_t piece = 1 + below(largest_piece);
        is_complete = size == 0;
        if (piece > size) piece = size;
        odp_buf_add(odp_decoder_input(decoder), text, piece);
        text += piece;
        size -= piece;
        odp_batch *batch;
        while ((rc = odp_decoder_next(decoder, is_complete, &batch, &err)) == ODP_OK && batch) list_batch(batch, cells);
    }
    if (rc == ODP_OK && odp_decoder_next_link(decoder)) odp_buf_puts(cells, odp_decoder_next_link(decoder));
    odp_decoder_close(decoder);
    return rc;
}

static void list_json_cell(const json_t *value, odp_buf *cells)
{
    if (json_is_string(value))
        list_cell(ODP_TEXT, json_string_value(value), json_string_length(value), cells);
    else if (json_is_number(value))
        odp_buf_printf(cells, "%.17g|", json_number_value(value));
    else if (json_is_boolean(value))
        odp_buf_puts(cells, json_is_true(value) ? "true|" : "false|");
    else
        list_cell(!value ? ODP_ABSENT : json_is_null(value) ? ODP_NULL : ODP_BAD, "", 0, cells);
}

static bool list_json_page(const json_t *document, odp_buf *cells)
{
    const json_t *data = json_object_get(document, "d");
    const json_t *rows = json_is_array(data) ? data : json_object_get(data, "results");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *complex_value = json_object_get(row, "C");
        if (!json_is_object(row)) return false;
        for (int column = 0; column < COLUMNS; column++) {
            const char *path = fields[column].path;
            if (column < FLAT_COLUMNS)
                list_json_cell(json_object_get(row, path), cells);
            else if (json_is_object(complex_value))
                list_json_cell(json_object_get(complex_value, path + 2), cells);
            else
                list_cell(!complex_value ? ODP_ABSENT : json_is_null(complex_value) ? ODP_NULL : ODP_BAD, "", 0, cells);
        }
    }
    const json_t *next = json_object_get(data, "__next");
    if (json_is_string(next)) odp_buf_puts(cells, json_string_value(next));
    return json_is_array(rows);
}

static const char *some_space(void)
{
    return ONE_OF("", "", "", " ", "\n\t", "\r ");
}

static const char *some_value(void)
{
    return ONE_OF("\"\"", "\"a\"", "\"ab\"", "1", "12", "12.5", "-0.5E+2", "0", "null", "true", "false", "[]",
                  "\"a text that is longer than thirty-two bytes\"", "\"a text that is longer than thirty-two bytes!\"",
                  "\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"x\\u0000\\u00e4\\u20AC\\ud83d\\uDE00y\"", "\"}],\\\\\"",
                  "\"\xC3\xA4\xE2\x82\xAC\xF0\x9F\x98\x80\x7F\"", "{ \"k\" : [1, {\"A\":\"]\"}] }");
}

typedef struct member {
    const char *name;
    const char *space;
    const char *value;
    bool is_left_out;
} member;

/* As in SAP's pages, a row mostly repeats the one above it. */
static void change_row(member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        member *changed = &members[i];
        bool is_complex = strcmp(changed->name, "C") == 0;
        if (!changed->value || below(5) == 0)
            changed->value = !is_complex ? some_value()
                                         : ONE_OF("null", "7", "{}", "{\"X\":1,\"Y\":\"y\"}", "{\"X\":12,\"Y\":\"y\"}",
                                                  "{\"Y\":null,\"A\":2}");
        if (!changed->space || below(60) == 0) changed->space = some_space();
        if (below(changed->is_left_out ? 3 : 100) == 0) changed->is_left_out = !changed->is_left_out;
    }
    if (below(10)) return;
    member *other = &members[below(count)];
    member first = members[0];
    members[0] = *other;
    *other = first;
}

static void write_page(size_t row_count, odp_buf *page)
{
    member members[] = {{.name = "__metadata"}, {.name = "A"}, {.name = ONE_OF("AB", "\\u0041B")},
                        {.name = "\xC3\x84"},   {.name = "C"}, {.name = "N"}};
    bool is_bare = below(4) == 0;
    odp_buf_printf(page, "%s{%s\"d\":%s[", some_space(), some_space(),
                   is_bare ? "" : ONE_OF("{\"results\" : ", "{\"__count\":12,\"results\":"));
    for (size_t row = 0; row < row_count; row++) {
        change_row(members, ODP_COUNT(members));
        odp_buf_printf(page, "%s%s{", row ? "," : "", some_space());
        const char *comma = "";
        for (const member *at = members; at < members + ODP_COUNT(members); at++) {
            if (at->is_left_out) continue;
            odp_buf_printf(page, "%s\"%s\"%s:%s%s%s", comma, at->name, at->space, at->space, at->value, at->space);
            comma = ",";
        }
        odp_buf_printf(page, "}%s", some_space());
    }
    odp_buf_printf(page, "]%s}%s", is_bare ? "" : ONE_OF("}", ",\"__next\":\"S\\/?a\"}", "},\"x\":1"), some_space());
}

static bool has_half_pair(const odp_buf *page)
{
    odp_buf mended = {0};
    odp_buf_add(&mended, page->data, page->size);
    odp_buf_text(&mended);
    odp_json_replace_half_pairs(mended.data, mended.size);
    bool differs = odp_bytes_compare(mended.data, mended.size, page->data, page->size) != 0;
    odp_buf_free(&mended);
    return differs;
}

/* Returns whether the page is a valid one. */
static bool compare_with_jansson(odp_buf *page)
{
    json_error_t problem;
    json_t *document =
        json_loadb(page->data, page->size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &problem);
    enum json_error_code code = document ? json_error_unknown : json_error_code(&problem);
    /* Valid JSON that jansson has no answer for. */
    if (code == json_error_duplicate_key || code == json_error_numeric_overflow ||
        code == json_error_null_byte_in_key || (!document && has_half_pair(page)))
        return false;
    odp_buf expected = {0};
    odp_buf cells = {0};
    /* jansson loses a NUL that follows a number or a word. */
    bool is_valid = list_json_page(document, &expected) && !memchr(page->data, 0, page->size);
    odp_status rc = decode(page->data, page->size, (size_t)1 << below(12), &cells);
    if (is_valid != (rc == ODP_OK) ||
        (is_valid && odp_bytes_compare(cells.data, cells.size, expected.data, expected.size) != 0))
        fail_msg("%s\n%s", rc == ODP_OK ? "accepted" : err.message, odp_buf_text(page));
    json_decref(document);
    odp_buf_free(&expected);
    odp_buf_free(&cells);
    return is_valid;
}

static void valid_pages_read_as_jansson_reads_them(void **state)
{
    (void)state;
    for (int round = 0; round < 1500; round++) {
        odp_buf page = {0};
        seed = (uint64_t)round + 2;
        write_page(round % 500 == 0 ? 2 * ODP_BATCH_ROWS + (size_t)round : below(20), &page);
        assert_true(compare_with_jansson(&page));
        odp_buf_free(&page);
    }
}

static void damaged_pages_are_judged_as_jansson_judges_them(void **state)
{
    (void)state;
    static const char bytes[] = "\"\\,:{}[] 0-.eun\x00\x1F\x80\xA0\xC0\xE0\xED\xF4\xFF";
    enum { ROUNDS = 15000 };
    int valid = 0;
    for (int round = 0; round < ROUNDS; round++) {
        odp_buf page = {0};
        seed = (uint64_t)round + 2;
        write_page(below(5), &page);
        size_t at = below(page.size);
        if (below(3))
            page.data[at] = bytes[below(sizeof bytes - 1)];
        else
            memmove(page.data + at, page.data + at + 1, --page.size - at);
        valid += compare_with_jansson(&page);
        odp_buf_free(&page);
    }
    assert_in_range(valid, ROUNDS / 20, ROUNDS / 2);
}

static void a_page_cut_anywhere_is_worth_another_try(void **state)
{
    (void)state;
    odp_buf page = {0};
    odp_buf cells = {0};
    seed = 2;
    write_page(12, &page);
    size_t whole = (size_t)(strrchr(odp_buf_text(&page), '}') - page.data);
    for (size_t size = 0; size <= whole; size++) {
        assert_int_equal(decode(page.data, size, 64, &cells), ODP_LATER);
        assert_int_equal(err.cause, ODP_CAUSE_TRANSIENT);
    }
    assert_int_equal(cells.size, 0);
    odp_buf_free(&page);
}

static void expect_refusal(const char *page, size_t largest_piece, const char *words)
{
    odp_buf cells = {0};
    assert_int_not_equal(decode(page, strlen(page), largest_piece, &cells), ODP_OK);
    if (!strstr(err.message, words)) fail_msg("%s", err.message);
    assert_int_equal(cells.size, 0);
}

static void json_that_is_no_page_of_rows_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"d\":{}}", "no array of results"},
        {"{\"d\":{\"results\":null}}", "not one array"},
        {"{\"d\":[],\"d\":[]}", "not one object"},
        {"{\"d\":[{\"A\":1}]}{}", "follows the document"},
        {"{\"d\":[{\"A\":1,\"A\":2}]}", "twice"},
        {"{\"d\":{\"results\":[],\"__next\":\"S?$skiptoken=\\ud83d\"}}", "a link is malformed"},
        {"{\"d\":[{\"A\":1,\"__deleted\":true}]}", "__deleted"},
        {"{\"d\":{\"results\":[],\"__deleted\":[]}}", "__deleted"},
        {"{\"d\":{\"results\":[],\"__next\":5}}", "link is malformed"},
        {"{\"d\":[{\"A\":1}],\"error\":{\"code\":\"X/1\",\"message\":{\"value\":\"Dump\"}}}", "X/1): Dump"},
        {"{\"d\":[{\"A\":1},{\"error\":{\"code\":\"X/2\"}}]}", "X/2"},
    };
    for (int i = 0; i < ODP_COUNT(cases); i++) expect_refusal(cases[i][0], 3, cases[i][1]);
}

static void add_repeated(odp_buf *page, char byte, size_t count)
{
    memset(odp_buf_room(page, count), byte, count);
    page->size += count;
}

/* In pieces this small, starting the row again for each would not end within a day. */
static void values_and_nesting_are_limited(void **state)
{
    (void)state;
    for (size_t excess = 0; excess < 2; excess++) {
        odp_buf page = {0};
        odp_buf cells = {0};
        odp_buf_puts(&page, "{\"d\":[{\"A\":\"");
        add_repeated(&page, '#', ODP_MAX_VALUE_BYTES + excess);
        odp_buf_puts(&page, "\",\"N\":1},{\"N\":2}]}");
        assert_int_equal(decode(page.data, page.size, 64, &cells), excess ? ODP_ERROR : ODP_OK);
        assert_true(excess ? strstr(err.message, "16 MiB") != NULL : cells.size > ODP_MAX_VALUE_BYTES);
        page.size = 0;
        odp_buf_puts(&page, "{\"d\":[{\"other\":");
        add_repeated(&page, '[', ODP_MAX_JSON_DEPTH + excess);
        add_repeated(&page, ']', ODP_MAX_JSON_DEPTH + excess);
        odp_buf_puts(&page, "}]}");
        assert_int_equal(decode(page.data, page.size, 64, &cells), excess ? ODP_ERROR : ODP_OK);
        odp_buf_free(&page);
        odp_buf_free(&cells);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_pages_read_as_jansson_reads_them),
        cmocka_unit_test(damaged_pages_are_judged_as_jansson_judges_them),
        cmocka_unit_test(a_page_cut_anywhere_is_worth_another_try),
        cmocka_unit_test(json_that_is_no_page_of_rows_is_refused),
        cmocka_unit_test(values_and_nesting_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

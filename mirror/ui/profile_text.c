#include "core/os/terminal.h"
#include "export/spell.h"
#include "export/unicode.h"
#include "ui/listing.h"
#include "ui/print.h"
#include "ui/profile.h"

enum { BAR_COLUMNS = 10, NARROWEST_VALUE = 12, USUAL_COLUMNS = 100, JOINS_IN_OVERVIEW = 3 };
enum { BESIDE_VALUE = 48, BESIDE_RANGE = 66 }; /* what the rest of such a line takes */

typedef struct page {
    int64_t rows;
    bool in_detail;
    int terminal_columns; /* 0 if it is none */
    odp_buf out, value;
} page;

static void add_text(page *self, const char *before, const char *text)
{
    odp_buf_puts(&self->out, before);
    odp_add_printable(text, strlen(text), false, &self->out);
}

/* On a terminal a long text is cut; a number never is. */
static void add_value(page *self, const odp_field *field, const odp_value *value, int widest)
{
    int width;
    self->value.size = 0;
    bool is_number = export_spell_printable(field, value, &self->value);
    size_t size = self->value.size;
    if (self->terminal_columns && !is_number)
        size = export_fit_columns(odp_buf_text(&self->value), size, widest < NARROWEST_VALUE ? NARROWEST_VALUE : widest,
                                  &width);
    odp_buf_add(&self->out, self->value.data, size);
    if (size < self->value.size) odp_buf_puts(&self->out, "…");
}

/* Only all is 100%, and only nothing is 0%. */
static cli_phrase percentage(int64_t part, int64_t whole)
{
    cli_phrase text;
    double share = whole ? 100.0 * (double)part / (double)whole : 0;
    const char *fixed = !part ? "0%" : part == whole ? "100%" : share < 0.1 ? "<0.1%" : share > 99.9 ? ">99.9%" : NULL;
    if (fixed)
        snprintf(text.text, sizeof text.text, "%s", fixed);
    else
        snprintf(text.text, sizeof text.text, "%.1f%%", share);
    return text;
}

/* The share of all rows, and on a terminal a bar for it. */
static void add_share(page *self, int64_t rows)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    odp_buf_printf(&self->out, "  %6s  ", percentage(rows, self->rows).text);
    if (!self->terminal_columns) return;
    int left = 1 + (int)((8.0 * BAR_COLUMNS - 1) * (double)rows / (double)self->rows);
    for (int column = 0; column < BAR_COLUMNS; column++, left -= 8)
        odp_buf_puts(&self->out, eighths[left < 0 ? 0 : left > 8 ? 8 : left]);
    odp_buf_puts(&self->out, "  ");
}

static void add_summary(page *self, const odp_field_profile *profile)
{
    int widest = (self->terminal_columns - BESIDE_RANGE) / 2;
    add_share(self, profile->filled);
    odp_buf_printf(&self->out, "filled; %s%lld distinct%s; ", profile->is_distinct_estimated ? "about " : "",
                   (long long)profile->distinct, profile->blanks ? " with blank" : "");
    add_value(self, profile->field, &profile->lowest, widest);
    if (!odp_value_equal(&profile->lowest, &profile->highest)) {
        odp_buf_puts(&self->out, " to ");
        add_value(self, profile->field, &profile->highest, widest);
    }
    odp_buf_byte(&self->out, '\n');
}

static void add_commonest(page *self, const odp_field_profile *profile)
{
    for (const odp_common_value *at = profile->commonest; at < profile->commonest + profile->commonest_count; at++) {
        /* Among values that all occur once, none is the commonest. */
        if (at->rows == 1 && !self->in_detail && profile->distinct > profile->commonest_count + 1) break;
        add_share(self, at->rows);
        add_value(self, profile->field, &at->value, self->terminal_columns - BESIDE_VALUE);
        odp_buf_printf(&self->out, "  (%s%s)\n", at->may_have_more ? "at least " : "",
                       cli_counted(at->rows, "row").text);
    }
}

static void add_joins(page *self, const odp_field_profile *profile)
{
    int count = 0;
    for (const odp_join *join = profile->joins; join; join = join->next) {
        if (++count > JOINS_IN_OVERVIEW && !self->in_detail) continue;
        add_text(self, join->is_named_alike ? "  joins " : "  may join ", join->table);
        add_text(self, ".", join->field);
        odp_buf_printf(&self->out, ", which has %s of %s\n", percentage(join->found, profile->sample_count).text,
                       profile->is_sampled ? "a sample of these values" : "these values");
    }
    if (count > JOINS_IN_OVERVIEW && !self->in_detail)
        odp_buf_printf(&self->out, "  and %s\n", cli_counted(count - JOINS_IN_OVERVIEW, "more field").text);
}

static void add_varied(page *self, const odp_field_profile *profile)
{
    add_text(self, "\n", profile->field->name);
    if (*profile->field->label) add_text(self, "  ", profile->field->label);
    odp_buf_puts(&self->out, profile->field->key ? "  (key)\n" : "\n");
    add_summary(self, profile);
    add_commonest(self, profile);
    add_joins(self, profile);
}

static odp_status flush(page *self, odp_error *err)
{
    size_t size = self->out.size;
    self->out.size = 0;
    return self->out.failed || self->value.failed ? odp_fail_memory(err) : cli_write(self->out.data, size, err);
}

static void list_constant(page *self, const odp_field_profile *profile, cli_listing *listing)
{
    cli_listing_add(listing, "%s", profile->field->name);
    cli_listing_add(listing, "%s", profile->field->label);
    self->value.size = 0;
    export_spell_printable(profile->field, &profile->lowest, &self->value);
    cli_listing_add(listing, "%s", odp_buf_text(&self->value));
    self->value.size = 0;
    for (const odp_join *join = profile->joins; join; join = join->next)
        odp_buf_printf(&self->value, "%s%s.%s", self->value.size ? ", " : "", join->table, join->field);
    cli_listing_add(listing, "%s", odp_buf_text(&self->value));
}

static odp_status print_constants(page *self, const odp_table_profile *profile, odp_error *err)
{
    static const cli_heading headings[] = {{"field", false}, {"label", false}, {"value", false}, {"joins", false}};
    cli_listing listing = {.headings = headings, .column_count = ODP_COUNT(headings)};
    for (int i = 0; i < profile->count; i++)
        if (odp_field_is_constant(&profile->fields[i])) list_constant(self, &profile->fields[i], &listing);
    odp_buf_puts(&self->out, "\nThe same in every row:\n");
    odp_status rc = flush(self, err);
    if (rc == ODP_OK) rc = cli_listing_print(&listing, err);
    cli_listing_free(&listing);
    return rc;
}

static void add_empty_fields(page *self, const odp_table_profile *profile)
{
    size_t columns = self->terminal_columns ? (size_t)self->terminal_columns : USUAL_COLUMNS;
    size_t used = columns;
    odp_buf_puts(&self->out, "\nEmpty, which is NULL, blank or zero in every row:");
    for (const odp_field_profile *at = profile->fields; at < profile->fields + profile->count; at++) {
        if (at->filled) continue;
        size_t width = 2 + strlen(at->field->name);
        bool starts_line = self->in_detail || used + width > columns;
        add_text(self, starts_line ? "\n  " : "  ", at->field->name);
        if (self->in_detail && *at->field->label) add_text(self, "  ", at->field->label);
        used = starts_line ? width : used + width;
    }
    odp_buf_byte(&self->out, '\n');
}

static void add_estimates(page *self, const odp_table_profile *profile)
{
    int count = 0;
    for (const odp_field_profile *at = profile->fields; at < profile->fields + profile->count; at++)
        if (at->may_lack_common_values)
            add_text(self, count++ ? ", " : "\nToo many values to count each one: ", at->field->name);
    if (count)
        odp_buf_puts(&self->out,
                     ".\nA distinct count with \"about\" is an estimate, usually within 2%, and a common value\n"
                     "may be missing. Fewer fields at a time leave more memory for each.\n");
}

odp_status cli_profile_print(const odp_table *table, const odp_table_profile *profile, bool in_detail, odp_error *err)
{
    page self = {.rows = table->rows, .in_detail = in_detail, .terminal_columns = odp_terminal_columns(stdout)};
    int constant = 0;
    int empty = 0;
    for (int i = 0; i < profile->count; i++) {
        constant += odp_field_is_constant(&profile->fields[i]);
        empty += !profile->fields[i].filled;
    }
    add_text(&self, "", table->name);
    odp_buf_printf(&self.out, ": %s, %s", cli_counted(table->rows, "row").text,
                   cli_counted(table->schema.count, "field").text);
    if (!in_detail)
        odp_buf_printf(&self.out, ": %d varied, %d constant, %d empty", profile->count - constant - empty, constant,
                       empty);
    odp_buf_byte(&self.out, '\n');
    for (const odp_field_profile *at = profile->fields; at < profile->fields + profile->count; at++)
        if (at->filled && !odp_field_is_constant(at)) add_varied(&self, at);
    odp_status rc = constant ? print_constants(&self, profile, err) : ODP_OK;
    if (empty) add_empty_fields(&self, profile);
    add_estimates(&self, profile);
    if (rc == ODP_OK) rc = flush(&self, err);
    odp_buf_free(&self.out);
    odp_buf_free(&self.value);
    return rc;
}

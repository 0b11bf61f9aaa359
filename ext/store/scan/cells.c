#include "store/scan/cells.h"

#include <math.h>

#include "store/codec/packing.h"
#include "store/scan/compare.h"

enum { FEW_VALUES = 4, BYTE_CODES = 256, NO_CODE = -1 };

/* A column on its way to being packed. */
typedef struct draft {
    odp_cells cells;
    const odp_value *values;
    int odd_code;
    size_t text_bytes;
    int64_t numbers[ODP_BATCH_ROWS + 1];
} draft;

static bool is_odd(const odp_value *value)
{
    return value->kind == ODP_NULL || (value->kind == ODP_TEXT && !value->size);
}

/* Whether all values but the odd one are of one kind. */
static bool survey(draft *self)
{
    bool is_uniform = true;
    for (int code = 0; code < self->cells.count; code++) {
        const odp_value *value = &self->values[code];
        self->text_bytes += value->size;
        if (self->odd_code == NO_CODE && is_odd(value)) {
            self->odd_code = code;
            self->cells.odd_kind = value->kind;
            continue;
        }
        if (!self->cells.kind) self->cells.kind = value->kind;
        is_uniform &= value->kind == self->cells.kind && value->kind != ODP_NULL;
    }
    return is_uniform;
}

static bool try_scaled(draft *self, double divisor)
{
    for (int code = 0; code < self->cells.count; code++) {
        if (code == self->odd_code) continue;
        double real = self->values[code].real;
        if (!(fabs(real) < 1e12)) return false;
        self->numbers[code] = (int64_t)(real * divisor + copysign(0.5, real));
        if (odp_real((double)self->numbers[code] / divisor).integer != self->values[code].integer) return false;
    }
    self->cells.divisor = divisor;
    return true;
}

/* The last eight bytes, with the last of all lowest. */
static uint64_t tail_of(const odp_value *text)
{
    uint64_t word = 0;
    if (text->size >= sizeof word) {
        memcpy(&word, text->bytes + text->size - sizeof word, sizeof word);
        return __builtin_bswap64(word);
    }
    for (uint32_t i = 0; i < text->size; i++) word = word << 8 | (uint8_t)text->bytes[i];
    return word;
}

static bool try_pattern(draft *self)
{
    const uint64_t low_bits = 0x0F0F0F0F0F0F0F0FU;
    const odp_value *sample = &self->values[self->odd_code == 0];
    size_t head_size = sample->size > sizeof(uint64_t) ? sample->size - sizeof(uint64_t) : 0;
    uint64_t shared = tail_of(sample) & ~low_bits;
    if (sample->size > ODP_PATTERN_BYTES) return false;
    for (int code = 0; code < self->cells.count; code++) {
        const odp_value *text = &self->values[code];
        if (code == self->odd_code) continue;
        uint64_t nibbles = tail_of(text) ^ shared;
        if (text->size != sample->size || nibbles & ~low_bits ||
            odp_bytes_order(text->bytes, head_size, sample->bytes, head_size))
            return false;
        nibbles = (nibbles | nibbles >> 4) & 0x00FF00FF00FF00FFU;
        nibbles = (nibbles | nibbles >> 8) & 0x0000FFFF0000FFFFU;
        self->numbers[code] = (uint32_t)(nibbles | nibbles >> 16);
    }
    char *end = self->cells.pattern.bytes + ODP_PATTERN_BYTES;
    shared = __builtin_bswap64(shared);
    memcpy(end - sample->size, sample->bytes, head_size);
    memcpy(end - sizeof shared, &shared, sizeof shared);
    self->cells.text_size = (uint8_t)sample->size;
    return true;
}

static odp_cells_form choose_form(draft *self)
{
    if (!survey(self) || self->cells.count <= FEW_VALUES) return ODP_CELLS_VALUES;
    if (self->cells.kind == ODP_TEXT && try_pattern(self)) return ODP_CELLS_PATTERN;
    if (self->cells.kind >= ODP_TEXT) return ODP_CELLS_TEXTS;
    if (self->cells.kind == ODP_REAL && (try_scaled(self, 1e2) || try_scaled(self, 1e6))) return ODP_CELLS_SCALED;
    for (int code = 0; code < self->cells.count; code++) self->numbers[code] = self->values[code].integer;
    return ODP_CELLS_WORDS;
}

static uint8_t bytes_for(uint64_t highest)
{
    return (uint8_t)((odp_bit_width(highest | 1) + 7) / 8);
}

/* Counts the numbers from the lowest, and gives the odd value the one past the highest. False if there is none. */
static bool narrow(draft *self)
{
    int64_t *numbers = self->numbers;
    int64_t lowest = numbers[self->odd_code == 0];
    int64_t highest = lowest;
    if (self->odd_code != NO_CODE) numbers[self->odd_code] = lowest;
    for (int code = 0; code < self->cells.count; code++) {
        lowest = numbers[code] < lowest ? numbers[code] : lowest;
        highest = numbers[code] > highest ? numbers[code] : highest;
    }
    self->cells.base = (uint64_t)lowest;
    self->cells.odd = (uint64_t)highest - (uint64_t)lowest + 1;
    self->cells.number_bytes = bytes_for(self->cells.odd);
    if (self->odd_code != NO_CODE) numbers[self->odd_code] = (int64_t)((uint64_t)highest + 1);
    return self->cells.odd != 0;
}

static void put_number(const odp_cells *cells, uint8_t *data, int code, uint64_t number)
{
    memcpy(data + (size_t)code * cells->number_bytes, &number, sizeof number);
}

static void put_values(const draft *self, uint8_t *data)
{
    odp_value *values = memcpy(data, self->values, (size_t)self->cells.count * sizeof *values);
    char *text = (char *)(values + self->cells.count);
    for (odp_value *value = values; value < values + self->cells.count; text += value++->size)
        if (value->size) value->bytes = memcpy(text, value->bytes, value->size);
}

static void put_texts(const draft *self, uint8_t *data, size_t start)
{
    for (int code = 0; code < self->cells.count; start += self->values[code++].size) {
        put_number(&self->cells, data, code, start);
        if (self->values[code].size) memcpy(data + start, self->values[code].bytes, self->values[code].size);
    }
    put_number(&self->cells, data, self->cells.count, start);
}

static void put_codes(odp_cells *cells, const uint16_t *codes, int row_count, uint8_t *room)
{
    cells->codes = room;
    if (cells->code_bytes == sizeof *codes)
        memcpy(room, codes, (size_t)row_count * sizeof *codes);
    else
        for (int row = 0; row < row_count; row++) room[row] = (uint8_t)codes[row];
}

static bool are_in_order(const uint16_t *codes, int count)
{
    int differences = 0;
    for (int row = 0; row < count; row++) differences |= codes[row] ^ row;
    return !differences;
}

static const odp_cells *find_shared(const odp_column *column)
{
    static const struct {
        odp_value value;
        odp_cells cells;
    } shared[] = {
#define CONSTANT(place, ...)                                                                                           \
    {                                                                                                                  \
        {__VA_ARGS__},                                                                                                 \
        {                                                                                                              \
            (const uint8_t *)odp_zero_codes, (const uint8_t *)&shared[place].value, .code_bytes = 1, .was_read = true, \
                                                                                    .count = 1                         \
        }                                                                                                              \
    }
        CONSTANT(0, .kind = ODP_NULL),
        CONSTANT(1, .kind = ODP_INT),
        CONSTANT(2, .kind = ODP_REAL),
        CONSTANT(3, .kind = ODP_TEXT, .bytes = ""),
    };
    for (int i = 0; column->value_count == 1 && i < ODP_COUNT(shared); i++)
        if (odp_value_equal(column->values, &shared[i].value)) return &shared[i].cells;
    return NULL;
}

odp_cells *odp_cells_pack(const odp_column *column, int row_count)
{
    draft self;
    int count = column->value_count;
    if (find_shared(column)) return (odp_cells *)find_shared(column);
    self.cells = (odp_cells){.count = count, .code_bytes = count > BYTE_CODES ? 2 : 1};
    self.values = column->values;
    self.odd_code = NO_CODE;
    self.text_bytes = 0;
    odp_cells_form form = choose_form(&self);
    if (form != ODP_CELLS_VALUES && form != ODP_CELLS_TEXTS && !narrow(&self)) form = ODP_CELLS_VALUES;
    self.cells.form = form;
    /* Among many values, a number for each row takes less room than a code and a list, and one step less to read. */
    bool is_by_row = form != ODP_CELLS_VALUES && form != ODP_CELLS_TEXTS && count > BYTE_CODES;
    if (is_by_row) self.cells.count = row_count;
    if (form == ODP_CELLS_TEXTS) {
        self.cells.odd = (uint64_t)self.odd_code;
        self.cells.number_bytes = bytes_for(self.text_bytes + ((size_t)count + 2) * sizeof(uint64_t));
    }
    size_t list_bytes = form == ODP_CELLS_VALUES
                            ? (size_t)count * sizeof(odp_value)
                            : (size_t)self.cells.count * self.cells.number_bytes + sizeof(uint64_t);
    size_t data_bytes = list_bytes + (form == ODP_CELLS_PATTERN ? 0 : self.text_bytes);
    data_bytes += data_bytes % 2;
    bool has_codes = count > 1 && !is_by_row && !(count == row_count && are_in_order(column->codes, count));
    odp_cells *cells =
        sqlite3_malloc64(sizeof *cells + data_bytes + (has_codes ? (size_t)row_count * self.cells.code_bytes : 0));
    if (!cells) return NULL;
    uint8_t *data = (uint8_t *)(cells + 1);
    *cells = self.cells;
    cells->data = data;
    if (count == 1) cells->codes = (const uint8_t *)odp_zero_codes;
    if (has_codes) put_codes(cells, column->codes, row_count, data + data_bytes);
    if (form == ODP_CELLS_VALUES)
        put_values(&self, data);
    else if (form == ODP_CELLS_TEXTS)
        put_texts(&self, data, list_bytes);
    else
        for (int i = 0; i < cells->count; i++)
            put_number(cells, data, i, (uint64_t)self.numbers[is_by_row ? column->codes[i] : i] - cells->base);
    return cells;
}

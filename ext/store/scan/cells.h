/* cells.h - one column of one block, from which any row can be read at once. Decoded, a value takes 16 bytes and its
 * text; packed for the cache, most take two to four. */
#pragma once

#include "core/batch.h"

typedef enum odp_cells_form {
    ODP_CELLS_VALUES,  /* `data` has whole values */
    ODP_CELLS_WORDS,   /* in the others it has numbers. Here they are the bits of values of one kind. */
    ODP_CELLS_SCALED,  /* amounts, in units of 1 / divisor */
    ODP_CELLS_PATTERN, /* texts that differ only in the low four bits of their last eight bytes, as dates do */
    ODP_CELLS_TEXTS,   /* where each text starts, counted from `data`. Another follows the last. */
} odp_cells_form;

enum { ODP_PATTERN_BYTES = 24 };

/* Where a value that is not stored whole is spelled. */
typedef struct odp_spelling {
    char bytes[ODP_PATTERN_BYTES];
} odp_spelling;

typedef struct odp_cells {
    const uint8_t *codes; /* by row; NULL if each row has its own value */
    const uint8_t *data;  /* by code */
    uint8_t form;
    uint8_t kind;
    uint8_t code_bytes, number_bytes;
    uint8_t text_size; /* of a pattern */
    uint8_t odd_kind;  /* the one value outside the form: NULL or empty text */
    bool was_read;     /* lately; for the cache */
    int pins;          /* the cache keeps them while there are any */
    int count;         /* of codes */
    uint64_t odd;      /* the number that stands for the odd value; among texts, its code */
    uint64_t base;
    union {
        double divisor;
        odp_spelling pattern; /* ends with the array */
    };
} odp_cells;

/* Borrows the column. */
static inline odp_cells odp_cells_of(const odp_column *column)
{
    return (odp_cells){.codes = (const uint8_t *)column->codes,
                       .data = (const uint8_t *)column->values,
                       .code_bytes = sizeof *column->codes,
                       .count = column->value_count};
}

/* A copy in one allocation, for odp_free unless it is shared. NULL if out of memory. */
odp_cells *odp_cells_pack(const odp_column *column, int row_count);

/* Most columns of an SAP table hold nothing. Their cells are constants, marked as read so that nothing writes to them.
 */
static inline bool odp_cells_are_shared(const odp_cells *cells)
{
    return cells->data != (const uint8_t *)(cells + 1);
}

/* Those of an open block last only while that is pinned too. */
static inline void odp_cells_pin(const odp_cells *cells, int change)
{
    if (!odp_cells_are_shared(cells)) ((odp_cells *)cells)->pins += change;
}

static inline int odp_cells_code(const odp_cells *cells, int row)
{
    if (!cells->codes) return row;
    return cells->code_bytes == 1 ? cells->codes[row] : ((const uint16_t *)cells->codes)[row];
}

static inline uint64_t odp_cells_number(const odp_cells *cells, int code)
{
    uint64_t word;
    memcpy(&word, cells->data + (size_t)code * cells->number_bytes, sizeof word);
    return word & UINT64_MAX >> (64 - 8 * cells->number_bytes);
}

static inline odp_value odp_cells_spell(const odp_cells *cells, uint64_t nibbles, odp_spelling *spelling)
{
    uint64_t word;
    nibbles = (nibbles | nibbles << 16) & 0x0000FFFF0000FFFFU;
    nibbles = (nibbles | nibbles << 8) & 0x00FF00FF00FF00FFU;
    nibbles = (nibbles | nibbles << 4) & 0x0F0F0F0F0F0F0F0FU;
    *spelling = cells->pattern;
    memcpy(&word, cells->pattern.bytes + ODP_PATTERN_BYTES - sizeof word, sizeof word);
    word |= __builtin_bswap64(nibbles);
    memcpy(spelling->bytes + ODP_PATTERN_BYTES - sizeof word, &word, sizeof word);
    return odp_bytes(ODP_TEXT, spelling->bytes + ODP_PATTERN_BYTES - cells->text_size, cells->text_size);
}

/* Whether a higher number stands for a higher value, but for the odd one. */
static inline bool odp_cells_are_ordered(const odp_cells *cells)
{
    return cells->form == ODP_CELLS_SCALED || cells->form == ODP_CELLS_PATTERN ||
           (cells->form == ODP_CELLS_WORDS && cells->kind == ODP_INT);
}

static inline odp_value odp_cells_odd_value(const odp_cells *cells)
{
    return cells->odd_kind ? odp_bytes(ODP_TEXT, "", 0) : (odp_value){0};
}

__attribute__((always_inline)) static inline odp_value odp_cells_meaning(const odp_cells *cells, uint64_t number,
                                                                         odp_spelling *spelling)
{
    if (number == cells->odd) return odp_cells_odd_value(cells);
    number += cells->base;
    if (cells->form == ODP_CELLS_WORDS) return (odp_value){.kind = cells->kind, .integer = (int64_t)number};
    if (cells->form == ODP_CELLS_PATTERN) return odp_cells_spell(cells, number, spelling);
    return (odp_value){.kind = ODP_REAL, .real = (double)(int64_t)number / cells->divisor};
}

/* Its bytes last as long as the cells and the spelling. */
__attribute__((always_inline)) static inline odp_value odp_cells_value(const odp_cells *cells, int code,
                                                                       odp_spelling *spelling)
{
    if (cells->form == ODP_CELLS_VALUES) return ((const odp_value *)cells->data)[code];
    uint64_t number = odp_cells_number(cells, code);
    if (cells->form != ODP_CELLS_TEXTS) return odp_cells_meaning(cells, number, spelling);
    if ((uint64_t)code == cells->odd) return odp_cells_odd_value(cells);
    return odp_bytes(cells->kind, cells->data + number, odp_cells_number(cells, code + 1) - number);
}

__attribute__((always_inline)) static inline odp_value odp_cells_at(const odp_cells *cells, int row,
                                                                    odp_spelling *spelling)
{
    return odp_cells_value(cells, odp_cells_code(cells, row), spelling);
}

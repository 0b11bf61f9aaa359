#include "store/scan/carried.h"

#include "store/codec/packing.h"

/* A cell starts with its kind, unless one of these stands for the kind and the size. */
enum { SHORT_INT = 16, SHORT_TEXT = SHORT_INT + 9, LONGEST_SHORT_TEXT = 255 - SHORT_TEXT };
enum { MOST_HEAD_BYTES = 1 + 2 * sizeof(uint32_t), MOST_BYTES_BESIDE_TEXT = 1 + sizeof(int64_t) };

bool odp_carried_start(odp_carried *carried, int field_count)
{
    *carried = (odp_carried){.cells = odp_alloc((size_t)field_count * (sizeof(odp_cells *) + 2 * sizeof(int)))};
    if (!carried->cells) return false;
    carried->columns = (int *)(carried->cells + field_count);
    carried->places = carried->columns + field_count;
    return true;
}

void odp_carried_add(odp_carried *carried, int column)
{
    if (carried->places[column]) return;
    carried->columns[carried->count++] = column;
    carried->places[column] = carried->count;
}

void odp_carried_free(odp_carried *carried)
{
    odp_free(carried->cells);
    *carried = (odp_carried){0};
}

static inline char *put_cell(char *at, const odp_value *value)
{
    if (value->kind == ODP_INT || value->kind == ODP_REAL) {
        int size = value->kind == ODP_INT ? (odp_bit_width((uint64_t)value->integer) + 7) / 8 : 8;
        *at++ = (char)(value->kind == ODP_INT ? SHORT_INT + size : ODP_REAL);
        memcpy(at, &value->integer, sizeof value->integer);
        return at + size;
    }
    bool is_short = value->kind == ODP_TEXT && value->size <= LONGEST_SHORT_TEXT;
    *at++ = (char)(is_short ? SHORT_TEXT + value->size : value->kind);
    if (!is_short && value->kind != ODP_NULL)
        at = (char *)memcpy(at, &value->size, sizeof value->size) + sizeof value->size;
    odp_copy_short(at, value->bytes, value->size);
    return at + value->size;
}

static inline const uint8_t *get_cell(const uint8_t *at, odp_value *value)
{
    int tag = *at++;
    *value = (odp_value){.kind = tag >= SHORT_TEXT ? ODP_TEXT : tag >= SHORT_INT ? ODP_INT : (odp_kind)tag};
    if (tag >= SHORT_TEXT) {
        value->size = (uint32_t)(tag - SHORT_TEXT);
    } else if (tag >= SHORT_INT) {
        for (int i = 0; i < tag - SHORT_INT; i++) value->integer |= (int64_t)((uint64_t)*at++ << 8 * i);
        return at;
    } else if (tag == ODP_REAL) {
        memcpy(&value->real, at, sizeof value->real);
        return at + sizeof value->real;
    } else if (tag == ODP_NULL) {
        return at;
    } else {
        memcpy(&value->size, at, sizeof value->size);
        at += sizeof value->size;
    }
    value->bytes = (const char *)at;
    return at + value->size;
}

/* The record's first byte has been left for its size. Returns its end. */
static char *put_size(char *record, char *end)
{
    uint32_t size = (uint32_t)(end - record - 1);
    *record = (char)(size < ODP_LONG_SIZE ? size : ODP_LONG_SIZE);
    if (size < ODP_LONG_SIZE) return end;
    memmove(record + 1 + sizeof size, record + 1, size);
    memcpy(record + 1, &size, sizeof size);
    return end + sizeof size;
}

odp_status odp_carried_write(const odp_carried *carried, odp_cursor *cursor, odp_buf *records, uint32_t *starts,
                             odp_error *err)
{
    const odp_cells **cells = carried->cells;
    size_t fixed_bytes = MOST_HEAD_BYTES + (size_t)carried->count * MOST_BYTES_BESIDE_TEXT;
    for (int i = 0; i < carried->count; i++) ODP_TRY(odp_cursor_cells(cursor, carried->columns[i], &cells[i], err));
    for (int at = 0; at < cursor->found_count; at++) {
        uint32_t link = odp_cursor_link(cursor, at);
        size_t size = 1 + sizeof link;
        char *record = odp_buf_room(records, fixed_bytes);
        if (!record || records->size > UINT32_MAX) return odp_fail_memory(err);
        memcpy(record + 1, &link, sizeof link);
        for (int i = 0; i < carried->count; i++) {
            odp_spelling spelling;
            odp_value value = odp_cells_at(cells[i], (int)(link % ODP_BATCH_ROWS), &spelling);
            if (value.size && !(record = odp_buf_room(records, size + fixed_bytes + value.size)))
                return odp_fail_memory(err);
            size = (size_t)(put_cell(record + size, &value) - record);
        }
        starts[at] = (uint32_t)records->size;
        records->size += (size_t)(put_size(record, record + size) - record);
    }
    return ODP_OK;
}

odp_status odp_carried_read(const odp_carried *carried, odp_spill_reader *reader, uint32_t *link, odp_value *values,
                            odp_error *err)
{
    const uint8_t *at;
    uint32_t size;
    ODP_TRY(odp_spill_read_size(reader, &size, err));
    ODP_TRY(odp_spill_read(reader, size, &at, err));
    memcpy(link, at, sizeof *link);
    at += sizeof *link;
    for (int i = 0; i < carried->count; i++) at = get_cell(at, &values[i]);
    return ODP_OK;
}

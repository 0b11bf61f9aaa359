#include "export/parquet/thrift.h"

enum { LONG_LIST = 15 };

static uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

void thrift_add_varint(uint64_t value, odp_buf *out)
{
    for (; value >= 0x80; value >>= 7) odp_buf_byte(out, (int)(value & 0x7F) | 0x80);
    odp_buf_byte(out, (int)value);
}

void thrift_add_integer(int64_t value, odp_buf *out)
{
    thrift_add_varint(zigzag(value), out);
}

void thrift_replace_small(char *at, int value)
{
    *at = (char)zigzag(value);
}

void thrift_add_binary(const void *bytes, size_t size, odp_buf *out)
{
    thrift_add_varint(size, out);
    odp_buf_add(out, bytes, size);
}

static void add_field(thrift_struct *parent, int field, thrift_type type)
{
    odp_buf_byte(parent->out, (field - parent->last_field) << 4 | (int)type);
    parent->last_field = field;
}

void thrift_bool(thrift_struct *parent, int field, bool value)
{
    add_field(parent, field, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_i32(thrift_struct *parent, int field, int32_t value)
{
    add_field(parent, field, THRIFT_I32);
    thrift_add_integer(value, parent->out);
}

void thrift_i64(thrift_struct *parent, int field, int64_t value)
{
    add_field(parent, field, THRIFT_I64);
    thrift_add_integer(value, parent->out);
}

void thrift_binary(thrift_struct *parent, int field, const void *bytes, size_t size)
{
    add_field(parent, field, THRIFT_BINARY);
    thrift_add_binary(bytes, size, parent->out);
}

thrift_struct thrift_begin(thrift_struct *parent, int field)
{
    add_field(parent, field, THRIFT_STRUCT);
    return (thrift_struct){.out = parent->out};
}

void thrift_end(thrift_struct *self)
{
    odp_buf_byte(self->out, 0);
}

void thrift_empty(thrift_struct *parent, int field)
{
    thrift_struct empty = thrift_begin(parent, field);
    thrift_end(&empty);
}

void thrift_list(thrift_struct *parent, int field, thrift_type item_type, size_t count)
{
    add_field(parent, field, THRIFT_LIST);
    odp_buf_byte(parent->out, (count < LONG_LIST ? (int)count : LONG_LIST) << 4 | (int)item_type);
    if (count >= LONG_LIST) thrift_add_varint(count, parent->out);
}

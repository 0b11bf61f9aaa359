/* thrift.h - Thrift's compact encoding, in which Parquet writes its page headers and its footer. */
#pragma once

#include "core/buf.h"

typedef enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
} thrift_type;

/* A struct that is being written. It starts with only `out` set. Field numbers must rise, by 1 to 15. */
typedef struct thrift_struct {
    odp_buf *out;
    int last_field;
} thrift_struct;

void thrift_bool(thrift_struct *parent, int field, bool value);
void thrift_i32(thrift_struct *parent, int field, int32_t value);
void thrift_i64(thrift_struct *parent, int field, int64_t value);
void thrift_binary(thrift_struct *parent, int field, const void *bytes, size_t size);
thrift_struct thrift_begin(thrift_struct *parent, int field);
void thrift_end(thrift_struct *self);
void thrift_empty(thrift_struct *parent, int field);

/* The items follow: structs, or what the next two append. */
void thrift_list(thrift_struct *parent, int field, thrift_type item_type, size_t count);
void thrift_add_integer(int64_t value, odp_buf *out);
void thrift_add_binary(const void *bytes, size_t size, odp_buf *out);

/* Seven bits to a byte, the lowest first. */
void thrift_add_varint(uint64_t value, odp_buf *out);
/* Overwrites an integer of 0 to 63 with another. */
void thrift_replace_small(char *at, int value);

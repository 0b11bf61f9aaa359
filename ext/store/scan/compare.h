/* compare.h - odp_bytes_compare and odp_value_compare for the inner loops of a search, with the usual cases in line. */
#pragma once

#include "core/value.h"

__attribute__((always_inline)) static inline int odp_bytes_order(const char *a, size_t a_size, const char *b,
                                                                 size_t b_size)
{
    size_t size = a_size < b_size ? a_size : b_size;
    size_t at = 0;
    for (uint64_t left, right; at + sizeof left <= size; at += sizeof left) {
        memcpy(&left, a + at, sizeof left);
        memcpy(&right, b + at, sizeof right);
        if (left != right) return __builtin_bswap64(left) < __builtin_bswap64(right) ? -1 : 1;
    }
    for (; at < size; at++)
        if (a[at] != b[at]) return (uint8_t)a[at] - (uint8_t)b[at];
    return (a_size > b_size) - (a_size < b_size);
}

__attribute__((always_inline)) static inline int odp_value_order(const odp_value *a, const odp_value *b)
{
    if (a->kind != b->kind) return odp_value_compare(a, b);
    if (a->kind == ODP_INT) return (a->integer > b->integer) - (a->integer < b->integer);
    if (a->kind == ODP_REAL) return (a->real > b->real) - (a->real < b->real);
    return a->kind == ODP_TEXT ? odp_bytes_order(a->bytes, a->size, b->bytes, b->size) : odp_value_compare(a, b);
}

/* names.h - what a feed's files are called. */
#pragma once

#include "core/buf.h"

#define FEED_DEFAULT_NAMES "{table}/{table}-{sync}-{part}"

typedef struct feed_name_parts {
    const char *system, *table, *date;
    int64_t sync, part;
    const char *slash; /* what a slash in the system or table becomes */
} feed_name_parts;

/* Appends the filled template. Fails for one whose names would repeat, or leave the target. */
odp_status feed_name_fill(const char *template, const feed_name_parts *parts, odp_buf *out, odp_error *err);
/* Appends text so that it stays one piece of a path on any system. */
void feed_name_add(const char *text, const char *slash, odp_buf *out);
/* Whether a path is relative, with no piece that is empty or starts with a dot. */
bool feed_name_is_inside(const char *name);

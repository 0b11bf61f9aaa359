/* json_scan.h - steps over JSON in a window that may end anywhere, checking all that it passes.
 * Each function returns the place after what it read, or NULL with the reason in the scanner. */
#pragma once

#include "core/buf.h"

enum {
    ODP_SCAN_PADDING = 32, /* zero bytes that must follow the window, so that loops need not look for its end */
    ODP_MAX_JSON_DEPTH = 64,
};

typedef struct odp_scanner {
    const char *end;
    const char *stopped_at; /* at `end`, the text is not wrong but incomplete */
    const char *problem;
    bool met_deletion;  /* the problem is a __deleted member */
    bool is_over_limit; /* the text may be right, but is more than we take */
    odp_buf unescaped;
    bool met_half_pair; /* set when a string has half a surrogate pair, which reads as U+FFFD; the caller resets it */
} odp_scanner;

/* Lies in the window, or in the scanner until it reads the next string. */
typedef struct odp_slice {
    const char *bytes;
    size_t size;
} odp_slice;

static inline const char *odp_scan_fail(odp_scanner *scanner, const char *at, const char *problem)
{
    scanner->stopped_at = at;
    scanner->problem = problem;
    return NULL;
}

static inline const char *odp_scan_exceed(odp_scanner *scanner, const char *at, const char *problem)
{
    scanner->is_over_limit = true;
    return odp_scan_fail(scanner, at, problem);
}

static inline const char *odp_scan_space(const char *at)
{
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) at++;
    return at;
}

static inline bool odp_slice_is(odp_slice slice, const char *text)
{
    return slice.size == strlen(text) && memcmp(slice.bytes, text, slice.size) == 0;
}

/* `at` is the opening quote. `content` may be NULL. */
const char *odp_scan_string(odp_scanner *scanner, const char *at, odp_slice *content);
/* A name and its colon, with the white space around them. */
const char *odp_scan_name(odp_scanner *scanner, const char *at, odp_slice *name);
/* Any value. */
const char *odp_scan_value(odp_scanner *scanner, const char *at);
/* Moves to the next member or element, or past `closer`, which sets *closed. A comma precedes all but the first. */
const char *odp_scan_next(odp_scanner *scanner, const char *at, char closer, bool is_first, bool *closed);

/* Overwrites each half of a surrogate pair that stands alone with U+FFFD, for parsers that refuse one.
 * A NUL must follow the text. */
void odp_json_replace_half_pairs(char *text, size_t size);
/* Appends JSON that has been scanned, with an escape for each half of a pair that came as bytes, which are no UTF-8. */
void odp_json_add_as_sent(const char *at, const char *end, odp_buf *out);

/* url.h - writes text into the path and query of a request, where it stays text. */
#pragma once

#include "core/buf.h"

/* Percent-encodes every byte but letters, digits, -._~ and those in `kept`. */
void odp_url_encode(const char *text, size_t size, const char *kept, odp_buf *out);
void odp_url_decode(const char *text, size_t size, odp_buf *out);

/* Fails unless the path starts with a slash and no segment is empty, "." or "..". */
odp_status odp_url_check_path(const char *path, odp_error *err);
/* Appends root/leaf. Both are plain text, and `leaf` is a single segment, which may be empty. */
odp_status odp_url_add_path(const char *root, const char *leaf, odp_buf *out, odp_error *err);

/* Appends the ? or & that the next option needs. */
void odp_url_begin_option(odp_buf *url);
/* Appends name=value, unless the value is NULL or empty. */
void odp_url_add_option(const char *name, const char *value, odp_buf *url);

/* Where the path begins in an absolute or a relative link. */
const char *odp_url_skip_origin(const char *link);

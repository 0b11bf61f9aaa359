/* gunzip.h - unpacks a reply as far as it is asked to. libcurl would unpack all of each read at once, to a thousand
 * times its size, so that reads had to be small and slow. It also takes a stream that lacks its checksum. */
#pragma once

#include "core/buf.h"

typedef struct odp_gunzip odp_gunzip;

/* NULL if out of memory. */
odp_gunzip *odp_gunzip_new(void);
void odp_gunzip_free(odp_gunzip *gunzip); /* accepts NULL */

/* Copies packed bytes. False if out of memory. */
bool odp_gunzip_add(odp_gunzip *gunzip, const void *bytes, size_t size);
/* Appends up to `most` bytes, and none only if it needs more input. Returns ODP_OK, ODP_NOMEM or ODP_CORRUPT. */
odp_status odp_gunzip_read(odp_gunzip *gunzip, size_t most, odp_buf *out);
/* All that was added has been read, and ended with a checksum that fits. */
bool odp_gunzip_is_whole(const odp_gunzip *gunzip);

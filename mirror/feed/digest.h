/* digest.h - the SHA-256 digests that feeds use, in hex. */
#pragma once

#include "feed/target.h"

enum { FEED_DIGEST_BYTES = 65 }; /* with a NUL */

/* Each text counts with its NUL. Mirrors store such digests, so this must never change. */
void feed_digest_texts(const char *const *texts, int count, char digest[FEED_DIGEST_BYTES]);
/* Of its contents; a NULL parcel has none. */
odp_status feed_digest_parcel(const feed_parcel *parcel, char digest[FEED_DIGEST_BYTES], odp_error *err);

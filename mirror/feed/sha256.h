/* sha256.h - SHA-256 by FIPS 180-4, which S3 asks for and libcurl does not offer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FEED_DIGEST_BYTES = 65 }; /* in hex, with a NUL */

typedef struct feed_sha256 {
    uint32_t state[8];
    uint64_t size;
    unsigned char block[64];
} feed_sha256;

feed_sha256 feed_sha256_start(void);
void feed_sha256_add(feed_sha256 *hash, const void *bytes, size_t size);
void feed_sha256_finish(feed_sha256 *hash, char digest[FEED_DIGEST_BYTES]);

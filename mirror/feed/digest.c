#include "feed/digest.h"

#include <sodium.h>

static void finish(crypto_hash_sha256_state *hash, char digest[FEED_DIGEST_BYTES])
{
    unsigned char bytes[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_final(hash, bytes);
    sodium_bin2hex(digest, FEED_DIGEST_BYTES, bytes, sizeof bytes);
}

void feed_digest_texts(const char *const *texts, int count, char digest[FEED_DIGEST_BYTES])
{
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    for (int i = 0; i < count; i++)
        crypto_hash_sha256_update(&hash, (const unsigned char *)texts[i], strlen(texts[i]) + 1);
    finish(&hash, digest);
}

odp_status feed_digest_parcel(const feed_parcel *parcel, char digest[FEED_DIGEST_BYTES], odp_error *err)
{
    unsigned char chunk[16384];
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    for (int64_t done = 0; parcel && done < parcel->size;) {
        int64_t size = odp_spool_read(parcel->contents, done, chunk, sizeof chunk);
        if (size <= 0) return odp_fail(err, ODP_ERROR, "cannot read %s", parcel->path);
        crypto_hash_sha256_update(&hash, chunk, (size_t)size);
        done += size;
    }
    finish(&hash, digest);
    return ODP_OK;
}

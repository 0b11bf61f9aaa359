#include "odata/http/gunzip.h"

#include <zlib.h>

#include "core/memory.h"

enum { GZIP_OR_ZLIB = MAX_WBITS + 32 };

struct odp_gunzip {
    z_stream stream;
    odp_buf packed;
    size_t used;
    bool has_ended;
};

odp_gunzip *odp_gunzip_new(void)
{
    odp_gunzip *gunzip = odp_alloc(sizeof *gunzip);
    if (gunzip && inflateInit2(&gunzip->stream, GZIP_OR_ZLIB) == Z_OK) return gunzip;
    odp_free(gunzip);
    return NULL;
}

void odp_gunzip_free(odp_gunzip *gunzip)
{
    if (!gunzip) return;
    inflateEnd(&gunzip->stream);
    odp_buf_free(&gunzip->packed);
    odp_free(gunzip);
}

bool odp_gunzip_add(odp_gunzip *gunzip, const void *bytes, size_t size)
{
    if (gunzip->used == gunzip->packed.size) gunzip->used = gunzip->packed.size = 0;
    odp_buf_add(&gunzip->packed, bytes, size);
    return !gunzip->packed.failed;
}

odp_status odp_gunzip_read(odp_gunzip *gunzip, size_t most, odp_buf *out)
{
    z_stream *stream = &gunzip->stream;
    if (!(stream->next_out = (Bytef *)odp_buf_room(out, most))) return ODP_NOMEM;
    stream->avail_out = (uInt)most;
    stream->next_in = (Bytef *)gunzip->packed.data + gunzip->used;
    stream->avail_in = (uInt)(gunzip->packed.size - gunzip->used);
    int code = Z_STREAM_END;
    while (code == Z_STREAM_END && (stream->avail_in || !gunzip->has_ended)) {
        if (gunzip->has_ended) inflateReset(stream); /* gzip streams may follow each other */
        code = inflate(stream, Z_NO_FLUSH);
        gunzip->has_ended = code == Z_STREAM_END;
    }
    gunzip->used = gunzip->packed.size - stream->avail_in;
    out->size += most - stream->avail_out;
    if (code == Z_MEM_ERROR) return ODP_NOMEM;
    return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ? ODP_OK : ODP_CORRUPT;
}

bool odp_gunzip_is_whole(const odp_gunzip *gunzip)
{
    return gunzip->has_ended && gunzip->used == gunzip->packed.size;
}

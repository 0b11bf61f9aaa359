#include "export/parquet/codec.h"

#include <lz4.h>
#include <snappy-c.h>

#include "export/compress.h"

const char *const export_codec_names[] = {"snappy", "lz4", "gzip", "none", NULL};

int parquet_codec_number(export_codec codec)
{
    static const int numbers[] = {
        [EXPORT_CODEC_SNAPPY] = 1, [EXPORT_CODEC_LZ4] = 7, [EXPORT_CODEC_GZIP] = 2, [EXPORT_CODEC_NONE] = 0};
    return numbers[codec];
}

odp_status parquet_compress(export_codec codec, const odp_buf *page, odp_buf *out, odp_error *err)
{
    out->size = 0;
    if (page->size > INT32_MAX / 2) return odp_fail(err, ODP_ERROR, "a column is too large for a Parquet page");
    if (codec == EXPORT_CODEC_GZIP) return export_gzip(page, out, err);
    int size = (int)page->size;
    size_t room = codec == EXPORT_CODEC_SNAPPY ? snappy_max_compressed_length(page->size) : LZ4_COMPRESSBOUND(size);
    char *to = odp_buf_room(out, room);
    if (!to) return odp_fail_memory(err);
    if (codec == EXPORT_CODEC_NONE) odp_buf_add(out, page->data, page->size);
    if (codec == EXPORT_CODEC_LZ4) out->size = (size_t)LZ4_compress_default(page->data, to, size, (int)room);
    if (codec == EXPORT_CODEC_SNAPPY && snappy_compress(page->data, page->size, to, &room) == SNAPPY_OK)
        out->size = room;
    return out->size ? ODP_OK : odp_fail(err, ODP_ERROR, "cannot compress a Parquet page");
}

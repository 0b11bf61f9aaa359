#include "export/compress.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <zlib.h>

enum {
    STEP_BYTES = 256 << 10,
    GZIP_UNIX = 3,
    GZIP_LEVEL = 4, /* much faster than the usual 6, for files that are little larger */
    GZIP_WINDOW = MAX_WBITS + 16,
    GZIP_MEMORY_LEVEL = 8,
};

typedef struct compressor {
    export_sink target;
    char *out;
    size_t capacity;
    z_stream gzip;
    LZ4F_cctx *lz4;
} compressor;

static odp_status pass_on(const compressor *self, size_t size, odp_error *err)
{
    return size ? self->target.write(self->target.context, self->out, size, err) : ODP_OK;
}

static odp_status drain_gzip(compressor *self, int flush, odp_error *err)
{
    do {
        self->gzip.next_out = (Bytef *)self->out;
        self->gzip.avail_out = (uInt)self->capacity;
        if (deflate(&self->gzip, flush) == Z_STREAM_ERROR) return odp_fail(err, ODP_ERROR, "cannot compress with gzip");
        ODP_TRY(pass_on(self, self->capacity - self->gzip.avail_out, err));
    } while (self->gzip.avail_out == 0);
    return ODP_OK;
}

static odp_status pass_on_lz4(const compressor *self, size_t result, odp_error *err)
{
    if (!LZ4F_isError(result)) return pass_on(self, result, err);
    return odp_fail(err, ODP_ERROR, "cannot compress with LZ4: %s", LZ4F_getErrorName(result));
}

static odp_status write_step(compressor *self, const char *bytes, size_t size, odp_error *err)
{
    if (self->lz4)
        return pass_on_lz4(self, LZ4F_compressUpdate(self->lz4, self->out, self->capacity, bytes, size, NULL), err);
    self->gzip.next_in = (const Bytef *)bytes;
    self->gzip.avail_in = (uInt)size;
    return drain_gzip(self, Z_NO_FLUSH, err);
}

static odp_status write_compressed(void *self, const void *bytes, size_t size, odp_error *err)
{
    for (size_t at = 0; at < size; at += STEP_BYTES)
        ODP_TRY(write_step(self, (const char *)bytes + at, size - at < STEP_BYTES ? size - at : STEP_BYTES, err));
    return ODP_OK;
}

static odp_status begin_gzip(z_stream *gzip, gz_header *header, odp_error *err)
{
    if (deflateInit2(gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return odp_fail_memory(err);
    *header = (gz_header){.os = GZIP_UNIX}; /* zlib would name the platform, and the files would differ */
    deflateSetHeader(gzip, header);
    return ODP_OK;
}

odp_status export_gzip(const odp_buf *bytes, odp_buf *out, odp_error *err)
{
    z_stream gzip = {.next_in = (const Bytef *)bytes->data, .avail_in = (uInt)bytes->size};
    gz_header header;
    ODP_TRY(begin_gzip(&gzip, &header, err));
    gzip.avail_out = (uInt)deflateBound(&gzip, gzip.avail_in);
    gzip.next_out = (Bytef *)odp_buf_room(out, gzip.avail_out);
    bool is_whole = gzip.next_out && deflate(&gzip, Z_FINISH) == Z_STREAM_END;
    out->size += gzip.total_out;
    deflateEnd(&gzip);
    return is_whole ? ODP_OK : odp_fail_memory(err);
}

static odp_status run_gzip(compressor *self, export_format *format, export_job *job, odp_error *err)
{
    gz_header header;
    ODP_TRY(begin_gzip(&self->gzip, &header, err));
    odp_status rc = format(job, err);
    if (rc == ODP_OK) rc = drain_gzip(self, Z_FINISH, err);
    deflateEnd(&self->gzip);
    return rc;
}

/* Arrow's and Java's readers want independent blocks. */
static const LZ4F_preferences_t lz4_frame = {.frameInfo = {.blockSizeID = LZ4F_max256KB,
                                                           .blockMode = LZ4F_blockIndependent,
                                                           .contentChecksumFlag = LZ4F_contentChecksumEnabled}};

static odp_status run_lz4(compressor *self, export_format *format, export_job *job, odp_error *err)
{
    if (LZ4F_isError(LZ4F_createCompressionContext(&self->lz4, LZ4F_VERSION))) return odp_fail_memory(err);
    odp_status rc = pass_on_lz4(self, LZ4F_compressBegin(self->lz4, self->out, self->capacity, &lz4_frame), err);
    if (rc == ODP_OK) rc = format(job, err);
    if (rc == ODP_OK) rc = pass_on_lz4(self, LZ4F_compressEnd(self->lz4, self->out, self->capacity, NULL), err);
    LZ4F_freeCompressionContext(self->lz4);
    return rc;
}

odp_status export_compressed(export_format *format, export_job *job, odp_error *err)
{
    compressor self = {.target = job->sink, .capacity = LZ4F_compressBound(STEP_BYTES, &lz4_frame)};
    self.out = odp_alloc(self.capacity);
    if (!self.out) return odp_fail_memory(err);
    job->sink = (export_sink){write_compressed, &self};
    odp_status rc = (job->compression == EXPORT_LZ4 ? run_lz4 : run_gzip)(&self, format, job, err);
    job->sink = self.target;
    odp_free(self.out);
    return rc;
}

#include "export/xlsx/check.h"

#include <expat.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

/* The header before each member of a ZIP archive. */
enum { HEADER_BYTES = 30, NAME_SIZE_AT = 26, EXTRA_SIZE_AT = 28, STEP_BYTES = 32 << 10 };

/* Leaves the file at the member's end. */
static bool parse_member(FILE *file, z_stream *packed, XML_Parser parser)
{
    unsigned char in[STEP_BYTES];
    char out[STEP_BYTES];
    for (int code = Z_OK; code != Z_STREAM_END;) {
        if (!packed->avail_in) {
            packed->next_in = in;
            packed->avail_in = (uInt)fread(in, 1, sizeof in, file);
        }
        packed->next_out = (Bytef *)out;
        packed->avail_out = sizeof out;
        code = inflate(packed, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END) return false;
        if (XML_Parse(parser, out, (int)(sizeof out - packed->avail_out), code == Z_STREAM_END) != XML_STATUS_OK)
            return false;
    }
    return fseek(file, -(long)packed->avail_in, SEEK_CUR) == 0;
}

static bool is_whole_member(FILE *file, const unsigned char *header)
{
    long skipped =
        header[NAME_SIZE_AT] + header[EXTRA_SIZE_AT] + 256L * (header[NAME_SIZE_AT + 1] + header[EXTRA_SIZE_AT + 1]);
    z_stream packed = {0};
    if (fseek(file, skipped, SEEK_CUR) != 0 || inflateInit2(&packed, -MAX_WBITS) != Z_OK) return false;
    XML_Parser parser = XML_ParserCreate(NULL);
    bool is_whole = parser && parse_member(file, &packed, parser);
    XML_ParserFree(parser);
    inflateEnd(&packed);
    return is_whole;
}

static bool has_whole_members(FILE *file)
{
    unsigned char header[HEADER_BYTES];
    while (fread(header, sizeof header, 1, file) == 1) {
        if (memcmp(header, "PK\3\4", 4) != 0) return memcmp(header, "PK\1\2", 4) == 0; /* the directory follows them */
        if (!is_whole_member(file, header)) return false;
    }
    return false;
}

bool xlsx_is_whole(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    bool is_whole = has_whole_members(file);
    fclose(file);
    return is_whole;
}

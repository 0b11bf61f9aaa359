/* codec.h - compresses Parquet's pages. */
#pragma once

#include "export/export.h"

/* Parquet's number for it. */
int parquet_codec_number(export_codec codec);
/* Replaces what `out` holds. */
odp_status parquet_compress(export_codec codec, const odp_buf *page, odp_buf *out, odp_error *err);

/* A paused read's bookmark is refused, or is in range and is written back as it reads. */
#include "harness.h"
#include "odata/read/bookmark.h"

static void check_bookmark(const char *text)
{
    odp_bookmark read;
    odp_bookmark again;
    odp_buf written = {0};
    if (!odp_bookmark_read(text, &read)) return;
    REQUIRE(read.offset >= 0 && read.longest >= 0 && read.form >= 0 && read.form < ODP_WINDOW_FORMS);
    REQUIRE(read.row_count > 0 && read.row_count <= ODP_BOOKMARK_ROWS);
    odp_bookmark_write(&read, &written);
    REQUIRE(odp_bookmark_read(odp_buf_text(&written), &again));
    REQUIRE(again.offset == read.offset && again.row_count == read.row_count &&
            memcmp(again.rows, read.rows, sizeof read.rows) == 0);
    odp_buf_free(&written);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    check_bookmark(text);
    free(text);
    return 0;
}

/* No link leads out of its service or breaks a request line, and a parsed link parses to itself. */
#include "harness.h"
#include "odata/http/url.h"
#include "odata/read/link.h"

static bool equal(const odp_buf *a, const odp_buf *b)
{
    return odp_bytes_compare(a->data, a->size, b->data, b->size) == 0;
}

static void check_link(const char *text)
{
    odp_error err;
    odp_link link = {0};
    odp_link again = {0};
    REQUIRE(odp_link_parse(text, "Set", &link, &err) == ODP_OK);
    const char *relative = odp_buf_text(&link.relative);
    for (const char *at = relative; *at; at++) REQUIRE(*at > ' ' && *at < 0x7F && *at != '#');
    size_t first_segment = strcspn(relative, "/?");
    const char *rest = relative + first_segment;
    REQUIRE(*rest == '/' ? rest[-1] == ')' && strncmp(rest, "/ChangesAfter", strcspn(rest, "?")) == 0
                         : first_segment == 3 && strncmp(relative, "Set", 3) == 0);
    REQUIRE(odp_link_parse(relative, "Set", &again, &err) == ODP_OK);
    REQUIRE(equal(&link.relative, &again.relative) && equal(&link.delta_token, &again.delta_token));
    REQUIRE(link.has_skip == again.has_skip && link.has_skiptoken == again.has_skiptoken);
    odp_link_free(&link);
    odp_link_free(&again);
}

static void check_encoding(const char *text)
{
    odp_error err;
    odp_buf encoded = {0};
    odp_buf decoded = {0};
    odp_url_encode(text, strlen(text), "", &encoded);
    odp_url_decode(odp_buf_text(&encoded), encoded.size, &decoded);
    REQUIRE(strcmp(odp_buf_text(&decoded), text) == 0);
    encoded.size = 0;
    odp_status rc = odp_url_add_path(text, "Set", &encoded, &err);
    fuzz_check_outcome(rc, &err);
    REQUIRE(rc != ODP_OK || !(strstr(odp_buf_text(&encoded), "/../") || strpbrk(encoded.data, "?# \r\n")));
    odp_buf_free(&encoded);
    odp_buf_free(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    check_link(text);
    check_encoding(text);
    free(text);
    return 0;
}

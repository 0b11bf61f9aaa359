/* Any error reply becomes a failure with a printable message. */
#include "harness.h"
#include "odata/http/fault.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int statuses[] = {200, 302, 400, 401, 403, 404, 429, 500};
    for (int i = 0; i < ODP_COUNT(statuses); i++) {
        odp_error err;
        odp_status rc = odp_fault_explain(statuses[i], (const char *)data, size, &err);
        REQUIRE(rc != ODP_OK);
        fuzz_check_outcome(rc, &err);
    }
    return 0;
}

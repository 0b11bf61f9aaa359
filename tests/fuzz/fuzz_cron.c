/* A --cron is refused as bad usage, or has a next time: a whole minute, with no earlier one passed over. */
#include <time.h>

#include "harness.h"
#include "schedule/cron.h"

/* Clock changes of an hour, of half an hour, and at midnight. */
static const char *const zones[] = {"UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
                                    "<-04>4<-03>,M9.1.6/24,M4.1.6/24"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    odp_error err;
    cli_cron cron;
    char *text = fuzz_text(data, size);
    odp_status rc = cli_cron_parse(text, &cron, &err);
    free(text);
    REQUIRE(rc == ODP_OK || rc == ODP_USAGE);
    fuzz_check_outcome(rc, &err);
    if (rc != ODP_OK) return 0;
    uint32_t mixed = 0;
    for (size_t i = 0; i < size; i++) mixed = mixed * 2654435761U + data[i];
    setenv("TZ", zones[mixed % ODP_COUNT(zones)], 1);
    tzset();
    int64_t start = (int64_t)mixed * 997;
    int64_t next = cli_cron_next(&cron, start);
    REQUIRE(next > start && next % 60000 == 0);
    REQUIRE(cli_cron_next(&cron, start + (next - start) / 2) == next && cli_cron_next(&cron, next - 1) == next);
    return 0;
}

#include "odata/read/count.h"

#include <string.h>

static const char name[] = "\"__count\":";
enum { NAME_BYTES = sizeof name - 1, DONE, MOST_DIGITS = 18 };

static void take_number(odp_count_finder *finder, char byte)
{
    if (byte >= '0' && byte <= '9') {
        if (finder->digits++ < MOST_DIGITS) finder->number = 10 * finder->number + (byte - '0');
    } else if (finder->digits || !strchr(" \t\r\n\"", byte)) {
        finder->matched = DONE;
    }
}

void odp_count_finder_feed(odp_count_finder *finder, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size && finder->matched != DONE; i++) {
        if (finder->matched == NAME_BYTES)
            take_number(finder, bytes[i]);
        else if (bytes[i] == name[finder->matched])
            finder->matched++;
        else if (finder->matched != NAME_BYTES - 1 || !strchr(" \t\r\n", bytes[i]))
            finder->matched = bytes[i] == '"';
    }
}

int64_t odp_count_finder_result(const odp_count_finder *finder)
{
    return finder->digits ? finder->number : -1;
}

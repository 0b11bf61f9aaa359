#include "odata/read/bookmark.h"

#include <inttypes.h>
#include <stdlib.h>

/* The tag is followed by these numbers and then by two for each row, all in hex and each after a blank. */
static const char tag[] = "overlap";
enum { OFFSET, LONGEST, FORM, IS_CALM, IS_ASCENDING, FIRST_ROW, MOST_NUMBERS = FIRST_ROW + 2 * ODP_BOOKMARK_ROWS };

void odp_bookmark_write(const odp_bookmark *at, odp_buf *text)
{
    odp_buf_printf(text, "%s %" PRIx64 " %" PRIx64 " %x %d %d", tag, (uint64_t)at->offset, (uint64_t)at->longest,
                   (unsigned)at->form, at->is_calm, at->is_ascending);
    for (int i = 0; i < at->row_count; i++)
        odp_buf_printf(text, " %" PRIx64 " %" PRIx64, at->rows[i].name, at->rows[i].content);
}

bool odp_bookmark_read(const char *text, odp_bookmark *at)
{
    uint64_t numbers[MOST_NUMBERS];
    int count = 0;
    if (strncmp(text, tag, strlen(tag)) != 0) return false;
    text += strlen(tag);
    for (char *end; *text == ' ' && count < MOST_NUMBERS; text = end) {
        numbers[count++] = strtoull(text, &end, 16);
        if (end == text) return false;
    }
    if (*text || count < FIRST_ROW + 2 || (count - FIRST_ROW) % 2) return false;
    if (numbers[OFFSET] > ODP_ALL_ROWS || numbers[LONGEST] > ODP_ALL_ROWS || numbers[FORM] >= ODP_WINDOW_FORMS)
        return false;
    *at = (odp_bookmark){.offset = (int64_t)numbers[OFFSET],
                         .longest = (int64_t)numbers[LONGEST],
                         .form = (int)numbers[FORM],
                         .is_calm = numbers[IS_CALM],
                         .is_ascending = numbers[IS_ASCENDING]};
    for (int i = FIRST_ROW; i < count; i += 2) at->rows[at->row_count++] = (odp_row_id){numbers[i], numbers[i + 1]};
    return true;
}

/* spelling.h - writes one value as OData V2 JSON. Text that does not fit its type goes out as a string, unchanged. */
#ifndef SIM_SPELLING_H
#define SIM_SPELLING_H

#include "source.h"

typedef enum {
    DECIMALS_PADDED,
    DECIMALS_TRIMMED,
    DECIMALS_TRAILING_MINUS,
    DECIMALS_BLANKS,
    DECIMALS_EXPONENT
} decimal_style;

/* The switches that affect values, looked up once per page. */
typedef struct {
    bool all_numbers_quoted, all_numbers_bare, escape_slashes, escape_unicode, hex_guids, unpadded_digits;
    decimal_style decimals;
    long long offset_minutes;
} spelling;

spelling spelling_from(const switches *settings);
void spell_string(buffer *out, const spelling *style, const char *text, size_t bytes);
void spell_text(buffer *out, const spelling *style, const field *of, const char *text);
void spell_value(buffer *out, const spelling *style, const field *of, sqlite3_value *value);
/* What SAP sends for a field that is not filled. */
void spell_initial(buffer *out, const spelling *style, const field *of);

#endif

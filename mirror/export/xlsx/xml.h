/* xml.h - the spellings that the members of a workbook share. */
#pragma once

#include "core/buf.h"

#define XLSX_PROLOG "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define XLSX_SCHEMAS "http://schemas.openxmlformats.org/"
#define XLSX_RELATION XLSX_SCHEMAS "officeDocument/2006/relationships"
#define XLSX_NAMESPACES "xmlns=\"" XLSX_SCHEMAS "spreadsheetml/2006/main\" xmlns:r=\"" XLSX_RELATION "\""

typedef struct xlsx_extent {
    size_t length; /* in UTF-16, as Excel counts */
    int width;     /* of the longest line, in digits */
} xlsx_extent;

/* Appends any bytes as the text of an element or an attribute. One that is not UTF-8 becomes U+FFFD. */
xlsx_extent xlsx_escape(const char *text, size_t size, odp_buf *out);
/* The number is not negative. */
void xlsx_add_integer(int64_t number, odp_buf *out);

typedef struct xlsx_letters {
    char text[sizeof "XFD"];
} xlsx_letters;

/* A for column 0. */
xlsx_letters xlsx_column_letters(int column);
/* The start of a reference to a sheet's cells: 'Tom''s'! */
void xlsx_add_sheet_prefix(const char *sheet, odp_buf *out);

/* A member that lists relations. Their ids are rId1, rId2 and so on. */
void xlsx_begin_relations(odp_buf *out);
void xlsx_add_relation(int id, const char *type, const char *target, odp_buf *out);
void xlsx_end_relations(odp_buf *out);

/* chart.h - a native chart beside a sheet's rows. Each column of quantities is a series. The columns before the first
 * of those, and the very first in any case, name its points. */
#pragma once

#include "export/xlsx/book.h"
#include "export/xlsx/column.h"

enum { XLSX_CHART_WIDTH = 110 }; /* in digits, with the gap before it */

odp_status xlsx_check_chart_rows(const xlsx_sheet *sheet, int64_t row_count, odp_error *err);
/* For the book's last sheet, which has these columns and at least one row. */
odp_status xlsx_write_chart(xlsx_book *book, const xlsx_column *columns, odp_error *err);

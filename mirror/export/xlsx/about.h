/* about.h - a workbook's last sheet, which says where the others came from. */
#pragma once

#include "export/xlsx/book.h"

odp_status xlsx_write_about(xlsx_book *book, export_about *about, odp_error *err);

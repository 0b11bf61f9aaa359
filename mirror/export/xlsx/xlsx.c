/* xlsx.c - an Excel workbook: a sheet for each of the job's parts, and then About. */
#include "export/files/staged.h"
#include "export/xlsx/about.h"
#include "export/xlsx/sheet.h"

static odp_status fill(xlsx_book *book, export_job *job, odp_error *err)
{
    while (job->rows) {
        ODP_TRY(xlsx_write_sheets(book, job, err));
        ODP_TRY(export_next_part(job, err));
    }
    if (job->about) ODP_TRY(xlsx_write_about(book, job->about, err));
    return xlsx_book_finish(book, err);
}

static odp_status build_workbook(export_job *job, const char *path, odp_error *err)
{
    xlsx_book book = {0};
    ODP_TRY(xlsx_package_open(path, &book.package, err));
    odp_status rc = fill(&book, job, err);
    xlsx_book_free(&book);
    return rc;
}

odp_status export_xlsx(export_job *job, odp_error *err)
{
    return export_staged(build_workbook, job, err);
}

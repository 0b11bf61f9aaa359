/* staged.h - for formats whose library writes a file by its name. */
#pragma once

#include "export/export.h"

/* Fills the empty file at `path`. */
typedef odp_status export_builder(export_job *job, const char *path, odp_error *err);

/* Builds the job's own file in place if it can, and otherwise a scratch file that it then sends to the sink. */
odp_status export_staged(export_builder *build, export_job *job, odp_error *err);

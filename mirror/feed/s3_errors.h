/* s3_errors.h - what a refusal by S3 means. Its status says little: a wrong clock gets the same 403 as a wrong key. */
#pragma once

#include "core/error.h"

/* Fills *err for a reply about the file `name`. `code` is S3's name for the error, or empty. */
odp_status feed_s3_fail(long status, const char *code, const char *name, odp_error *err);

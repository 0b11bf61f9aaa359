/* aws_errors.h - what a refusal by S3 or Kinesis means. Its status says little: a wrong clock gets the same as a wrong
 * key. */
#pragma once

#include "core/error.h"

/* Both fill *err for a reply about the file or stream `name`. `code` is the service's name for the error, or empty. */
odp_status feed_s3_fail(long status, const char *code, const char *name, odp_error *err);
odp_status feed_kinesis_fail(long status, const char *code, const char *name, odp_error *err);

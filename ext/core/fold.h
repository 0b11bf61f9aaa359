/* fold.h - Unicode's case folding, under which texts that differ only in letter case are equal. */
#pragma once

#include "core/value.h"

/* Pure. Also joins each letter with its accents. In text that is not UTF-8 only A to Z change. The result is the value
 * itself unless that is text, and else lies in `room`, which is emptied first. */
odp_status odp_fold(const odp_value *value, odp_buf *room, odp_value *result, odp_error *err);

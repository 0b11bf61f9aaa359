/* alpha.h - SAP's ALPHA rule: a value of nothing but digits is stored with leading zeros, and any other as it is. */
#pragma once

#include "core/value.h"

/* Both are pure. A whole number counts as its digits, and blanks around digits are dropped. The result is the value
 * itself, or text in `room`, which is emptied first. */
odp_status odp_alpha_pad(const odp_value *value, const odp_value *width, odp_buf *room, odp_value *result,
                         odp_error *err);
odp_status odp_alpha_unpad(const odp_value *value, odp_buf *room, odp_value *result, odp_error *err);

/* operators.h - SQL's operators on vectors, for the kinds of value that they usually meet. */
#pragma once

#include "query/run/plan.h"

/* Computes `count` values. False if one needs a rule that only SQLite has, such as that for adding text.
 * ODP_DO_ROUND leaves just those values ODP_ABSENT. */
bool odp_operate(const odp_expr *expr, const odp_vector *operands, int count, odp_value *results);

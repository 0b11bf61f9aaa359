/* restage.h - turns rows that were read under one contract into the records of a load under the plan's. */
#pragma once

#include "store/sort/sorter.h"
#include "sync/contract/plan.h"

/* Adds them to a sorter for the plan's fields. Fails for a row that has no value in a field of the new key, and then
 * sets *lacks_key, unless that is NULL. */
odp_status odp_restage(const odp_plan *plan, odp_stream *rows, odp_sorter *sorter, bool *lacks_key, odp_error *err);

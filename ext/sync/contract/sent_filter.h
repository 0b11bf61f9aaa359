/* sent_filter.h - which of the filters of a table SAP gets: those that it requires, and those that save work. */
#pragma once

#include "sync/contract/contract.h"

/* Writes the $filter for a contract whose filters are parsed. Its first *required_bytes must be sent with every read.
 * With `insists`, fails with ODP_USAGE if that is not all that the service requires. */
odp_status odp_contract_write_filter(odp_contract *contract, const odp_source *source, bool insists, odp_buf *filter,
                                     size_t *required_bytes, odp_error *err);

/* hidden.h - finds out whether a service sends the fields that it marks sap:visible="false". To Gateway that is a hint
 * for screens, and the values arrive. SuccessFactors never sends them, and rejects a $select that names one. */
#pragma once

#include "odata/metadata/source.h"

/* Omits those that are shown not to be sent. Asks nothing for an ODP source, or for one without such fields. */
odp_status odp_hidden_omit_unsent(odp_client *client, odp_source *source, odp_error *err);

/* ordinary.h - reads of a set that is no ODP source. Nothing is kept between requests: each sees the table as it is. */
#ifndef SIM_ORDINARY_H
#define SIM_ORDINARY_H

#include "request.h"
#include "source.h"

/* Whether the request's resource is the set, or for a view with parameters starts with it. */
bool ordinary_is_named(const request *call, const source *from);
void ordinary_reply(request *call, source *from);

#endif

/* reads.h - answers the requests that carry rows: snapshots, inits, deltas and their later pages. */
#ifndef SIM_READS_H
#define SIM_READS_H

#include "request.h"
#include "source.h"

void reads_reply(request *call, source *from);
/* Reads $select into a list without blanks, or leaves *selection alone. False, with a reply, when it is refused. */
bool reads_selection(request *call, const source *from, const char **selection);

#endif

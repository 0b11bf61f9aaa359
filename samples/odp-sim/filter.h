/* filter.h - turns $filter and a view's parameters into SQL over a source's columns. */
#ifndef SIM_FILTER_H
#define SIM_FILTER_H

#include "request.h"
#include "source.h"

/* Returns a condition in parentheses, true for all rows when `text` is NULL; or NULL, with a reply. */
const char *filter_to_sql(request *call, const source *from, const char *text);
/* The same for what follows a set's name in the path: nothing, or for a view (P='x',Q=1)/Results. */
const char *filter_parameters_to_sql(request *call, const source *from, const char *text);

#endif

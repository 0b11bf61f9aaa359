/* renumber.h - an append table that is read whole again has nothing but a record's content to know it by. A record
 * that is stored already keeps its arrival number, so that the history shows only what has come and gone. */
#pragma once

#include "sync/apply/apply.h"

/* The records in the order of their new numbers. One that equals several stored ones, so that it may have got
 * another's number, is ODP_OP_INSERT. The caller closes *stream even on failure. */
odp_status odp_renumber_open(const odp_application *application, odp_stream *records, odp_stream **stream,
                             odp_error *err);

/* steps.h - turns the load and the steps of a table's history into batches. After each step, the latest record of
 * each key, among all that were ever sent, is that key's row or a D. */
#pragma once

#include "feed/run.h"

/* Sends all that lies after the position. `table` is the run's, as read through the connection that gives the rows. */
odp_status feed_send_steps(feed_run *run, const odp_table *table, odp_error *err);

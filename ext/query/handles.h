/* handles.h - how a query and the virtual tables reach each other: through pointers, which SQL itself cannot forge. */
#pragma once

/* Called on a column of a compressed table, this function gives the table's odp_table. */
#define ODP_TABLE_FUNCTION "odp_table_of"
#define ODP_TABLE_POINTER "odp_table " ODP_VERSION

/* This table-valued function shows the odp_rows that it is given. It has each column once for each affinity, named by
 * the affinity's letter and the column's number: t0 is the first, as TEXT. */
#define ODP_SUMMARY_TABLE "odp_summary"
#define ODP_SUMMARY_POINTER "odp_rows " ODP_VERSION
#define ODP_SUMMARY_PARAMETER ":odp_rows_" /* and the number of the summary */
#define ODP_SUMMARY_LETTERS "btnir"        /* in the order of odp_affinity, from BLOB on */

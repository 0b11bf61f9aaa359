#!/usr/bin/env python3
"""Brings a mirror of SAP's order items up to date, and shows their value by month. It needs the odp_mirror wheel.

    python3 monthly_orders.py sap.db
"""

import sys
from contextlib import closing

import odp_mirror

TOTALS = """
    SELECT substr(ERDAT, 1, 7) AS month, odp_sum(NETWR) AS value
    FROM orders WHERE WAERK = :currency GROUP BY 1"""


def main(path: str) -> None:
    with closing(odp_mirror.connect(path)) as db:
        is_new = not db.execute("SELECT 1 FROM sqlite_schema").fetchall()
        if is_new:
            db.add("ZSD_SRV/EntityOf2LIS_11_VAITM", "orders")
        db.sync("orders", progress=lambda step: print(step["activity"], step["rows"], end="\r", file=sys.stderr))
        totals = db.dataframe(TOTALS, {"currency": "EUR"})
    print(totals.to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except odp_mirror.Error as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit)

"""Turns a table's Parquet feed into the table as it is now.

    odp-mirror feed sap.db orders --to lake --format parquet
    spark-submit current_table.py lake/orders current/orders --key VBELN,POSNR

The key is the table's: `odp-mirror describe` shows it. Before Spark 4, SAP's dates of the year 1 need
`--conf spark.sql.parquet.datetimeRebaseModeInRead=CORRECTED`, and the same with `InWrite`.
"""

import argparse

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql.functions import col, row_number


def current_rows(records: DataFrame, key: list[str]) -> DataFrame:
    """Each key's latest record, unless that deletes it."""
    newest_first = Window.partitionBy(*key).orderBy(col("_sync").desc(), col("_seq").desc())
    ranked = records.withColumn("_rank", row_number().over(newest_first))
    return ranked.where((col("_rank") == 1) & (col("_op") != "D")).drop("_rank", "_op", "_sync", "_seq")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("feed", help="the table's folder in the feed's target")
    parser.add_argument("target", help="a folder for the current rows, which is replaced")
    parser.add_argument("--key", required=True, help="the fields that identify a row, with commas between them")
    arguments = parser.parse_args()
    spark = SparkSession.builder.appName("current table").getOrCreate()
    # Files from before SAP added a field lack it.
    records = spark.read.option("mergeSchema", True).parquet(arguments.feed)
    current_rows(records, arguments.key.split(",")).write.mode("overwrite").parquet(arguments.target)


if __name__ == "__main__":
    main()

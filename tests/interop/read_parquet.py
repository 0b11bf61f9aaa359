"""Runs in conda-forge's Python, and pickles what pyarrow or Spark finds in Parquet files.

    read_parquet.py pyarrow RESULT FILE...
    read_parquet.py spark RESULT FILE... -- JOB ARGUMENT...      runs the job first, in the same session
"""

import pickle
import runpy
import sys
from pathlib import Path


def with_pyarrow(paths):
    from pyarrow import parquet

    for path in paths:
        table = parquet.read_table(path)
        yield {"types": {field.name: str(field.type) for field in table.schema}, "metadata": table.schema.metadata,
               "rows": [tuple(row.values()) for row in table.to_pylist()],
               "codec": parquet.read_metadata(path).row_group(0).column(0).compression}


def with_spark(words):
    from pyspark.sql import SparkSession

    settings = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false",
                "spark.sql.shuffle.partitions": "2", "spark.sql.session.timeZone": "UTC",
                "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    paths, sys.argv = words[:words.index("--")], words[words.index("--") + 1:]
    runpy.run_path(sys.argv[0], run_name="__main__")
    for path in paths:
        frame = spark.read.parquet(path)
        # Through Arrow, since collect() takes timestamps through the C library, which lacks the year 1.
        yield {"types": dict(frame.dtypes), "rows": [tuple(row.values()) for row in frame.toArrow().to_pylist()]}
    spark.stop()


if __name__ == "__main__":
    reader, result, *rest = sys.argv[1:]
    Path(result).write_bytes(pickle.dumps(list({"pyarrow": with_pyarrow, "spark": with_spark}[reader](rest)), 4))

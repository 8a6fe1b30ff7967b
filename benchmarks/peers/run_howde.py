"""Homes and work places by HoWDe with its defaults: run_howde.py STOPS.parquet OUT.csv

Every location that it labels on any day is written.
"""

import os
import sys

from howde import HoWDe_labelling
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

source, out = sys.argv[1:]
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, TZ="UTC")
settings = {
    "spark.driver.memory": "4g",
    "spark.sql.session.timeZone": "UTC",  # so that local times pass through unchanged
    "spark.sql.shuffle.partitions": 2 * os.cpu_count(),  # the default of 200 is meant for a cluster
    "spark.ui.enabled": "false",
}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
stops = spark.read.parquet(source).select(
    sql.col("user_id").alias("useruuid"),
    sql.col("location_id").alias("loc"),
    *(sql.col(name).cast("timestamp").cast("long").alias(name) for name in ("start", "end")),
)
labelled = HoWDe_labelling(stops.repartition("useruuid"))
labels = (
    labelled.where("location_type != 'O'").select("useruuid", "loc", "location_type").distinct().toPandas()
)
labels.columns = ["user_id", "location_id", "role"]
labels.replace({"role": {"H": "home", "W": "work"}}).to_csv(out, index=False)
spark.stop()

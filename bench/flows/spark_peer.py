"""Spark's side of the PageRank and the join, on DataFrames, which run wholly in the JVM.

Usage: spark_peer.py pagerank OUTPUT EDGES | join OUTPUT LEFT RIGHT. Prints the seconds that the work took once Spark was up.
"""
import sys
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

work, output, *inputs = sys.argv[1:]
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 8).config("spark.ui.enabled", False).getOrCreate()
spark.range(1000).groupBy(f.col("id") % 3).count().collect()


def read(path, schema):
    return spark.read.csv(path, sep="\t", schema=schema)


def pagerank(path):
    links = read(path, "page string, target string").groupBy("page").agg(f.collect_list("target").alias("targets")).cache()
    ranks = links.select("page", f.lit(1.0).alias("rank"))
    for _ in range(10):
        shares = links.join(ranks, "page").select(
            f.explode("targets").alias("page"), (f.col("rank") / f.size("targets")).alias("share")
        )
        sums = shares.union(links.select("page", f.lit(0.0))).groupBy("page").agg(f.sum("share").alias("sum"))
        ranks = sums.select("page", (0.15 + 0.85 * f.col("sum")).alias("rank"))
    return ranks


def join(left, right):
    return read(left, "key string, a string").join(read(right, "key string, b string"), "key")


start = time.perf_counter()
{"pagerank": pagerank, "join": join}[work](*inputs).write.csv(output, sep="\t")
print(time.perf_counter() - start)

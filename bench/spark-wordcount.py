"""The peer: INPUT OUTPUT MAPPER REDUCER through Spark's own `pipe` and sort. No record passes through Python."""
import sys

from pyspark.sql import SparkSession

source, output, mapper, reducer = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
sql = spark._jvm.org.apache.spark.sql

mapped = spark.sparkContext._jsc.textFile(source).pipe(mapper)
spark._jsparkSession.createDataset(mapped.rdd(), sql.Encoders.STRING()).createTempView("lines")
key = "substring_index(value, '\\t', 1)"
ordered = spark._jsparkSession.sql(f"select value from lines distribute by {key} sort by {key}")
getattr(ordered, "as")(sql.Encoders.STRING()).toJavaRDD().pipe(reducer).saveAsTextFile(output)
spark.stop()

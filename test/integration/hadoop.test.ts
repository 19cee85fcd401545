// Hadoop's own client, and Spark through it, against `sengi serve`.
import { expect, test } from 'vitest';
import { serve } from '../serve/server.js';
import { sparkEnvironment } from './programs.js';

// One JVM does it all, since each takes seconds to start.
const SCRIPT = `
import sys
from pyspark.sql import SparkSession

root = sys.argv[1]
spark = SparkSession.builder.config("spark.ui.enabled", "false").config("spark.sql.shuffle.partitions", 1).getOrCreate()
jvm = spark.sparkContext._jvm
conf = jvm.org.apache.hadoop.conf.Configuration()
conf.set("fs.defaultFS", root)
conf.setQuietMode(False)

def shell(*words):
    argv = spark.sparkContext._gateway.new_array(jvm.java.lang.String, len(words))
    for i, word in enumerate(words):
        argv[i] = word
    status = jvm.org.apache.hadoop.fs.FsShell(conf).run(argv)
    print(words[0], "exits", status, flush=True)

shell("-mkdir", "-p", "/in/a b+c")
shell("-put", "sales.csv", "big.bin", "/in")
shell("-put", "sales.csv", "/in")
shell("-appendToFile", "more.csv", "/in/sales.csv")
shell("-mv", "/in/big.bin", "/in/a b+c")
shell("-setrep", "2", "/in/sales.csv")
shell("-ls", "-R", "/in")
shell("-cat", "/in/sales.csv")
shell("-cat", "/in/none")
shell("-count", "/in")
shell("-get", "/in/a b+c/big.bin", "back.bin")
shell("-rm", "-r", "/in/a b+c")
shell("-touchz", "scratch", "kept", "trashed")
shell("-rm", "trashed")
shell("-rm", "-skipTrash", "scratch")

totals = spark.read.csv(root + "/in/sales.csv", header=True, inferSchema=True).groupBy("city").sum("amount").toDF("city", "total")
totals.write.parquet(root + "/out")
print(sorted(map(tuple, spark.read.parquet(root + "/out").collect())))
`;

test("Hadoop's shell works on the store, and Spark reads and writes it", async () => {
  const { sandbox, host, token, store } = await serve();
  Object.assign(sandbox.env, sparkEnvironment(), { HADOOP_USER_NAME: token });
  sandbox.write('sales.csv', 'city,amount\nOslo,1\nLima,2\n');
  sandbox.write('more.csv', 'Oslo,4\n');
  sandbox.write('script.py', SCRIPT);
  const output = await sandbox.output(`head -c 5000000 /dev/urandom > big.bin
    spark-submit --master 'local[1]' --driver-java-options -XX:TieredStopAtLevel=1 script.py webhdfs://${host}`);

  expect(output.match(/^-\w+ exits [^0].*/gm)).toEqual(['-put exits 1', '-cat exits 1']);
  expect(output).toMatch(/^-rw-r--r-- +3 \S+ supergroup +5000000 .* \/in\/a b\+c\/big.bin$/m);
  expect(output).toMatch(/^-rw-r--r-- +2 \S+ supergroup +33 .* \/in\/sales.csv$/m);
  expect(output).toContain('city,amount\nOslo,1\nLima,2\nOslo,4\n-cat exits 0');
  expect(output).toMatch(/^ +2 +2 +5000033 \/in$/m);
  expect(output).toContain("[('Lima', 2), ('Oslo', 5)]");
  expect(store.stat('/out/_SUCCESS')).toBeDefined();
  expect([store.stat('/in/a b+c'), store.stat('scratch')]).toEqual([undefined, undefined]);
  expect(store.stat('kept')).toBeDefined();
  expect(Array.from(store.walk('/'), ({ path }) => path).join()).not.toContain(token);
  await sandbox.output(`cmp big.bin back.bin && sengi dfs restore trashed &&
    sengi dfs restore '/in/a b+c' && sengi dfs cat '/in/a b+c/big.bin' | cmp - big.bin`);
});

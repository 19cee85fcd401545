import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/** Where a program is. A missing one fails the test, and never skips it. */
export function findProgram(name: string) {
  const path = (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find((candidate) => existsSync(candidate));
  if (path) return path;
  throw new Error(`This test needs \`${name}\` on the PATH. See .ci/run for how to install it.`);
}

/** What conda-forge's pyspark needs in its environment. Fails if Spark or Java is missing. */
export function sparkEnvironment() {
  findProgram('java');
  const PYSPARK_PYTHON = join(dirname(findProgram('spark-submit')), 'python3');
  return { PYSPARK_PYTHON, SPARK_LOCAL_IP: '127.0.0.1', SPARK_SCALA_VERSION: '2.13' };
}

// A Spark standalone master and two one-core workers on loopback, for the benchmark and the integration tests.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Needs conda-forge's pyspark on the PATH. The returned `env` is what `spark-submit` needs in order to use it. */
export async function startSparkCluster(workerEnv) {
  const dir = mkdtempSync(join(tmpdir(), 'sengi-spark-'));
  const bin = dirname(execFileSync('which', ['spark-submit'], { encoding: 'utf8' }).trim());
  const env = {
    PYSPARK_PYTHON: join(bin, 'python3'),
    SPARK_LOCAL_IP: '127.0.0.1',
    SPARK_SCALA_VERSION: '2.13',
    SPARK_CONF_DIR: join(dir, 'conf'),
  };
  const settings = {
    'spark.driver.host': '127.0.0.1',
    'spark.ui.enabled': false,
    'spark.master.rest.enabled': false,
    'spark.cores.max': 2,
    'spark.scheduler.minRegisteredResourcesRatio': 1,
  };
  mkdirSync(env.SPARK_CONF_DIR);
  writeFileSync(
    join(env.SPARK_CONF_DIR, 'spark-defaults.conf'),
    Object.entries(settings)
      .map((pair) => `${pair.join(' ')}\n`)
      .join(''),
  );

  const daemons = [];
  const start = (name, args, ready) => {
    const own = { ...workerEnv, ...env, SPARK_LOCAL_DIRS: dir, SPARK_DAEMON_JAVA_OPTS: '-XX:TieredStopAtLevel=1' };
    const loopback = ['--host', '127.0.0.1', '--port', '0', '--webui-port', '0'];
    const options = { env: own, cwd: dir, detached: true, stdio: ['ignore', 'ignore', 'pipe'] };
    const child = spawn(join(bin, 'spark-class'), [`org.apache.spark.deploy.${name}`, ...loopback, ...args], options);
    daemons.push({ child, exited: once(child, 'exit') });
    return new Promise((resolve, reject) => {
      let log = '';
      child.stderr.on('data', (text) => {
        log = (log + text).slice(-10_000);
        if (ready.test(log)) resolve({ pid: child.pid, found: ready.exec(log)[1] });
      });
      child.on('exit', () => reject(new Error(`Spark's ${name} ended:\n${log}`)));
    });
  };
  const stop = async () => {
    for (const { child } of daemons)
      if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, 'SIGKILL');
    await Promise.all(daemons.map(({ exited }) => exited));
    rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  };

  try {
    const { found: master } = await start('master.Master', [], /Starting Spark master at (\S+)\n/);
    const args = (name) => ['--cores', '1', '--memory', '2g', '--work-dir', join(dir, name), master];
    const workers = await Promise.all(
      ['a', 'b'].map((name) => start('worker.Worker', args(name), /Successfully (registered)/)),
    );
    return { dir, env, master, workerPids: workers.map(({ pid }) => pid), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

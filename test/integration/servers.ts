// Real servers on loopback, each a process group that `stop` kills.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { findProgram } from './programs.js';

export const SECRET_KEY = 'test-secret-0123456789';

/** Makes the SDK contact `endpoint` and nothing else, whatever the machine's own settings. */
function awsEnvironment(endpoint: string) {
  const unset = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
  return {
    ...Object.fromEntries(unset.map((name) => [name, undefined])),
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: 'test-key',
    AWS_SECRET_ACCESS_KEY: SECRET_KEY,
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  };
}

export async function eventually<T>(what: () => string, check: () => T | Promise<T>) {
  for (const deadline = Date.now() + 200_000; Date.now() < deadline; await sleep(100)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what()}`);
}

/** With the one bucket `data`. */
export async function startS3() {
  const dir = mkdtempSync(join(tmpdir(), 'sengi-s3-'));
  const services = ['master', 'volume', 'filer', 's3'].flatMap((name) => [`-${name}.port`, `-${name}.port.grpc`]);
  const ports = await freePorts(services.length);
  const endpoint = `http://127.0.0.1:${ports[services.indexOf('-s3.port')]}`;
  const env = awsEnvironment(endpoint);
  const options = [
    ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', `-dir=${dir}`],
    ...['-s3', '-s3.port.iceberg=0', `-s3.localSocket=${dir}/s3.sock`, `-filer.localSocket=${dir}/filer.sock`],
    ...['-master.volumeSizeLimitMB=1024', '-volume.max=32', ...services.map((flag, i) => `${flag}=${ports[i]}`)],
  ];
  const server = startProcess(
    findProgram('weed'),
    ['server', ...options],
    { ...process.env, ...env, TMPDIR: dir },
    dir,
  );
  const stop = () => server.stop().then(() => rmSync(dir, { recursive: true, force: true }));

  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  const credentials = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: SECRET_KEY };
  const client = new S3Client({ endpoint, credentials, region: env.AWS_REGION, forcePathStyle: true, maxAttempts: 10 });
  const put = (Key: string, Body: string) => client.send(new PutObjectCommand({ Bucket: 'data', Key, Body }));
  const isReady = async () => {
    await client.send(new CreateBucketCommand({ Bucket: 'data' })).catch(() => {});
    return put('ready', 'x'.repeat(10_000)).catch(() => false);
  };
  await eventually(() => `the S3 server:\n${server.log()}`, isReady).catch((error) =>
    stop().then(() => Promise.reject(error)),
  );
  return { endpoint, env, client, put, stop };
}

function startProcess(program: string, args: string[], env: NodeJS.ProcessEnv, cwd: string) {
  const child = spawn(program, args, { env, cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  return {
    log: () => log,
    async stop() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGKILL');
      await exited;
    },
  };
}

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

// One Spark application: `spark-submit` running driver.py, which is told what to do over a private Unix socket. Each
// message is a frame of JSON, followed by as many frames of bytes as it implies.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { errorCode, errorMessage, SengiError } from '../../base/errors.js';
import type { RunnerContext } from '../runner.js';
import { killGroup } from '../worker-process.js';
import { frameOf, readFrames } from './frames.js';
import { SparkLog } from './spark-log.js';

export interface SparkOptions {
  /** Default: what Spark's own settings say. */
  master?: string | undefined;
  /** Each `NAME=VALUE`. */
  settings: readonly string[];
  propertiesFile?: string | undefined;
  logFile?: string | undefined;
  /** Local files and directories to ship, beyond those that the plan names. */
  ship: readonly string[];
  /** Told of what the user should know before the job ends. */
  onNotice(message: string): void;
}

export interface TaskId {
  /** Spark's, for this try. */
  id: number;
  index: number;
}

export interface StageListener {
  onRunning(tasks: TaskId[]): void;
  /** It may throw, which fails the stage. */
  onReport(stage: number, task: TaskId, report: Buffer): void;
}

type DriverMessage =
  | { type: 'running'; tasks: TaskId[] }
  | { type: 'report'; stage: number; task: TaskId }
  | { type: 'ended'; error: string | null };

/** Tasks get these as they are here. They travel inside Spark's tasks, not in its settings, which it shows and logs. */
const PASSED_VARIABLES =
  /^(AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|REGION|ENDPOINT_URL(_S3)?|MAX_ATTEMPTS|EC2_METADATA_DISABLED|RE\w+_CHECKSUM_\w+)|SENGI_WEBHDFS_TOKEN|HADOOP_USER_NAME|LANG|LC_\w+|TZ)$/;

/** The JVMs only carry blocks, so their optimising compiler would cost more than it saved. The user's options come later. */
const JAVA_OPTIONS = '-XX:TieredStopAtLevel=1';

const STOP_MS = 20_000;

export class SparkSubmit {
  private readonly child: ChildProcess;
  private readonly log: SparkLog;
  private readonly exited: Promise<unknown>;
  private readonly connected: Promise<Socket>;
  private socket: Socket | undefined;
  private current: (StageListener & { resolve(): void; reject(error: unknown): void }) | undefined;
  private ending: SengiError | undefined;

  constructor({ jobId, pipeDirectory, watchdog }: RunnerContext, options: SparkOptions) {
    this.log = new SparkLog(options);
    const socketPath = join(pipeDirectory, 'spark');
    const server = createServer().listen(socketPath);
    this.connected = once(server, 'connection').then(([socket]) => this.greet(socket));
    this.connected.catch((error) => this.fail(error));

    const program = process.env.SPARK_HOME ? join(process.env.SPARK_HOME, 'bin/spark-submit') : 'spark-submit';
    const driver = createRequire(import.meta.url).resolve('#spark/driver.py');
    const args = [...argumentsOf(options), '--name', `sengi ${jobId}`, driver, socketPath];
    const env = { ...process.env, SPARK_SUBMIT_OPTS: `${JAVA_OPTIONS} ${process.env.SPARK_SUBMIT_OPTS ?? ''}` };
    this.child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const { pid, stdout, stderr } = this.child;
    if (pid !== undefined) watchdog.watchGroup(pid);
    for (const stream of [stdout, stderr]) stream?.setEncoding('utf8').on('data', (text) => this.log.add(text));
    this.child.on('exit', () => killGroup(this.child)); // The driver's Python would keep the pipes open.
    this.exited = once(this.child, 'close')
      .then(
        ([status, signal]) => this.log.endError(signal ? `was killed by ${signal}` : `exited with status ${status}`),
        (error) => notStarted(program, error),
      )
      .then((error) => {
        if (pid !== undefined) watchdog.forgetGroup(pid);
        server.close();
        this.socket?.destroy();
        this.ending = error;
        this.fail(error);
      });
  }

  /** Runs one stage. One call at a time. */
  run(request: object, bodies: readonly Uint8Array[], listener: StageListener): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.ending) throw this.ending;
      this.current = { ...listener, resolve, reject };
      this.connected.then((socket) => send(socket, request, bodies), reject);
    });
  }

  /** Ends the current call to `run`, if there is one. */
  fail(error: unknown): void {
    this.current?.reject(error);
    this.current = undefined;
  }

  /** The driver stops Spark when its socket ends, which frees the cluster at once. */
  async stop(): Promise<void> {
    const timer = setTimeout(() => this.ending || killGroup(this.child), this.socket ? STOP_MS : 0);
    this.socket?.end();
    await this.exited;
    clearTimeout(timer);
  }

  private greet(socket: Socket): Socket {
    this.socket = socket;
    const variables = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name)));
    send(socket, {
      variables,
      defaults: { 'spark.executor.defaultJavaOptions': JAVA_OPTIONS, 'spark.locality.wait': '0' },
    });
    this.listen(socket).catch(() => {}); // The process is ending, and its log says why.
    return socket;
  }

  private async listen(socket: Socket): Promise<void> {
    const frames = readFrames(socket);
    for await (const frame of frames) {
      const message: DriverMessage = JSON.parse(frame.toString());
      const body = message.type === 'report' ? (await frames.next()).value : undefined;
      try {
        if (message.type === 'running') this.current?.onRunning(message.tasks);
        else if (message.type === 'report') body && this.current?.onReport(message.stage, message.task, body);
        else if (message.error !== null) throw this.log.stageError(message.error);
        else this.current?.resolve();
      } catch (error) {
        this.fail(error);
      }
      if (message.type === 'ended') this.current = undefined;
    }
  }
}

function send(socket: Socket, message: object, bodies: readonly Uint8Array[] = []): void {
  socket.write(Buffer.concat([Buffer.from(JSON.stringify(message)), ...bodies].map(frameOf)));
}

function argumentsOf({ master, settings, propertiesFile }: SparkOptions): string[] {
  return [
    ...['--deploy-mode', 'client'],
    ...(master === undefined ? [] : ['--master', master]),
    ...(propertiesFile === undefined ? [] : ['--properties-file', propertiesFile]),
    ...settings.flatMap((setting) => ['--conf', setting]),
  ];
}

function notStarted(program: string, error: unknown): SengiError {
  const fault = errorCode(error) === 'ENOENT' ? 'was not found' : `could not be started: ${errorMessage(error)}`;
  return new SengiError('NO_SPARK', `${program} ${fault}`, {
    remedy: 'Install Spark (`pip install pyspark` will do), and put it on the PATH or set SPARK_HOME.',
  });
}

import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { outputFileSync } from 'fs-extra/esm';
import { onTestFinished } from 'vitest';

export const PROJECT = resolve(import.meta.dirname, '../..');

export interface Outcome {
  status: number | null;
  stdout: string;
  stdoutBytes: Buffer;
  stderr: string;
}

/** A directory that is removed when the current test ends. */
export function temporaryDirectory() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'sengi-test-')));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

/** A working directory with a store and a TMPDIR of its own, and the real `sengi` on the PATH. */
export class Sandbox {
  readonly root = temporaryDirectory();
  readonly dir = join(this.root, 'work');
  readonly home = join(this.root, 'home');
  readonly tmp = join(this.root, 'tmp');
  readonly env: NodeJS.ProcessEnv;

  constructor() {
    const bin = join(this.root, 'bin');
    for (const path of [this.dir, this.tmp, bin]) mkdirSync(path);
    symlinkSync(join(PROJECT, 'bin/sengi.cjs'), join(bin, 'sengi'));
    const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
    // Extra certificates slow every start of Node, and no test needs them.
    this.env = { ...process.env, PATH, SENGI_HOME: this.home, TMPDIR: this.tmp, NODE_EXTRA_CA_CERTS: undefined };
  }

  write(name: string, contents: string | Uint8Array, mode = 0o644) {
    const path = join(this.dir, name);
    outputFileSync(path, contents, { mode });
    return path;
  }

  read(name: string) {
    return readFileSync(join(this.dir, name), 'utf8');
  }

  /** Starts a bash command line, under `pipefail`. Begin it with `exec` to be able to signal sengi itself. */
  start(command: string): { child: ChildProcess; outcome: Promise<Outcome> } {
    const child = spawn('bash', ['-o', 'pipefail', '-c', command], { cwd: this.dir, env: this.env });
    onTestFinished(() => void child.kill('SIGKILL'));
    child.stdin.on('error', () => {});
    const [out, err] = [child.stdout, child.stderr].map((stream) => {
      const pieces: Buffer[] = [];
      stream.on('data', (piece) => pieces.push(piece));
      return pieces;
    });
    const outcome = new Promise<Outcome>((done) =>
      child.on('close', (status) => {
        const stdoutBytes = Buffer.concat(out);
        done({ status, stdoutBytes, stdout: stdoutBytes.toString(), stderr: Buffer.concat(err).toString() });
      }),
    );
    return { child, outcome };
  }

  run(command: string, input: string | Uint8Array = '') {
    const { child, outcome } = this.start(command);
    child.stdin?.end(input);
    return outcome;
  }

  /** The standard output of a command that must succeed. */
  async output(command: string, input?: string | Uint8Array) {
    const { status, stdout, stderr } = await this.run(command, input);
    if (status !== 0) throw new Error(`\`${command}\` exited with ${status}:\n${stderr}`);
    return stdout;
  }
}

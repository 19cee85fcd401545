// Hadoop jobs may ask for bzip2 output, which only the program of that name writes at a useful speed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { SengiError } from '../../base/errors.js';
import type { ByteSource } from '../../io/file-system.js';
import { findOnPath } from './preflight.js';
import { writeAll } from './run-script.js';

export function checkBzip2(): void {
  if (findOnPath('bzip2', { role: 'codec', directory: '/', env: {} })) return;
  throw new SengiError('UNSUPPORTED', 'BZip2Codec needs the bzip2 program', {
    remedy: 'Install it, or use GzipCodec.',
  });
}

export async function* throughBzip2(input: ByteSource): AsyncGenerator<Buffer> {
  const child = spawn('bzip2', ['-c'], { stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.on('error', () => {}); // Its status tells.
  const fed = writeAll(child.stdin, input, 0);
  const ended = Promise.all([once(child, 'exit'), fed]);
  ended.catch(() => child.kill('SIGKILL'));
  try {
    yield* child.stdout;
    const [[status, signal]] = await ended;
    if (status !== 0) throw new SengiError('SCRIPT_FAILED', `bzip2 ended with ${signal ?? `status ${status}`}`);
  } finally {
    child.kill('SIGKILL');
    await fed.catch(() => {}); // `input` uses the task's memory, so it must be at rest before the task ends.
  }
}

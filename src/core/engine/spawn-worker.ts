// Starts the process of a worker, which needs to know nothing yet: its settings are its first message.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

/** A global, since the bundle that starts that process is not the one that runs the job. */
const EARLY = Symbol.for('sengi.earlyWorker');
const holder = globalThis as { [EARLY]?: { program: string; child: ChildProcess } };

/** For a command that is about to run a job: its first worker then starts while the command is still loading. */
export function spawnEarly(program: string): void {
  const child = spawnWorker(program);
  holder[EARLY] = { program, child };
  // One that ends before it is wanted is forgotten.
  for (const event of ['error', 'exit']) child.once(event, () => delete holder[EARLY]);
}

/** The process leads a group of its own, and ends when this one does. */
export function spawnWorker(program: string): ChildProcess {
  const early = holder[EARLY];
  if (early?.program === program && delete holder[EARLY]) return early.child;
  // Every command loads this file, and most have no use for that module.
  const child = process.getBuiltinModule('node:child_process').spawn(process.execPath, [program], {
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  // The scheduler keeps this process alive while tasks run. Idle workers must not, or a flow that is stuck never ends.
  for (const held of [child, child.channel, child.stdout as Socket | null, child.stderr as Socket | null])
    held?.unref();
  return child;
}

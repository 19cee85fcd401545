// A script's standard error, as Hadoop Streaming reads it: `reporter:counter:GROUP,NAME,AMOUNT` and
// `reporter:status:TEXT` are reports, and every other line is for the log.
import type { Readable } from 'node:stream';
import { LOG_CHARS } from '../../engine/protocol.js';
import type { Task } from '../../engine/task.js';

const COUNTER = /^reporter:counter:\s*([^,]*),([^,]*),([-+]?\d+)\s*$/;
const STATUS = /^reporter:status:(.*)/;

export async function readReports(stderr: Readable, task: Task): Promise<void> {
  let rest = '';
  for await (const text of stderr.setEncoding('utf8')) {
    const lines = (rest + text).split('\n');
    rest = lines.pop()!.slice(-LOG_CHARS); // A progress bar may never end its line.
    for (const line of lines) readLine(line, task);
  }
  if (rest) readLine(rest, task);
}

function readLine(line: string, task: Task): void {
  const counter = COUNTER.exec(line);
  const status = STATUS.exec(line);
  if (counter) {
    task.addToCounter(counter[1]!, counter[2]!, Number(counter[3]));
    task.progress(0);
  } else if (status) task.setStatus(status[1]!.trim());
  else task.log(`${line}\n`);
}

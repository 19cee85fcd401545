// A script's standard error, as Hadoop Streaming reads it: `reporter:counter:GROUP,NAME,AMOUNT` and
// `reporter:status:TEXT` are reports, and every other line is for the log.
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import split from 'split2';
import { MIB } from '../../base/units.js';
import type { Task } from '../../engine/task.js';

const COUNTER = /^reporter:counter:\s*([^,]*),([^,]*),([-+]?\d+)\s*$/;
const STATUS = /^reporter:status:(.*)/;

/** A longer line is left out of the log. */
const LINE_LIMIT = { maxLength: MIB, skipOverflow: true };

export async function readReports(stderr: Readable, task: Task): Promise<void> {
  // A progress bar may never print a newline, so its carriage returns end lines too, as they do for Hadoop.
  const lines = split(/\r\n?|\n/, (line) => readLine(line, task), LINE_LIMIT);
  await pipeline(stderr, lines);
}

function readLine(line: string, task: Task): void {
  const counter = COUNTER.exec(line);
  const status = STATUS.exec(line);
  task.progress(0);
  if (counter) task.addToCounter(counter[1]!, counter[2]!, Number(counter[3]));
  else if (status) task.setStatus(status[1]!.trim());
  else task.log(`${line}\n`);
}

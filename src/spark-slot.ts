// The program that Spark's glue starts for each core of an executor. Its watchdog clears up when it exits.
import { serveTasks } from './core/engine/spark/slot.js';

const write = (frame: Buffer): Promise<void> =>
  new Promise((resolve, reject) => process.stdout.write(frame, (error) => (error ? reject(error) : resolve())));

void serveTasks(process.stdin, write).then(() => process.exit());

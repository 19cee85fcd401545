// The program of a worker process. It stands above every layer, because it lists the modules that a plan can name.
import type { Assignment, WorkerSettings } from './core/engine/protocol.js';
import { type ModuleTable, TaskRunner } from './core/engine/task-runner.js';

const MODULES: ModuleTable = {
  hadoop: () => import('./core/jobs/hadoop/tasks.js'),
  streaming: () => import('./core/jobs/streaming/tasks.js'),
  'table-import': () => import('./core/jobs/table-import/tasks.js'),
  flow: () => import('./core/flow/steps/index.js'),
  pipeline: () => import('./core/flow/graph/run-steps.js'),
  sql: () => import('./core/sql/run/steps.js'),
  'total-order': () => import('./core/jobs/total-order.js'),
};

let runner: TaskRunner | undefined;
process.on('message', (message) => {
  if (runner) runner.run(message as Assignment);
  else runner = new TaskRunner(message as WorkerSettings, MODULES, (answer) => process.send!(answer));
});
// The coordinator is gone. Its watchdog does the same, for a worker too busy to notice.
process.on('disconnect', () => process.kill(-process.pid, 'SIGKILL'));

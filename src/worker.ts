// The program of a worker process. It stands above every layer, because it lists the modules that a plan can name.
import type { Assignment } from './core/engine/protocol.js';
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

const runner = new TaskRunner(JSON.parse(process.argv[2]!), MODULES, (message) => process.send!(message));
process.on('message', (assignment) => runner.run(assignment as Assignment));
// The coordinator is gone. Its watchdog does the same, for a worker too busy to notice.
process.on('disconnect', () => process.kill(-process.pid, 'SIGKILL'));

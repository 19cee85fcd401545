import type { Config } from '@oclif/core';
import { SengiError } from '../../core/base/errors.js';
import { resolveHome } from '../../core/dfs/home.js';
import { nodeDisk } from '../../core/disk/node-disk.js';
import type { Rerun } from '../../core/engine/job-options.js';
import type { JobFlags } from '../job.js';
import type { JobCommand } from './job-command.js';

const COMMANDS: Record<string, () => Promise<{ default: new (argv: string[], config: Config) => JobCommand }>> = {
  'mr:run': () => import('../../commands/mr/run.js'),
  'mr:streaming': () => import('../../commands/mr/streaming.js'),
};

/** Runs a job's command line again in this process, in the directory where it was first run. */
export async function rerunCommand(rerun: Rerun, flags: JobFlags, config: Config): Promise<void> {
  const { id, command = [], directory } = rerun.record;
  const commandId = command.slice(0, 2).join(':');
  const load = COMMANDS[commandId];
  if (load === undefined) {
    throw new SengiError('CANNOT_RERUN', `job ${id} was not started by \`mr run\` or \`mr streaming\``, {
      remedy: 'Run it again the way it was started.',
    });
  }
  const instance = new (await load()).default(command.slice(2), config);
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  instance.id = commandId;
  instance.overrides = { ...Object.fromEntries(given), home: resolveHome(flags.home), rerun };
  if (nodeDisk.stat(directory)?.kind !== 'directory') {
    throw new SengiError('CANNOT_RERUN', `job ${id} ran in ${directory}, which is gone`, {
      remedy: 'Put that directory back, or start the job anew.',
    });
  }
  process.chdir(directory);
  await instance.run();
}

import { resolve } from 'node:path';
import { jobFlags } from '../../cli/job.js';
import { jobArg } from '../../cli/mr/inspect.js';
import { rerunCommand } from '../../cli/mr/rerun.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { SengiError } from '../../core/base/errors.js';
import { History } from '../../core/engine/history/history.js';

export default class MrResume extends SengiCommand {
  static override summary = 'Finish a job that failed or was stopped';
  static override description =
    'Runs only the tasks that are unfinished, or whose input or script has changed. Flags given here replace those that the job had.';
  static override examples = ['sengi mr resume', 'sengi mr resume k3x9 --workers 1'];
  static override args = { job: jobArg };
  static override flags = jobFlags;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrResume);
    const { record } = new History(flags.home).open(args.job);
    if (record.state === 'running' || record.state === 'succeeded') {
      const reason = record.state === 'running' ? 'is still running' : 'has succeeded';
      throw new SengiError('CANNOT_RERUN', `job ${record.id} ${reason}, so there is nothing to resume`);
    }
    await rerunCommand({ record }, { ...flags, scratch: flags.scratch && resolve(flags.scratch) }, this.config);
  }
}

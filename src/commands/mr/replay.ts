import { Args, Flags } from '@oclif/core';
import { findTask, requiredJobArg } from '../../cli/mr/inspect.js';
import { rerunCommand } from '../../cli/mr/rerun.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { History } from '../../core/engine/history/history.js';

export default class MrReplay extends SengiCommand {
  static override summary = 'Run one task of a job again, and print what its script prints';
  static override description =
    "It uses the scripts as they are now, and changes neither the job nor the job's output.";
  static override examples = ['sengi mr replay k3x9 map-3', 'sengi mr replay k3x9 reduce-0 --print-input > lines.txt'];
  static override args = {
    job: requiredJobArg,
    task: Args.string({ description: 'A task, such as map-3', required: true }),
  };
  static override flags = {
    'print-input': Flags.boolean({ summary: 'Print the lines that the script would read, and do not run it' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrReplay);
    const view = new History(flags.home).open(args.job);
    const replay = { ...findTask(view, args.task), mode: flags['print-input'] ? 'input' : 'output' } as const;
    await rerunCommand({ record: view.record, replay }, { home: flags.home }, this.config);
  }
}

import { requiredJobArg } from '../../cli/mr/inspect.js';
import { printNotice } from '../../cli/output.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { History } from '../../core/engine/history/history.js';

export default class MrKill extends SengiCommand {
  static override summary = 'Stop a running job, and wait until its processes are gone';
  static override examples = ['sengi mr kill k3x9'];
  static override args = { job: requiredJobArg };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrKill);
    const view = new History(flags.home).open(args.job);
    await view.kill();
    const { id, state } = view.record;
    printNotice(state === 'killed' ? `Killed job ${id}.` : `Job ${id} ended by itself: its state is ${state}.`);
  }
}

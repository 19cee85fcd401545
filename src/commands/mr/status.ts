import { jobArg, jsonFlag } from '../../cli/mr/inspect.js';
import { statusLines } from '../../cli/mr/status-lines.js';
import { printJson, printLines } from '../../cli/output.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { History } from '../../core/engine/history/history.js';
import { statusOf } from '../../core/engine/history/status.js';

export default class MrStatus extends SengiCommand {
  static override summary = "Show a running or ended job: its stages, counters, reducers' loads and heaviest keys";
  static override args = { job: jobArg };
  static override flags = jsonFlag;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrStatus);
    const status = statusOf(new History(flags.home).open(args.job));
    await (flags.json ? printJson(status) : printLines(statusLines(status)));
  }
}

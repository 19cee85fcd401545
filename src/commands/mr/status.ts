import { writeFile } from 'node:fs/promises';
import { Flags } from '@oclif/core';
import { jsonFlag } from '../../cli/flags.js';
import { jobArg } from '../../cli/mr/inspect.js';
import { statusLines } from '../../cli/mr/status-lines.js';
import { printJson, printLines, writeOutput } from '../../cli/output.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { History } from '../../core/engine/history/history.js';
import { statusOf } from '../../core/engine/history/status.js';
import { concerning } from '../../core/io/path-error.js';

export default class MrStatus extends SengiCommand {
  static override summary = "Show a running or ended job: its stages, counters, reducers' loads and heaviest keys";
  static override examples = ['sengi mr status', 'sengi mr status k3x9 --html job.html'];
  static override args = { job: jobArg };
  static override flags = {
    json: jsonFlag,
    html: Flags.string({ summary: "Save the job's status page as one file", helpValue: 'FILE', exclusive: ['json'] }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(MrStatus);
    const view = new History(flags.home).open(args.job);
    if (flags.html !== undefined) {
      const page = (await import('../../core/serve/status/document.js')).savedJobPage(view);
      return flags.html === '-' ? writeOutput(page) : concerning({ shown: flags.html }, writeFile(flags.html, page));
    }
    const status = statusOf(view);
    await (flags.json ? printJson(status) : printLines(statusLines(status)));
  }
}

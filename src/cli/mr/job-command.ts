import type { Job } from '../../core/engine/job.js';
import { type JobFlags, runJobCommand } from '../job.js';
import { SengiCommand } from '../sengi-command.js';

/** A command whose job `mr resume` and `mr replay` can run again, from the arguments that the history holds. */
export abstract class JobCommand extends SengiCommand {
  /** What they put in place of its own flags. */
  overrides: JobFlags = {};

  protected runJob(flags: JobFlags, work: (job: Job) => Promise<unknown>): Promise<void> {
    return runJobCommand({ ...flags, ...this.overrides, command: [...this.id!.split(':'), ...this.argv] }, work);
  }
}

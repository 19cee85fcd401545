// Runs SQL from a program.
import type { Row, Value } from './core/formats/values.js';
import { type JobSettings, withLibraryJob } from './library-job.js';

export interface SqlOptions extends JobSettings {
  /** The values of `?`, or of `$1`, `$2`… They never become part of the statement's text. */
  parameters?: readonly Value[];
  /** In CSV, neither adds nor removes the apostrophe that keeps text such as `=1+1` from running in a spreadsheet. */
  exactText?: boolean;
  /** Default: `process.emitWarning`. */
  onWarning?: (message: string) => void;
  /** Takes the rows in batches as they come, in place of their being returned. The job waits for its promise. */
  onRows?: (rows: Row[]) => void | Promise<void>;
}

/** Runs the statements, and returns the rows of the last one that gives any. */
export async function sql(text: string, options: SqlOptions = {}): Promise<Row[]> {
  const [{ Script }, { Session }, { RowCollector }] = await Promise.all([
    import('./core/sql/script.js'),
    import('./core/sql/session.js'),
    import('./core/sql/row-collector.js'),
  ]);
  const { parameters, exactText, onRows, onWarning } = options;
  const [script, collector] = [new Script(text, new Session(exactText), parameters), new RowCollector(onRows)];
  await withLibraryJob(options, { writeOutput: (bytes) => collector.write(bytes) }, async (job) => {
    await script.run(job, collector);
    for (const message of job.report.warnings) (onWarning ?? process.emitWarning)(message);
  });
  return collector.rows;
}

// The library's way to import and export tables. Each loads its code on first use.
import { parseSize } from './core/base/units.js';
import type { FormatOptions } from './core/formats/format.js';
import type { ExportOptions } from './core/io/table-export.js';
import type { ImportOutcome } from './core/jobs/table-import/import.js';
import type { Tables } from './core/table/api.js';
import type { Naming } from './core/table/records.js';
import { StoreTables } from './core/table/tables.js';

/** Paths are local unless they begin with `hdfs://`. */
export interface SengiTables extends Tables {
  /** Loads files of rows all at once, as `sengi table import` does. It creates a table that does not exist. */
  import(name: string, files: string | readonly string[], options?: ImportOptions): Promise<ImportResult>;
  /** Saves a table as a file from which `import` restores it. */
  export(name: string, file: string, options?: ExportOptions): Promise<void>;
}

export interface ImportOptions extends Naming, FormatOptions {
  /** A file for the bad rows, the first of which otherwise fails the import. */
  rejects?: string;
  /** Replaces all that the table holds. */
  overwrite?: boolean;
  workers?: number;
  /** For all the workers' buffers together: bytes, or a size such as `512M`. */
  memory?: number | string;
  signal?: AbortSignal;
}

export interface ImportResult extends ImportOutcome {
  /** The place and fault of the first bad rows, and whether keys came more than once. */
  warnings: string[];
}

export class TablesWithFiles extends StoreTables implements SengiTables {
  async import(name: string, files: string | readonly string[], options: ImportOptions = {}): Promise<ImportResult> {
    const { withJob } = await import('./core/engine/job.js');
    const { parseFileLocation } = await import('./core/io/location.js');
    const { importTable } = await import('./core/jobs/table-import/import.js');
    const { key, family, skipEmpty, rejects, overwrite, workers, memory, signal, ...format } = options;
    const spec = {
      table: name,
      inputs: [files].flat().map((path) => parseFileLocation(path, 'local')),
      naming: { key, family, skipEmpty },
      format,
      rejects: rejects === undefined ? undefined : parseFileLocation(rejects, 'local'),
      overwrite,
    };
    const { store } = this.host;
    const jobOptions = {
      openStore: async () => store,
      writeOutput: async () => {}, // An import has no standard output.
      memoryBytes: typeof memory === 'string' ? parseSize(memory) : memory,
      history: { home: store.home, name: `table import ${name}` },
      workers,
      signal,
    };
    return withJob(jobOptions, async (job) => ({
      ...(await importTable(job, spec)),
      warnings: [...job.report.warnings],
    }));
  }

  async export(name: string, file: string, options?: ExportOptions): Promise<void> {
    const { exportTable } = await import('./core/io/table-export.js');
    await exportTable(await this.open(name), file, options);
  }
}

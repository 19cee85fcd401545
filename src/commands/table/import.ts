import { Args, Flags } from '@oclif/core';
import { jobFlags, runJobCommand } from '../../cli/job.js';
import { printable, printNotice } from '../../cli/output.js';
import { SengiCommand } from '../../cli/sengi-command.js';
import { tableArg } from '../../cli/table/arguments.js';
import { formatFlags, formatOptionsOf } from '../../cli/table/format-flags.js';
import { parseSize, plural } from '../../core/base/units.js';
import { parseFileLocation, parseLocation } from '../../core/io/location.js';
import { type ImportOutcome, importTable } from '../../core/jobs/table-import/import.js';

export default class TableImport extends SengiCommand {
  static override summary = 'Load files of rows into a table, all at once';
  static override description = `Reads CSV, TSV, JSON Lines, Parquet and Avro, compressed or not. Each field of a row \
becomes a cell, and what \`export\` wrote is restored as it was. A table that does not exist is created. A bad row stops \
the import and changes nothing, unless --rejects takes it.`;
  static override examples = [
    'sengi table import users users.csv --key id --family info',
    'sengi table import users 2024-*.jsonl.gz --key id --rejects bad.jsonl',
    'sengi table import pages backup.jsonl.zst',
  ];
  static override strict = false;
  static override args = {
    table: tableArg,
    file: Args.string({
      description: 'Local files or directories, hdfs:///PATH in the store, or - for standard input',
      required: true,
    }),
  };
  static override flags = {
    key: Flags.string({ char: 'k', summary: 'The field that holds the row key', helpValue: 'FIELD' }),
    family: Flags.string({
      char: 'f',
      summary: "For fields not named FAMILY:QUALIFIER (default: the table's only family)",
      helpValue: 'NAME',
    }),
    'skip-empty': Flags.boolean({ summary: 'Make no cell of an empty field' }),
    rejects: Flags.string({ summary: 'Write bad rows to this file, and load the rest', helpValue: 'FILE' }),
    overwrite: Flags.boolean({ summary: 'Replace all that the table holds, once the import has succeeded' }),
    ...formatFlags,
    'split-size': Flags.string({ summary: 'The input of one task (default: 1M to 64M, by size)', helpValue: 'SIZE' }),
    ...jobFlags,
  };

  async run(): Promise<void> {
    const { args, argv, flags } = await this.parse(TableImport);
    const spec = {
      table: args.table,
      inputs: (argv.slice(1) as string[]).map((text) => parseLocation(text, 'local')),
      naming: { key: flags.key, family: flags.family, skipEmpty: flags['skip-empty'] },
      format: formatOptionsOf(flags),
      rejects: flags.rejects === undefined ? undefined : parseFileLocation(flags.rejects, 'local'),
      overwrite: flags.overwrite,
      splitBytes: flags['split-size'] === undefined ? undefined : parseSize(flags['split-size']),
    };
    let outcome!: ImportOutcome;
    await runJobCommand(flags, async (job) => {
      outcome = await importTable(job, spec);
    });
    const { records, rejected, isCreated } = outcome;
    const table = `${isCreated ? 'the new ' : ''}table "${args.table}"`;
    if (!flags.quiet) printNotice(`Imported ${plural(records, 'record')} into ${table}.`);
    if (rejected > 0) printNotice(`Rejected ${plural(rejected, 'record')}: see ${printable(flags.rejects!)}.`);
  }
}

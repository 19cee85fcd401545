import { Args, Flags } from '@oclif/core';
import { printNotice, writeOutput } from '../../cli/output.js';
import { withProgress } from '../../cli/progress.js';
import { readOptionsOf, rowRangeOf, scanFlags, tableArg } from '../../cli/table/arguments.js';
import { ROW_FORMATS } from '../../cli/table/format-flags.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { SengiError } from '../../core/base/errors.js';
import { formatSize } from '../../core/base/units.js';
import { checkWritable, codecOfName, compress } from '../../core/formats/compression.js';
import { formatOfName } from '../../core/formats/formats.js';
import { FileSystems } from '../../core/io/file-systems.js';
import { parseFileLocation, parseLocation } from '../../core/io/location.js';
import { findDestination, writeTo } from '../../core/io/shell/destination.js';
import { StoreFileSystem } from '../../core/io/store-file-system.js';
import { encodeRecords, wideRecords } from '../../core/table/export.js';
import { CELL_COLUMNS, cellRecords } from '../../core/table/records.js';
import { textOrEscaped } from '../../core/table/text/escapes.js';

export default class TableExport extends TableCommand {
  static override summary = 'Save a table as a file from which `import` restores every byte and version';
  static override description =
    'The file has a record for each cell. Its name chooses the format and the compression, as in backup.csv.gz.';
  static override examples = [
    'sengi table export pages pages.jsonl.zst',
    'sengi table export pages | sengi table import copy -',
    'sengi table export users users.parquet --wide',
  ];
  static override args = {
    table: tableArg,
    file: Args.string({ description: 'A local file, or hdfs:///PATH in the store (default: standard output)' }),
  };
  static override flags = {
    format: Flags.option({ options: ROW_FORMATS, summary: "Default: by the file's name, or else jsonl" })(),
    wide: Flags.boolean({
      summary: 'A record for each row, with the newest value of each column as text',
      exclusive: ['versions'],
    }),
    force: Flags.boolean({ char: 'f', summary: 'Replace the file if it exists' }),
    ...scanFlags,
    versions: Flags.string({ summary: 'How many versions of each column (default: all)', helpValue: 'N|all' }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableExport);
    const { file = '-' } = args;
    const toOutput = parseLocation(file, 'local').kind === 'stdio';
    const format = flags.format ?? ROW_FORMATS.find((each) => each === formatOfName(file)) ?? 'jsonl';
    const codec = codecOfName(file);
    if (codec) checkWritable(codec);
    if (toOutput && process.stdout.isTTY) {
      throw new SengiError(
        'USAGE',
        'an export holds the stored bytes as they are, so it is not written to a terminal',
        {
          remedy: 'Name a file or use a pipe. `sengi table scan` shows rows.',
        },
      );
    }
    const options = {
      ...rowRangeOf(flags),
      ...readOptionsOf({ ...flags, versions: flags.versions ?? (flags.wide ? '1' : 'all') }),
    };
    await this.withTable(args.table, flags, (table) =>
      table.scan(options).repeatedly(async (read) => {
        const list = flags.wide
          ? wideRecords(read, textOrEscaped)
          : { columns: CELL_COLUMNS, records: cellRecords(read()) };
        let size = 0;
        async function* bytes(): AsyncGenerator<Uint8Array> {
          const plain = encodeRecords(format, list);
          for await (const piece of codec ? compress(codec, plain) : plain) {
            size += piece.length;
            yield piece;
          }
        }
        if (toOutput) {
          for await (const piece of bytes()) await writeOutput(piece);
          return;
        }
        const files = new FileSystems(async () => new StoreFileSystem(table.set.host.store));
        const destination = await findDestination(files, parseFileLocation(file, 'local'), 1);
        const save = (): Promise<void> => writeTo(destination, bytes(), { overwrite: flags.force });
        await withProgress(() => `Exporting ${table.name}: ${formatSize(size)}`, save);
        printNotice(`Exported table "${table.name}" as ${formatSize(size)} of ${format}.`);
      }),
    );
  }
}

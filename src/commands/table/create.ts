import { Flags } from '@oclif/core';
import { bytesOf, escapeFlags, FAMILY_SYNTAX, parseFamily, tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { parseSize } from '../../core/base/units.js';

const repeated = { multiple: true, multipleNonGreedy: true } as const;

export default class TableCreate extends TableCommand {
  static override summary = 'Create a table';
  static override description =
    'A family keeps every version of its columns, unless its policy limits their number or age. Reads show the newest.';
  static override examples = [
    'sengi table create pages --family content --family anchor',
    'sengi table create hits --family day,versions=1,age=30d --split h --split p',
  ];
  static override args = { table: tableArg };
  static override flags = {
    family: Flags.string({
      char: 'f',
      summary: 'A column family',
      helpValue: FAMILY_SYNTAX,
      required: true,
      ...repeated,
    }),
    split: Flags.string({ summary: 'A row at which a tablet begins', helpValue: 'ROW', ...repeated }),
    'tablet-size': Flags.string({ summary: 'The size at which a tablet splits (default: 512M)', helpValue: 'SIZE' }),
    'memtable-size': Flags.string({
      summary: 'The size at which a memtable is flushed (default: 32M)',
      helpValue: 'SIZE',
    }),
    'block-size': Flags.string({ summary: "The size of an SSTable's blocks (default: 2K)", helpValue: 'SIZE' }),
    replication: Flags.integer({ summary: "How many replicas to keep (default: the store's)", helpValue: 'N', min: 1 }),
    ...escapeFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableCreate);
    const size = (text: string | undefined): number | undefined => (text === undefined ? undefined : parseSize(text));
    const options = {
      families: flags.family.map(parseFamily),
      splits: flags.split?.map((row) => bytesOf(row, flags)),
      tabletBytes: size(flags['tablet-size']),
      memtableBytes: size(flags['memtable-size']),
      blockBytes: size(flags['block-size']),
      replication: flags.replication,
    };
    await this.withTables(flags, (tables) => tables.create(args.table, options));
  }
}

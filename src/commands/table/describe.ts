import { Flags } from '@oclif/core';
import { alignColumns, printLines } from '../../cli/output.js';
import { formatPolicy, tableArg } from '../../cli/table/arguments.js';
import { TableCommand } from '../../cli/table/table-command.js';
import { formatCount, formatSize, plural } from '../../core/base/units.js';
import type { TableDescription, TabletDescription } from '../../core/table/api.js';
import { escaped, safeJson } from '../../core/table/text/escapes.js';
import { TEXT_OR_BASE64 } from '../../core/table/text/spelling.js';

export default class TableDescribe extends TableCommand {
  static override summary = "Show a table's families, tablets, SSTables and sizes";
  static override examples = ['sengi table describe pages'];
  static override args = { table: tableArg };
  static override flags = { json: Flags.boolean({ summary: 'Print it as JSON' }) };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TableDescribe);
    const description = await this.withTable(args.table, flags, (table) => table.describe());
    await printLines(flags.json ? [asJson(description)] : asLines(description));
  }
}

function asJson(table: TableDescription): string {
  const bound = (row: Buffer | undefined): unknown => (row ? TEXT_OR_BASE64.spell(row) : null);
  const tablets = table.tablets.map((tablet) => ({ ...tablet, start: bound(tablet.start), end: bound(tablet.end) }));
  return safeJson({ ...table, tablets });
}

function asLines({ name, families, tablets, tabletBytes, replication }: TableDescription): string[] {
  const total = formatSize(tablets.reduce((sum, tablet) => sum + sizeOf(tablet), 0));
  const rows = tablets.flatMap((tablet) => [
    [rangeOf(tablet), formatSize(sizeOf(tablet))],
    ['  log', formatSize(tablet.memtableBytes)],
    ...tablet.sstables.map((each) => [`  SSTable ${each.name}`, formatSize(each.bytes), formatCount(each.entries)]),
  ]);
  return [
    `${name}: ${total} in ${plural(tablets.length, 'tablet')} of up to ${formatSize(tabletBytes)}, ${plural(replication, 'replica')}`,
    '',
    ...alignColumns([['FAMILY', 'KEEPS'], ...families.map((family) => [family.name, formatPolicy(family)])]),
    '',
    ...alignColumns([['TABLET', 'SIZE', 'ENTRIES'], ...rows], [1, 2]),
  ];
}

function sizeOf({ memtableBytes, sstables }: TabletDescription): number {
  return sstables.reduce((sum, { bytes }) => sum + bytes, memtableBytes);
}

function rangeOf({ start, end }: TabletDescription): string {
  const bounds = [start && `from "${escaped(start)}"`, end && `before "${escaped(end)}"`];
  return bounds.filter(Boolean).join(', ') || 'all rows';
}

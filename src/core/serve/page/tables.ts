import { formatCount, formatDuration, formatSize } from '../../base/units.js';
import type { Family } from '../../table/api.js';
import type { RowsData, TableData } from '../status/tables.js';
import { type Content, h } from './dom.js';
import { addressOf, ask, link, stillView, type View } from './view.js';
import { code, empty, facts, formatTime, note, searchBox, section, table } from './widgets.js';

export function tablesView(): View {
  return stillView(async () => {
    const rows = (await ask<TableData[]>('tables')).map((each) => [
      link('table', { name: each.name }, each.name),
      h('span.long', {}, each.families.map(({ name }) => name).join(', ')),
      formatCount(each.tablets.length),
      sizeOf(each),
    ]);
    const none = empty('There is no table yet. ', code('sengi table create'), ' makes one.');
    return section('Tables', rows.length > 0 ? table(['Name', 'Families', '#Tablets', '#Size'], rows) : none);
  });
}

export function tableView(query: URLSearchParams): View {
  const [name = '', prefix = '', start = ''] = ['name', 'prefix', 'start'].map((key) => query.get(key) ?? '');
  return stillView(async () => {
    const [data, { rows, next }] = await Promise.all([
      ask<TableData>('table', { name }),
      ask<RowsData>('rows', { name, prefix, start }),
    ]);
    const pages = h(
      'div.pages',
      {},
      searchBox('Keys that start with…', prefix, (text) => location.assign(addressOf('table', { name, prefix: text }))),
      start && link('table', { name, prefix }, 'First page'),
      next && link('table', { name, prefix, start: next }, 'Next page'),
    );
    const cells = table(['Row', 'Column', 'Value', '#Written'], rows.flatMap(cellRows));
    return [
      h('h1', {}, name),
      facts({
        Families: data.families.map(describeFamily).join(', '),
        Size: sizeOf(data),
        Replicas: `${data.replication}`,
        'Tablets split at': formatSize(data.tabletBytes),
      }),
      section(['Tablets ', note(formatCount(data.tablets.length))], h('div.short', {}, tabletTable(data))),
      section('Rows', pages, rows.length > 0 ? cells : empty('No rows.')),
    ];
  });
}

const sizeOf = ({ tablets }: TableData): string =>
  formatSize(tablets.reduce((sum, { bytes, memtableBytes }) => sum + bytes + memtableBytes, 0));

function describeFamily({ name, maxVersions, maxAgeMs }: Family): string {
  const limits = [maxVersions && `keeps ${maxVersions}`, maxAgeMs && `for ${formatDuration(maxAgeMs)}`].filter(Boolean);
  return limits.length > 0 ? `${name} (${limits.join(' ')})` : name;
}

function tabletTable({ name, tablets }: TableData): HTMLElement {
  const rows = tablets.map(({ start, end, memtableBytes, sstables, bytes, entries }) => [
    link('table', { name, start }, start ? h('code.long', {}, start) : 'the first row'),
    end ? h('code.long', {}, end) : note('the end'),
    ...[formatSize(memtableBytes), formatCount(sstables), formatSize(bytes), formatCount(entries)],
  ]);
  return table(['From', 'Up to', '#Memtable', '#SSTables', '#Their size', '#Their entries'], rows);
}

function cellRows({ key, cells, cellCount }: RowsData['rows'][number]): Content[][] {
  const rows: Content[][] = cells.map(({ column, value, wholeBytes, timestamp }, i) => [
    i === 0 && h('code.long', {}, key),
    h('code.long', {}, column),
    h('span.long', {}, value, wholeBytes !== undefined && note(`… ${formatSize(wholeBytes)} in all`)),
    h('span.note', { title: timestamp }, formatTime(timestamp / 1000)),
  ]);
  if (cellCount > cells.length) rows.push(['', note(`${formatCount(cellCount - cells.length)} more`), '', '']);
  return rows;
}

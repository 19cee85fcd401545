// What a table should hold, as plain maps. Keys and values are Latin-1, so that strings order as bytes do.
export const bytes = (text) => Buffer.from(text, 'latin1');
export const text = (buffer) => buffer.toString('latin1');

/** Timestamps from here up stand for assigned ones, of which only the order is known. */
const ASSIGNED = 1e15;
const KEPT = { a: Infinity, v: 2 };

export const FAMILIES = ['a', { name: 'v', maxVersions: KEPT.v }];

const matches = (column, wanted) => !wanted || wanted.some((each) => column === each || column[0] === each);
const shown = (timestamp) => (timestamp >= ASSIGNED ? 'assigned' : timestamp);

export const cellsOf = (row) =>
  row?.cells.map((cell) => [`${cell.family}:${text(cell.qualifier)}`, shown(cell.timestamp), text(cell.value)]) ?? [];

export class Model {
  /** For each row, its cells as [column, timestamp, value], in order. */
  rows = new Map();
  clock = ASSIGNED;

  clone() {
    return Object.assign(new Model(), { rows: new Map(this.rows), clock: this.clock });
  }

  put(row, column, value, timestamp = ++this.clock) {
    const others = (this.rows.get(row) ?? []).filter((cell) => cell[0] !== column || cell[1] !== timestamp);
    const cells = [...others, [column, timestamp, value]];
    cells.sort((a, b) => (a[0] === b[0] ? b[1] - a[1] : a[0] < b[0] ? -1 : 1));
    this.rows.set(
      row,
      cells.filter((cell, i) => cells[i - KEPT[cell[0][0]]]?.[0] !== cell[0]),
    );
  }

  delete(row, { columns, timestamp } = {}) {
    const cells = this.rows.get(row) ?? [];
    const left = cells.filter(
      (cell) => !matches(cell[0], columns) || (timestamp !== undefined && cell[1] !== timestamp),
    );
    this.rows.set(row, left);
    return cells.length - left.length;
  }

  newest(row, column) {
    return this.rows.get(row)?.find((cell) => cell[0] === column)?.[2];
  }

  get(row, { columns, versions = 1, since = 0, until = Infinity } = {}) {
    return (this.rows.get(row) ?? [])
      .filter(([column, timestamp]) => matches(column, columns) && timestamp >= since && timestamp < until)
      .filter((cell, i, cells) => cells[i - versions]?.[0] !== cell[0])
      .map(([column, timestamp, value]) => [column, shown(timestamp), value]);
  }

  scan({ prefix = '', start = '', end, reverse, limit, ...options } = {}) {
    const keys = [...this.rows.keys()].filter((row) => row.startsWith(prefix) && row >= start && !(row >= end)).sort();
    const rows = keys.map((row) => [row, this.get(row, options)]).filter(([, cells]) => cells.length > 0);
    return (reverse ? rows.reverse() : rows).slice(0, limit);
  }
}

// Files, or the tablets of a table, as a source. Conditions rule out partitions, ranges of rows and row groups.
import { SengiError } from '../../base/errors.js';
import { formatSize, plural } from '../../base/units.js';
import type { Value } from '../../formats/values.js';
import type { InputFile } from '../../io/inputs.js';
import { planSplits } from '../../io/splits.js';
import { splitTasks } from '../../jobs/split-tasks.js';
import { orderOf } from '../functions/compare.js';

import { type Expr, idsOf, isVolatile, isWidening, type Literal, usesOnly } from '../plan/expr.js';
import type { Scan } from '../plan/node.js';
import { compileOverRow } from '../run/code.js';
import type { Bound, FileOrigin } from '../run/kernel-spec.js';
import type { Reading, Source, SourceField } from './source.js';

export interface PartitionFile extends InputFile {
  /** The values of the partition columns. */
  partition: Value[];
}

export interface FileSet {
  /** For EXPLAIN. */
  name: string;
  files: PartitionFile[];
  origin: Omit<FileOrigin, 'picks' | 'bounds'>;
  /** Those that the files hold, and then the partition columns. */
  fields: SourceField[];
  rows: number;
  /** For a table: cuts the tablets down to a range of row keys. */
  narrow?: ((files: InputFile[], keys: { start?: string; end?: string }) => InputFile[]) | undefined;
}

export class FileSource implements Source {
  readonly fields: readonly SourceField[];
  readonly rows: number;

  constructor(private readonly set: FileSet) {
    this.fields = set.fields;
    this.rows = set.rows;
  }

  plan(picks: Scan['picks'], terms: readonly Expr[]): Reading {
    const { name, origin, narrow } = this.set;
    const bounds = picks.flatMap((pick) => (pick.field < origin.fields.length ? boundsOf(pick, terms) : []));
    const keys = narrow && bounds.find(({ field }) => field === 0);
    let files: InputFile[] = this.inPartitions(picks, terms);
    const notes = [
      `${files.length < this.set.files.length ? `${files.length} of ` : ''}${plural(this.set.files.length, narrow ? 'tablet' : 'file')}`,
    ];
    if (keys && origin.fields[0]!.type.kind === 'string') {
      const { min, max } = keys as { min?: string; max?: string };
      files = narrow(files, { start: min, end: max === undefined ? undefined : `${max}\0` });
      notes.push(`rows from ${JSON.stringify(min) ?? 'the first'} to ${JSON.stringify(max) ?? 'the last'}`);
    }
    notes.push(formatSize(files.reduce((sum, { size }) => sum + size, 0)));
    const splits = planSplits(files);
    const label = `scan ${name} (${notes.join(', ')}): ${picks.map(({ column }) => column.name).join(', ') || 'no columns'}`;
    return { label, origin: { ...origin, picks, bounds }, tasks: splitTasks(splits.length > 0 ? splits : [[]]) };
  }

  private inPartitions(picks: Scan['picks'], terms: readonly Expr[]): PartitionFile[] {
    const stored = this.set.origin.fields.length;
    const own = picks.filter(({ field }) => field >= stored);
    const columns = own.map(({ column }) => column);
    const tests = terms
      .filter((term) => usesOnly(term, idsOf(columns)) && !isVolatile(term))
      .map((term) => compileOverRow(columns, term));
    return this.set.files.filter(({ partition }) => {
      try {
        return tests.every((test) => test(own.map(({ field }) => partition[field - stored])) === true);
      } catch (error) {
        if (error instanceof SengiError) return true; // It is for the rows to fail, if any get that far.
        throw error;
      }
    });
  }
}

function boundsOf({ column, field }: Scan['picks'][0], terms: readonly Expr[]): Bound[] {
  const isColumn = (expr: Expr): boolean =>
    expr.kind === 'call'
      ? isWidening(expr) && isColumn(expr.args[0]!)
      : expr.kind === 'column' && expr.id === column.id;
  const order = orderOf(column.type);
  const lows: Value[] = [];
  const highs: Value[] = [];
  for (const term of terms) {
    if (term.kind !== 'call' || term.args.length < 2) continue;
    const isFlipped = /^[<>=]=?$/.test(term.name) && !isColumn(term.args[0]!);
    const [subject, ...rest] = isFlipped ? term.args.toReversed() : term.args;
    if (!isColumn(subject!) || !rest.every((arg) => arg.kind === 'literal' && arg.value !== null)) continue;
    const values = (rest as Literal[]).map(({ value }) => value).sort(order);
    const way = /^[<>]=?$/.test(term.name) ? (term.name[0] === '<') !== isFlipped : undefined;
    if (term.name === '=' || term.name === 'in' || way === false) lows.push(values[0]!);
    if (term.name === '=' || term.name === 'in' || way === true) highs.push(values.at(-1)!);
    const prefix =
      term.name === 'starts_with'
        ? values[0]
        : term.name === 'like' && rest.length === 1
          ? /^[^%_]*/.exec(values[0] as string)![0]
          : '';
    if (typeof prefix !== 'string' || prefix === '') continue;
    lows.push(prefix);
    if (prefix.at(-1)! < '\ud7ff')
      highs.push(prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1));
  }
  return lows.length + highs.length > 0 ? [{ field, min: lows.sort(order).at(-1), max: highs.sort(order)[0] }] : [];
}

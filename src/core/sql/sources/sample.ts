// The coordinator's look at a source: the start and the end of a few files, for types and for the planner's estimates.
import { KIB } from '../../base/units.js';
import { CsvBatch } from '../../formats/csv/csv-batch.js';
import type { ByteRange, DataFile, FormatName, Layout } from '../../formats/format.js';
import { readBatches } from '../../formats/formats.js';
import { isSeekable } from '../../formats/text/text-file.js';
import { STEP_BYTES } from '../../formats/text/text-window.js';
import type { Value } from '../../formats/values.js';
import type { InputFile } from '../../io/inputs.js';
import type { ReadContext } from '../../io/read-input.js';
import { type FileBatch, readRows, withLayout } from '../../io/read-rows.js';
import { estimatedBytes, wholeFile } from '../../io/splits.js';
import { parserOf } from '../functions/casts.js';
import type { FileReading } from '../run/kernel-spec.js';
import { isNumeric, isTemporal, type Type } from '../types.js';
import { type Profiles, profileBatch, profileLayout } from './profile.js';
import type { Statistics } from './source.js';

const MAX_FILES = 6;
const PIECE_BYTES = 16 * KIB;

/** Rows whose bytes cannot be counted are taken to be this long. */
export const BYTES_PER_FIELD = 8;

/** Statistics come from about so many values of each batch. */
const KEPT_VALUES = 150;

const FEW_VALUES = 100;

export class Sample {
  readonly profiles: Profiles = new Map();
  readonly formats = new Set<FormatName | 'table'>();
  /** By the file's name. Not of JSON Lines or tables, whose columns are not known beforehand. */
  readonly layouts = new Map<string, Layout>();
  /** Some of each column's. */
  readonly values = new Map<string, Value[]>();
  private readonly summaries: NonNullable<Layout['summary']>[] = [];
  private rowsSeen = 0;
  private bytesSeen = 0;

  private constructor(
    private readonly files: readonly InputFile[],
    private readonly reading: FileReading,
  ) {}

  static async of(files: readonly InputFile[], reading: FileReading, context: ReadContext): Promise<Sample> {
    const sample = new Sample(files, reading);
    const filled = files.filter(({ size }) => size > 0);
    const count = Math.min(MAX_FILES, filled.length);
    for (let i = 0; i < count; i++) {
      const file = filled[Math.round((i * (filled.length - 1)) / Math.max(1, count - 1))]!;
      const batches =
        file.source.kind === 'table'
          ? sample.ofTablet(file, context)
          : withLayout(wholeFile(file), context, reading.options, 'columns', (data, layout) =>
              sample.ofFile(file, data, layout),
            );
      for await (const found of batches) {
        sample.take(found);
        if (repeatsHeader(found))
          context.warn(`${file.shown} has its header again further down, where it counts as a row`);
      }
    }
    return sample;
  }

  get rows(): number {
    return (estimatedBytes(this.files.map(wholeFile)) * this.rowsSeen) / Math.max(1, this.bytesSeen);
  }

  statisticsOf(name: string, type: Type): Statistics {
    const summaries = this.summaries.flatMap(({ columns }) => columns.get(name) ?? []);
    const values = this.values.get(name) ?? [];
    const parse = parserOf(type);
    const isRanged = isNumeric(type) || isTemporal(type);
    const numbers = isRanged
      ? [
          ...values.map((value) => (typeof value === 'string' ? parse(value) : value)),
          ...summaries.flatMap(({ range }) => range ?? []),
        ]
          .map(Number)
          .filter(Number.isFinite)
      : [];
    const range = numbers.length > 0 ? ([Math.min(...numbers), Math.max(...numbers)] as [number, number]) : undefined;
    const span = range && (type.kind === 'integer' || type.kind === 'date') ? range[1] - range[0] + 1 : Infinity;
    const seen = new Set(values).size;
    const counted = 2 * seen < values.length && span === Infinity ? seen : summaries[0]?.distinct;
    const bytes = isRanged || values.length === 0 ? summaries[0]?.bytes : values.join('').length / values.length;
    // Keys fill their range, however few of them a sample meets. Codes such as 200 and 404 do not.
    const few = 10 * seen < values.length ? seen : counted !== undefined && counted < FEW_VALUES ? counted : undefined;
    return { range, bytes, distinct: few ?? (span <= 1.2 * this.rows + 100 ? Math.min(span, this.rows) : counted) };
  }

  private take(found: FileBatch): void {
    const stride = Math.ceil(found.batch.length / KEPT_VALUES);
    for (const [name, column] of profileBatch(this.profiles, found, this.reading)) {
      const kept = this.values.get(name) ?? [];
      for (let row = 0; row < column.length; row += stride) if (column[row] !== null) kept.push(column[row]!);
      this.values.set(name, kept);
    }
    this.rowsSeen += found.batch.length;
  }

  private async *ofTablet(file: InputFile, context: ReadContext): AsyncGenerator<FileBatch> {
    this.formats.add('table');
    for (const piece of [wholeFile(file), { file, start: Math.floor(file.size * 0.9), end: file.size }]) {
      for await (const found of readRows([piece], context)) {
        yield found;
        this.bytesSeen += found.batch.length * 2 * BYTES_PER_FIELD * this.profiles.size;
        break;
      }
    }
  }

  private async *ofFile(file: InputFile, data: DataFile, layout: Layout): AsyncGenerator<FileBatch> {
    this.formats.add(layout.format);
    if (layout.format !== 'jsonl') this.layouts.set(file.shown, layout);
    profileLayout(this.profiles, layout);
    if (layout.columns.some(({ type }) => type)) {
      if (layout.summary) this.summaries.push(layout.summary);
      this.rowsSeen += layout.summary?.rows ?? file.size / (BYTES_PER_FIELD * layout.columns.length);
      this.bytesSeen += file.size;
      return;
    }
    const { size } = file;
    const isWhole = size <= 8 * PIECE_BYTES || !isSeekable(layout);
    const ranges: ByteRange[] = isWhole
      ? [{ start: 0, end: size }]
      : [
          { start: 0, end: layout.dataStart + PIECE_BYTES },
          { start: size - PIECE_BYTES, end: size },
        ];
    for (const range of ranges) {
      for await (const batch of readBatches(data, layout, range, { onBadRow: () => {} })) {
        yield { file, layout, batch };
        if (!isSeekable(layout)) break;
      }
      this.bytesSeen += isSeekable(layout)
        ? range.end - range.start
        : Math.min(STEP_BYTES, estimatedBytes([wholeFile(file)]));
    }
  }
}

/** As it does when files have been joined with `cat`. */
function repeatsHeader({ batch, layout }: FileBatch): boolean {
  if (!(batch instanceof CsvBatch) || batch.width < 2) return false;
  for (let row = 0; row < batch.length; row++)
    if (layout!.columns.every(({ name }, field) => batch.text(row, field) === name)) return true;
  return false;
}

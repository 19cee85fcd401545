// What every format offers. Layouts, splits and options are plain data, so a coordinator can hand them to workers.
import type { Codec } from './compression.js';
import type { Column, Row, Value } from './values.js';

export const FORMATS = ['text', 'csv', 'tsv', 'jsonl', 'parquet', 'avro'] as const;
export type FormatName = (typeof FORMATS)[number];

export type Format = FormatReader & ({ createWriter: CreateWriter } | { loadWriter(): Promise<CreateWriter> });

type CreateWriter = (format: FormatName, emit: Emit, options: WriteOptions) => RowWriter;

interface FormatReader {
  inspect(file: DataFile, format: FormatName, options: FormatOptions): Promise<Layout>;
  readBatches(file: DataFile, layout: Layout, split: ByteRange, options: ReadOptions): AsyncGenerator<RowBatch>;
}

export interface DataFile {
  /** As messages should show it. Its extension chooses the format and the compression. */
  name: string;
  size: number;
  /** Fills `target` from `position` and returns the bytes read, which are fewer only at the end of the file. */
  read(target: Uint8Array, position: number): number | Promise<number>;
  /** Told of rows that are passed over or in doubt. */
  warn?(message: string): void;
}

/** What is left out is found from the file's name and first bytes. */
export interface FormatOptions {
  format?: FormatName;
  /** Of text, by its WHATWG label, such as `windows-1252`. UTF-8 unless the file begins with a UTF-16 byte-order mark. */
  encoding?: string;
  /** One ASCII character, or `tab`. */
  separator?: string;
  /** False if a double quote is a character like any other. */
  quotes?: boolean;
  /** Drop the spaces around unquoted fields. */
  trim?: boolean;
  /** How many lines come before the header. */
  skipLines?: number;
  /** False if the first row is data. */
  header?: boolean;
  /** Whether a last row that looks like totals is left out. By default its figures decide. */
  footer?: boolean | undefined;
  /** Names for the fields of CSV or TSV, in place of the header's or of `column1`, `column2`… */
  names?: string[];
  /** A table's columns. The first row is a header if it names them, and otherwise they name the fields in order. */
  declared?: string[];
  /** Keep the apostrophe that guards text such as `=1+1` in CSV. */
  exactText?: boolean | undefined;
}

export interface Layout {
  format: FormatName;
  /** For JSON Lines, the keys of the first rows: later rows may have others. Only Parquet and Avro give types. */
  columns: Column[];
  /** How text is stored. A file with either can only be read from its start. */
  codec?: Codec | undefined;
  encoding?: string | undefined;
  /** Where the first row begins. In text, positions count the bytes after decompressing and decoding to UTF-8. */
  dataStart: number;
  dialect?: Dialect;
  /** What a footer tells of the file. */
  summary?: { rows: number; columns: Map<string, ColumnSummary> };
}

/** For estimates only. */
export interface ColumnSummary {
  /** Of stored values that are numbers. */
  range?: [min: number, max: number] | undefined;
  distinct?: number | undefined;
  /** For each value, on average. */
  bytes?: number | undefined;
}

export interface Dialect {
  separator: number;
  quotes: boolean;
  trim: boolean;
  exactText: boolean;
  /** A row may go on to this many fields, if those beyond the columns are empty. */
  paddedWidth: number;
  /** Where the header begins, and how many lines with text in them were passed over to reach it. */
  headerStart: number;
  titleLines: number;
  /** Whether nothing shows that the header is not a row of data. */
  isHeaderInDoubt: boolean;
  footer: FormatOptions['footer'];
  /** Whether the first row begins with a quote. */
  startsQuoted: boolean;
}

/** As a split, it holds the rows, row groups or blocks that begin from `start` up to but not including `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

export interface ReadOptions {
  /** The columns that will be asked for. Parquet and JSON Lines may leave the others out of their rows. */
  columns?: readonly string[];
  /** Stored values that the caller wants, ends included. Parquet passes over the row groups that have none. */
  ranges?: readonly { column: string; min?: Value; max?: Value }[];
  /** How much of a Parquet row group may be read before it is needed. */
  aheadBytes?: number;
  /** Takes the malformed rows of a text format, which otherwise fail the read. */
  onBadRow?: (row: BadRow) => void;
  /** For a caller that stores text: JSON Lines gives a WrittenNumber where a double would alter a number. */
  numbersAsWritten?: boolean;
}

/** Good only until the next batch is asked for, but the arrays and rows that it returns may be kept. */
export interface RowBatch {
  readonly length: number;
  /** Stored values (see values.ts). A column that the file lacks is all null. */
  column(name: string): ArrayLike<Value>;
  rows(): Row[];
  /** For a caller that finds fault with a row. */
  reject(row: number, reason: string): BadRow;
}

export interface BadRow {
  /** Orders the rows of a file, and `describePlaces` puts it in words. */
  position: number;
  reason: string;
  remedy?: string | undefined;
  /** The row as the file has it, or for a binary format as a line of JSON. */
  source: Buffer;
}

/** The receiver may keep the bytes. */
export type Emit = (bytes: Uint8Array) => void;

export interface WriteOptions {
  /** Found from the first rows when left out, as are types. `writeValues` needs the columns. */
  columns?: readonly Column[] | undefined;
  /** Of CSV and TSV. */
  header?: boolean;
  separator?: string;
  /** Whether an empty string is written as a null is, with no quotes, for rows that were read as plain strings. */
  emptyIsNull?: boolean;
  /** Whether the first field is a key. One such as `total` gets quotes, so that it is not read as a sheet's totals. */
  isKeyed?: boolean;
  /** Put no apostrophe before text that a spreadsheet would run. */
  exactText?: boolean | undefined;
}

export interface RowWriter {
  writeRow(row: Row): void;
  /** Stored values, one for each column. The caller may reuse the array. */
  writeValues(values: readonly Value[]): void;
  /** Emits whatever is held back. Without it the file is incomplete. */
  end(): void;
}

// Cuts a job's input into the shares of its tasks. The cuts depend on the files and the options alone, never on the
// machine, so the same job gives the same parts everywhere.
import { SengiError } from '../base/errors.js';
import { formatCount, formatSize, MIB, plural } from '../base/units.js';
import type { InputFile } from './inputs.js';

/** A stretch of one file. Its reader moves both ends on to the start of a record. */
export interface Piece {
  file: InputFile;
  start: number;
  end: number;
}

/** One task's share: part of a large file, or several small ones. */
export type Split = Piece[];

export interface SplitOptions {
  splitBytes?: number | undefined;
  /** Give each file a task of its own, whole. */
  wholeFiles?: boolean | undefined;
  /** Whether small files may share a task. Default: they may. */
  shareTasks?: boolean | undefined;
}

const TARGET_SPLITS = 16;
const MAX_ASKED_SPLITS = 1_000_000;
const MIN_SPLIT_BYTES = MIB;
const MAX_SPLIT_BYTES = 64 * MIB;

/** Opening a file costs about as much as reading this many bytes. */
const FILE_COST_BYTES = 4096;

/** How much larger text usually is than its compressed file. */
const EXPANSION = 4;

export function planSplits(files: readonly InputFile[], options: SplitOptions = {}): Split[] {
  if (options.wholeFiles) return files.map((file) => [wholeFile(file)]);
  const splitBytes = options.splitBytes ?? defaultSplitBytes(estimatedBytes(files.map(wholeFile)));
  if (options.splitBytes !== undefined) checkSplitSize(splitBytes, files);
  const splits: Split[] = [];
  let room = 0;
  for (const file of files) {
    const count = file.codec ? 1 : Math.max(1, Math.round(file.size / splitBytes));
    for (let i = 0; i < count; i++) {
      const piece = {
        file,
        start: Math.floor((file.size * i) / count),
        end: Math.floor((file.size * (i + 1)) / count),
      };
      const cost = estimatedBytes([piece]) + FILE_COST_BYTES;
      if (cost > room || i > 0 || options.shareTasks === false) {
        splits.push([]);
        room = splitBytes;
      }
      splits.at(-1)!.push(piece);
      room -= cost;
    }
  }
  return splits;
}

function checkSplitSize(splitBytes: number, files: readonly InputFile[]): void {
  if (storedBytes(files.map(wholeFile)) <= splitBytes * MAX_ASKED_SPLITS) return;
  throw new SengiError(
    'USAGE',
    `splits of ${formatSize(splitBytes)} would make over ${formatCount(MAX_ASKED_SPLITS)} tasks`,
    {
      remedy: 'Give a larger size, with a unit: --split-size 64M.',
    },
  );
}

/** A power of two, so that a change to one file seldom moves the cuts in the others. */
function defaultSplitBytes(totalBytes: number): number {
  const share = 2 ** Math.ceil(Math.log2(Math.max(1, totalBytes / TARGET_SPLITS)));
  return Math.min(MAX_SPLIT_BYTES, Math.max(MIN_SPLIT_BYTES, share));
}

export const wholeFile = (file: InputFile): Piece => ({ file, start: 0, end: file.size });

export function storedBytes(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** With a guess for what compressed files hold. */
export function estimatedBytes(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { file, start, end }) => sum + (end - start) * (file.codec ? EXPANSION : 1), 0);
}

export function describeSplit(split: Split): string {
  const [first] = split;
  if (first === undefined) return 'no input';
  if (split.length > 1)
    return `${plural(split.length, 'file')}, from ${first.file.shown} to ${split.at(-1)!.file.shown}`;
  return `${first.file.shown}, bytes ${formatCount(first.start)} to ${formatCount(first.end)}`;
}

import type { ByteRange, DataFile, Layout } from '../format.js';
import { decodeText } from './lossless.js';
import { LF } from './text-file.js';
import { TextWindow } from './text-window.js';

/** Whole lines, each with its newline but perhaps the file's last. Good only until the next are asked for. */
export interface Lines {
  bytes: Buffer;
  /** The position in the text of `bytes[0]`. */
  offset: number;
}

export async function* readLines(
  file: DataFile,
  layout: Layout,
  split: ByteRange,
  stepBytes?: number,
): AsyncGenerator<Lines> {
  // The line that holds the byte before the split belongs to an earlier split, even if that byte is its newline.
  let inEarlierLine = split.start > layout.dataStart;
  const window = new TextWindow(file, layout, inEarlierLine ? split.start - 1 : layout.dataStart, split.end, stepBytes);
  try {
    for (let consumed = 0; !window.isLast && window.offset + consumed < split.end; ) {
      await window.advance(consumed);
      const bytes = window.bytes.subarray(0, window.length);
      const start = inEarlierLine ? bytes.indexOf(LF) + 1 : 0;
      if (inEarlierLine && start === 0) {
        consumed = bytes.length;
        continue;
      }
      inEarlierLine = false;
      const lastByte = split.end - 1 - window.offset;
      const lastLineEnd = lastByte < bytes.length ? bytes.indexOf(LF, lastByte) + 1 : 0;
      consumed = lastLineEnd || (window.isLast ? bytes.length : bytes.lastIndexOf(LF) + 1);
      if (consumed > start) yield { bytes: bytes.subarray(start, consumed), offset: window.offset + start };
    }
  } finally {
    await window.close();
  }
}

/** The lines as strings, without their newlines. */
export function decodeLines(bytes: Buffer): string[] {
  return decodeText(bytes, 0, bytes.at(-1) === LF ? bytes.length - 1 : bytes.length).split('\n');
}

/** Where each of the lines starts, and then where the last one ends. */
export function lineStarts(bytes: Buffer): number[] {
  const starts = [0];
  while (starts.at(-1)! < bytes.length) starts.push(bytes.indexOf(LF, starts.at(-1)) + 1 || bytes.length);
  return starts;
}

// A loaded file of JavaScript, and the way from a place in it back to the line that the user wrote.
import { findSourceMap, type SourceMap, type SourceMapping } from 'node:module';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Of the bundles that sengi made itself, by URL. Node knows those of other tools. */
export const sourceMaps = new Map<string, SourceMap>();

export class Script {
  private readonly lineStarts: number[];

  constructor(
    readonly url: string,
    readonly text: string,
  ) {
    this.lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|[\n\u2028\u2029]/g), (end) => end.index + end[0].length)];
  }

  /** Whether it is Node's or a package's, and not the user's own. */
  get isLibrary(): boolean {
    return /^node:|\/node_modules\//.test(this.url);
  }

  /** Lines and columns count from 0. */
  offsetOf(line: number, column: number): number {
    return this.lineStarts[line]! + column;
  }

  /** For offsets in rising order. */
  placesOf(offsets: readonly number[]): SourcePlace[] {
    let line = 0;
    return offsets.map((offset) => {
      while (this.lineStarts[line + 1]! <= offset) line++;
      return sourcePlace(this.url, line, offset - this.lineStarts[line]!);
    });
  }
}

export interface SourcePlace {
  /** Relative to the current directory, if it lies within. */
  file: string;
  /** From 1. */
  line: number;
}

export function sourcePlace(url: string, line: number, column: number): SourcePlace {
  const map = sourceMaps.get(url) ?? findSourceMap(url);
  const { originalSource = url, originalLine = line } = (map?.findEntry(line, column) ?? {}) as Partial<SourceMapping>;
  const path = originalSource.startsWith('file:') ? fileURLToPath(originalSource) : originalSource;
  const nearby = relative('.', path);
  return { file: nearby.startsWith('..') ? path : nearby, line: originalLine + 1 };
}

// The one merge. Equal keys come from the earlier segment first, so values keep the order in which they were written.
import { viewOf } from '../base/bytes.js';
import { MergeTree } from '../base/merge-tree.js';
import { RecordCursor } from './cursor.js';
import { RunCursor, RunWriter } from './run.js';
import { BLOCK_BYTES, BlockReader, type Segment, type SpillFile, type SpillReader, segmentOf } from './spill-file.js';
import { allocate, compareKeys, copyBytes, keyWord, SLACK_BYTES, WORD_BYTES } from './wide-bytes.js';

/** What a merge or a sort may use besides its own memory. */
export interface SpillSpace {
  reader: SpillReader;
  /** A file for this task alone, made when first asked for. */
  privateFile(): SpillFile;
}

const READ_BYTES = BLOCK_BYTES + 4096;

/** Merges sorted segments, reading through `region`. If they need more than it has, they take several passes. */
export function mergeSegments(sorted: readonly Segment[], region: Buffer, space: SpillSpace): RecordCursor {
  let segments = sorted;
  for (;;) {
    const groups = groupsThatFit(segments, region.length);
    if (groups.length <= 1) return openMerge(segments, region, space.reader);
    // Merging stops as soon as the rest fits in one pass, so that as little as possible is written twice.
    let excessBytes = segments.reduce((sum, segment) => sum + readBytesOf(segment), -region.length);
    segments = groups.flatMap((group) => {
      if (excessBytes <= 0 || group.length === 1) return group;
      const run = new RunWriter(space.privateFile(), 1);
      run.writeAll(openMerge(group, region, space.reader));
      run.endBucket();
      excessBytes -= group.reduce((sum, segment) => sum + readBytesOf(segment), -READ_BYTES - SLACK_BYTES);
      return segmentOf(run.finish(), 0);
    });
  }
}

function readBytesOf(segment: Segment): number {
  return Math.min(READ_BYTES, segment.end - segment.start) + SLACK_BYTES;
}

/** Stretches of neighbours that can be read at once. Each but the last has two at least, however small the memory. */
function groupsThatFit(segments: readonly Segment[], regionBytes: number): Segment[][] {
  const groups: Segment[][] = [];
  let freeBytes = 0;
  for (const segment of segments) {
    if (readBytesOf(segment) > freeBytes && groups.at(-1)?.length !== 1) {
      groups.push([]);
      freeBytes = regionBytes;
    }
    groups.at(-1)!.push(segment);
    freeBytes -= readBytesOf(segment);
  }
  return groups;
}

function openMerge(segments: readonly Segment[], region: Buffer, reader: SpillReader): RecordCursor {
  let position = 0;
  const cursors = segments.map((segment) => {
    const start = position;
    position += readBytesOf(segment);
    return new RunCursor(new BlockReader(reader, [segment], region.subarray(start, position)));
  });
  return new MergeCursor(cursors);
}

class MergeCursor extends RecordCursor {
  /** The first word of each cursor's key, which settles most comparisons. */
  private readonly words: Float64Array;
  private readonly tree: MergeTree;
  /** The current key's word, and its bytes after that, which its source may overwrite when it moves on. */
  private readonly word = Float64Array.of(-1);
  private tail = viewOf(allocate(0));
  private tailCapacity = 0;
  private tailLength = 0;

  constructor(private readonly cursors: readonly RunCursor[]) {
    super();
    this.words = new Float64Array(cursors.length);
    const hasRecord = cursors.map((_, source) => this.step(source));
    this.tree = new MergeTree(hasRecord, (a, b) => this.compare(a, b));
  }

  advance(): boolean {
    let source = this.tree.winner;
    if (source < 0) return false;
    if (this.word[0]! >= 0) {
      const hasRecord = this.step(source);
      // A source that goes on with the same key is still the winner.
      if (!hasRecord || !this.cursors[source]!.sameKey) source = this.tree.replay(hasRecord);
      if (source < 0) return false;
    }
    this.pointAt(this.cursors[source]!);
    this.sameKey ||= this.noteKey(source);
    return true;
  }

  /** Remembers the current key, and says whether it equals the one remembered before. */
  private noteKey(source: number): boolean {
    const { view, keyEnd } = this;
    const tailStart = Math.min(keyEnd, this.keyStart + WORD_BYTES);
    if (
      this.words[source] === this.word[0] &&
      compareKeys(view, tailStart, keyEnd, this.tail, 0, this.tailLength) === 0
    ) {
      return true;
    }
    this.word[0] = this.words[source]!;
    this.tailLength = keyEnd - tailStart;
    if (this.tailLength > this.tailCapacity) {
      this.tailCapacity = 2 * this.tailLength;
      this.tail = viewOf(allocate(this.tailCapacity));
    }
    copyBytes(view, tailStart, this.tailLength, this.tail, 0);
    return false;
  }

  private step(source: number): boolean {
    const cursor = this.cursors[source]!;
    if (!cursor.advance()) return false;
    this.words[source] = keyWord(cursor.view, cursor.keyStart, cursor.keyEnd - cursor.keyStart);
    return true;
  }

  private compare(a: number, b: number): number {
    if (this.words[a] !== this.words[b]) return this.words[a]! < this.words[b]! ? -1 : 1;
    const x = this.cursors[a]!;
    const y = this.cursors[b]!;
    if (x.keyEnd - x.keyStart <= WORD_BYTES) return 0;
    return compareKeys(x.view, x.keyStart + WORD_BYTES, x.keyEnd, y.view, y.keyStart + WORD_BYTES, y.keyEnd);
  }
}

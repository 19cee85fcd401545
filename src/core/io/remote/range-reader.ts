// Random access to a remote file. A lone read fetches little more than it asked for. The longer reading goes on in
// order, the larger the ranges become and the more of them are fetched ahead, so that latency is paid only once.
import { errorMessage, SengiError } from '../../base/errors.js';
import { KIB, MIB } from '../../base/units.js';
import type { ByteRange } from '../../dfs/api.js';
import type { FileReader } from '../file-system.js';
import { PassingFault, withRetries } from './retry.js';

const MIN_BLOCK_BYTES = 128 * KIB;
const MAX_BLOCK_BYTES = 8 * MIB;
const MAX_AHEAD_BYTES = 24 * MIB;
const PIECE_BYTES = MIB;

/** Undefined if the file is no longer the one that was found. */
export type RangeBody = AsyncIterable<Uint8Array> | undefined;

interface Block {
  start: number;
  end: number;
  bytes: Promise<Buffer>;
}

export class RangeReader implements FileReader {
  /** Each starts where the one before ends. */
  private blocks: Block[] = [];
  /** Where the present stretch of reading in order began. */
  private runStart = 0;
  private isClosed = false;

  constructor(
    private readonly shown: string,
    readonly size: number,
    private readonly fetch: (start: number, end: number) => Promise<RangeBody>,
    private likelyEnd: number,
  ) {}

  async read(target: Uint8Array, position: number): Promise<number> {
    const stop = Math.min(this.size, position + target.length);
    for (let at = position; at < stop; ) {
      const { start, end, bytes } = this.blockAt(at, stop);
      at += (await bytes).copy(target, at - position, at - start, Math.min(end, stop) - start);
    }
    return Math.max(0, stop - position);
  }

  async *pieces({ start = 0, end = Infinity }: ByteRange = {}): AsyncGenerator<Uint8Array> {
    const stop = Math.min(end, this.size);
    this.likelyEnd = stop;
    for (let at = start; at < stop; ) {
      const block = this.blockAt(at, Math.min(stop, at + PIECE_BYTES));
      yield (await block.bytes).subarray(at - block.start, stop - block.start);
      at = block.end;
    }
  }

  close(): void {
    this.isClosed = true;
    this.blocks = [];
  }

  /** Sees to it that everything up to `stop` is on its way, within the bound on memory. */
  private blockAt(position: number, stop: number): Block {
    if (!this.blocks.some(({ start, end }) => start <= position && position <= end)) {
      this.runStart = position;
      this.blocks = [];
    }
    this.blocks = this.blocks.filter(({ end }) => end > position);
    const ahead = 2 * (position - this.runStart);
    const horizon = Math.min(position + MAX_AHEAD_BYTES, Math.max(stop, Math.min(stop + ahead, this.likelyEnd)));
    for (let start = this.blocks.at(-1)?.end ?? position; start < horizon; start = this.blocks.at(-1)!.end) {
      const likely = start < this.likelyEnd ? Math.min(ahead, this.likelyEnd - start) : ahead / 16;
      const length = Math.min(MAX_BLOCK_BYTES, Math.max(MIN_BLOCK_BYTES, stop - start, Math.floor(likely)));
      const end = Math.min(this.size, start + length);
      const bytes = withRetries(() => this.download(start, end));
      bytes.catch(() => {}); // It matters only if the block is read.
      this.blocks.push({ start, end, bytes });
    }
    return this.blocks[0]!;
  }

  private async download(start: number, end: number): Promise<Buffer> {
    const body = await this.fetch(start, end);
    const bytes = Buffer.allocUnsafeSlow(end - start);
    let length = 0;
    try {
      for await (const piece of body ?? []) {
        length += piece.length;
        if (length > bytes.length || this.isClosed) break;
        bytes.set(piece, length - piece.length);
      }
    } catch (error) {
      throw new PassingFault(`${this.shown}: The download broke off: ${errorMessage(error)}`);
    }
    if (length === bytes.length && !this.isClosed) return bytes;
    throw new SengiError('INPUT_CHANGED', `${this.shown} changed while it was being read`, {
      remedy: 'Try again when nothing is rewriting it.',
    });
  }
}

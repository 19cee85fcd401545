// Checks lines of JSON objects and finds some of their members, without making a value. It accepts no line that JSON.parse
// refuses, and it refuses a valid one only if that is very deep.
import { viewOf } from '../../base/bytes.js';
import { hashOfLead, Lead } from './json-leads.js';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  endOfNumber,
  endOfString,
  endOfWord,
  INVALID,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  skipSpaces,
} from './json-tokens.js';
import { LF } from './text-file.js';

const MAX_DEPTH = 200;

/** Bounds the leads that are remembered, apart for the rows' own keys and for nested ones, which may be data such as ids. */
const MAX_REMEMBERED_BYTES = 2_000_000;
const LEAD_BYTES = 250;

const blankLead = (): Lead => new Lead(viewOf(Buffer.from('{"":')), 0, 4, -1);

export class JsonScanner {
  /**
   * For each row, a start and an end for each wanted member, both 0 if it has none, and then for its line. They are
   * offsets in the whole ArrayBuffer.
   */
  bounds = new Int32Array(0);
  readonly stride: number;
  rows = 0;
  /** The first keys of rows that were not wanted: one more of them than are wanted, at most. */
  readonly otherKeys = new Set<string>();
  private view = viewOf(Buffer.alloc(0));
  private readonly slots: Map<string, number>;
  private readonly root = blankLead();
  /** Stands for each nested lead that is not remembered. */
  private readonly forgotten = blankLead();
  private readonly rememberedBytes = { own: 0, nested: 0 };
  /** Of the lead that `findLead` last found. */
  private leadEnd = 0;

  constructor(wanted: readonly string[]) {
    this.slots = new Map([...new Set(wanted)].map((key, slot) => [key, slot]));
    this.stride = 2 * this.slots.size + 2;
  }

  slotOf(key: string): number {
    return this.slots.get(key) ?? -1;
  }

  /** Takes lines of UTF-8 from a TextWindow, which has padding after them. False unless each is an object or blank. */
  scan(lines: Buffer): boolean {
    if (this.view.buffer !== lines.buffer) this.view = new DataView(lines.buffer);
    this.bounds.fill(0, 0, (this.rows + 1) * this.stride);
    this.rows = 0;
    const end = lines.byteOffset + lines.length;
    let at = lines.byteOffset;
    while (at !== INVALID && at < end) at = this.scanLine(at, end);
    return at !== INVALID;
  }

  private scanLine(start: number, end: number): number {
    const { view, stride } = this;
    let at = skipSpaces(view, start);
    if (view.getUint8(at) === OPEN_OBJECT) {
      const rowEnd = (this.rows + 1) * stride;
      if (rowEnd > this.bounds.length) this.grow();
      at = this.endOfObject(at, this.root, 0);
      if (at === INVALID) return INVALID;
      at = skipSpaces(view, at);
      this.bounds[rowEnd - 2] = start;
      this.bounds[rowEnd - 1] = Math.min(end, at + 1);
      this.rows++;
    }
    return view.getUint8(at) === LF || at === end ? at + 1 : INVALID;
  }

  private grow(): void {
    const { bounds } = this;
    this.bounds = new Int32Array(2 * bounds.length + 64 * this.stride);
    this.bounds.set(bounds);
  }

  private endOfObject(start: number, parent: Lead, depth: number): number {
    const { view, bounds } = this;
    const row = Math.imul(this.rows, this.stride);
    let previous = parent;
    for (let at = start, guess = parent.first; ; ) {
      let lead = guess;
      if (lead?.isAt(view, at)) at = (at + lead.length) | 0;
      else {
        const isFirst = at === start;
        const mark = isFirst ? at : skipSpaces(view, at);
        if (!isFirst && view.getUint8(mark) !== COMMA) return view.getUint8(mark) === CLOSE_OBJECT ? mark + 1 : INVALID;
        const key = skipSpaces(view, mark + 1);
        if (view.getUint8(key) !== QUOTE) return isFirst && view.getUint8(key) === CLOSE_OBJECT ? key + 1 : INVALID;
        lead = this.findLead(at, key, parent);
        if (lead === undefined) return INVALID;
        if (lead !== this.forgotten) {
          if (isFirst) parent.first = lead;
          else previous.next = lead;
        }
        at = this.leadEnd;
      }
      let byte = view.getUint8(at);
      if (byte <= 0x20) {
        at = skipSpaces(view, at);
        byte = view.getUint8(at);
      }
      const end =
        byte === QUOTE
          ? endOfString(view, at)
          : byte < COLON
            ? endOfNumber(view, at)
            : this.endOfValue(at, lead, depth);
      if (end === INVALID) return INVALID;
      if (lead.slot >= 0) {
        bounds[(row + 2 * lead.slot) | 0] = at;
        bounds[(row + 2 * lead.slot + 1) | 0] = end;
      }
      at = end;
      previous = lead;
      guess = lead.next;
    }
  }

  private endOfValue(start: number, parent: Lead, depth: number): number {
    const { view } = this;
    const byte = view.getUint8(start);
    if (byte === QUOTE) return endOfString(view, start);
    if (byte < COLON) return endOfNumber(view, start);
    if (depth === MAX_DEPTH) return INVALID;
    if (byte === OPEN_OBJECT) return this.endOfObject(start, parent, depth + 1);
    if (byte !== OPEN_ARRAY) return endOfWord(view, start);
    let at = skipSpaces(view, start + 1);
    if (view.getUint8(at) === CLOSE_ARRAY) return at + 1;
    for (; ; at = skipSpaces(view, at + 1)) {
      at = this.endOfValue(at, parent, depth + 1);
      if (at === INVALID) return INVALID;
      at = skipSpaces(view, at);
      if (view.getUint8(at) !== COMMA) return view.getUint8(at) === CLOSE_ARRAY ? at + 1 : INVALID;
    }
  }

  /** Checks the lead from its key on. */
  private findLead(start: number, key: number, parent: Lead): Lead | undefined {
    const { view } = this;
    const keyEnd = endOfString(view, key);
    if (keyEnd === INVALID) return undefined;
    const colon = skipSpaces(view, keyEnd);
    if (view.getUint8(colon) !== COLON) return undefined;
    const end = skipSpaces(view, colon + 1);
    this.leadEnd = end;
    const hash = hashOfLead(view, start, end);
    const known = parent.inner?.get(hash);
    if (known?.length === end - start && known.isAt(view, start)) return known;

    const kind = parent === this.root ? 'own' : 'nested';
    const hasRoom = this.rememberedBytes[kind] < MAX_REMEMBERED_BYTES;
    if (kind === 'nested' && !hasRoom) return this.forgotten;
    const lead = new Lead(view, start, end - start, kind === 'own' ? this.noteKey(key, keyEnd) : -1);
    if (hasRoom) {
      this.rememberedBytes[kind] += LEAD_BYTES + lead.length;
      parent.inner ??= new Map();
      parent.inner.set(hash, lead);
    }
    return lead;
  }

  /** Returns its slot. */
  private noteKey(start: number, end: number): number {
    const key: string = JSON.parse(Buffer.from(this.view.buffer, start, end - start).toString());
    if (!this.slots.has(key) && this.otherKeys.size <= this.slots.size) this.otherKeys.add(key);
    return this.slotOf(key);
  }
}

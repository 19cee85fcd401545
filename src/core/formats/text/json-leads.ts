// Most of a line of JSON is the text between its values, such as `,"status":`. A scanner that remembers each such lead,
// and which one came next, usually has only to compare a few words with its guess.

/** The text from an object's opening brace, or from the end of a value, to the start of the next value. */
export class Lead {
  /** The lead that followed this one's value last time, and the first lead within that value. */
  next: Lead | undefined = undefined;
  first: Lead | undefined = undefined;
  /** Those within its value, by their hashes. */
  inner: Map<number, Lead> | undefined = undefined;
  readonly length: number;
  /** Its key's place among those that are wanted, or -1. */
  readonly slot: number;
  /** Its bytes, eight at a time or else four, of which the last overlap the others. Text is never a NaN or a zero. */
  private readonly words = [0.5];

  constructor(view: DataView, start: number, length: number, slot: number) {
    this.length = length;
    this.slot = slot;
    const width = length < 8 ? 4 : 8;
    const wordAt = (at: number): number => (width === 4 ? view.getInt32(at, true) : view.getFloat64(at, true));
    this.words[0] = wordAt(start + length - width);
    for (let at = 0; at === 0 || at < length - width; at += width) this.words.push(wordAt(start + at));
  }

  /** Reads no more than a word past the first byte that differs. */
  isAt(view: DataView, start: number): boolean {
    const { words, length } = this;
    if (length < 8)
      return view.getInt32(start, true) === words[1] && view.getInt32((start + length - 4) | 0, true) === words[0];
    for (let i = 1, at = start; i < words.length; i++, at = (at + 8) | 0)
      if (view.getFloat64(at, true) !== words[i]) return false;
    return view.getFloat64((start + length - 8) | 0, true) === words[0];
  }
}

/** Of a lead, which has four bytes or more. It is a small integer, which a Map finds quickly. */
export function hashOfLead(view: DataView, start: number, end: number): number {
  let hash = view.getInt32(end - 4, true);
  for (let at = start; at < end - 4; at += 4)
    hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) ^ view.getInt32(at, true);
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 2;
}

/** An array that is used again and again, as fresh memory costs more than most decoding does. */
export class Spare<T extends Uint8Array | Int32Array | Float64Array> {
  private array: T;

  constructor(private readonly Kind: new (length: number) => T) {
    this.array = new Kind(0);
  }

  /** Good until the next call. */
  take(length: number): T {
    if (length > this.array.length) this.array = new this.Kind(length + (length >> 3));
    return this.array.subarray(0, length) as T;
  }
}

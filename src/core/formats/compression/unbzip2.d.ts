declare module 'unbzip2-stream/lib/bzip2.js' {
  /** Reads `count` bits, most significant first. `null` skips to the next whole byte. */
  type ReadBits = (count: number | null) => number;
  const bzip2: {
    /** Reads a stream's header and returns its block size, in units of 100,000 bytes. */
    header(bits: ReadBits): number;
    /** Decodes one block and returns the stream's checksum so far, or checks the stream's end and returns null. */
    decompress(
      bits: ReadBits,
      emit: (byte: number) => void,
      work: Int32Array,
      size: number,
      crc: number,
    ): number | null;
  };
  export default bzip2;
}

/** Hands `bytes` out through one reused buffer, as a reader of files does. */
export async function* inPieces(bytes: Uint8Array, pieceBytes: number) {
  const piece = Buffer.alloc(Math.min(pieceBytes, bytes.length));
  for (let start = 0; start < bytes.length; start += pieceBytes) {
    const part = bytes.subarray(start, start + pieceBytes);
    piece.set(part);
    yield piece.subarray(0, part.length);
  }
}

export async function collect(pieces: AsyncIterable<Uint8Array>) {
  const all = [];
  for await (const piece of pieces) all.push(piece);
  return Buffer.concat(all);
}

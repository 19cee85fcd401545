// The pipes to and from the Python glue carry frames: a little-endian u32 length, and then so many bytes.

export const LENGTH_BYTES = 4;

/** A frame whose body, from `LENGTH_BYTES` on, is yet to be filled. */
export function allocateFrame(length: number): Buffer {
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + length);
  frame.writeUInt32LE(length);
  return frame;
}

export function frameOf(body: Uint8Array): Buffer {
  const frame = allocateFrame(body.length);
  frame.set(body, LENGTH_BYTES);
  return frame;
}

/** Their bodies. One that the stream cuts short is dropped. */
export async function* readFrames(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer, undefined> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let needed = LENGTH_BYTES;
  for await (const piece of stream) {
    held.push(piece);
    heldBytes += piece.length;
    if (heldBytes < needed) continue;
    let rest = Buffer.concat(held);
    for (;;) {
      needed = LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : rest.readUInt32LE(0));
      if (rest.length < needed) break;
      yield rest.subarray(LENGTH_BYTES, needed);
      rest = rest.subarray(needed);
    }
    held = [rest];
    heldBytes = rest.length;
  }
}

// The file browser's data: a page of a directory, or a file's first bytes and a page of its chunks.
import { errorMessage, SengiError } from '../../base/errors.js';
import { KIB } from '../../base/units.js';
import type { Extent, FileStatus } from '../../dfs/api.js';
import { sizeOf } from '../../dfs/extents.js';
import type { Store } from '../../dfs/store.js';
import { withReader } from '../../dfs/streams.js';
import { entryAt } from '../../io/place.js';
import { readAsText } from '../../io/shell/text.js';
import { StoreFileSystem } from '../../io/store-file-system.js';
import { isPicture } from '../download.js';
import { decodeText } from '../http.js';
import { pageOf, statusAt } from '../listing.js';

const PAGE_ROWS = 200;
const TEXT_PREVIEW_BYTES = 32 * KIB;
const BINARY_PREVIEW_BYTES = 512;

export interface DirectoryData {
  status: FileStatus;
  entries: FileStatus[];
  hasMore: boolean;
}

export interface FileData {
  status: FileStatus;
  preview: Preview;
  chunks: ChunkData[];
  chunkCount: number;
}

export type Preview =
  | { kind: 'text'; text: string; isCut: boolean }
  | { kind: 'binary'; bytes: number[] }
  | { kind: 'picture' }
  | { kind: 'unreadable'; reason: string };

interface ChunkData {
  id: string;
  /** The bytes of the file that it holds. */
  start: number;
  length: number;
  replicas: { id: string; rack: string }[];
}

/** A directory's page starts after the name `after`, and a file's at its chunk number `from`. */
export async function describePath(
  store: Store,
  path: string,
  after: string,
  from: number,
): Promise<DirectoryData | FileData> {
  const status = statusAt(store, path);
  if (status.kind === 'directory') return { status, ...pageOf(store, path, after, PAGE_ROWS) };
  return withReader(store, path, async (file) => {
    const { extents } = file.layout();
    const chunks = describeChunks(store, extents, from);
    return { status: file.status, preview: await previewOf(store, status), chunks, chunkCount: extents.length };
  });
}

function describeChunks(store: Store, extents: readonly Extent[], from: number): ChunkData[] {
  const { cluster, chunks } = store.client!;
  cluster.live(); // Notices a disk that has gone or come back.
  let end = sizeOf(extents.slice(0, from));
  return extents.slice(from, from + PAGE_ROWS).map(({ chunk, length }) => {
    end += length;
    const replicas = chunks.holders(chunk.id).map(({ id, rack }) => ({ id, rack }));
    return { id: chunk.id, start: end - length, length, replicas };
  });
}

/** What `dfs text` would print first, so compressed files are unpacked and Parquet and Avro are shown as rows. */
async function previewOf(store: Store, { path, name }: FileStatus): Promise<Preview> {
  if (isPicture(name)) return { kind: 'picture' };
  let head = Buffer.alloc(0);
  try {
    const entry = await entryAt({ fs: new StoreFileSystem(store), path, shown: path });
    for await (const piece of entry ? readAsText(entry) : []) {
      head = Buffer.concat([head, piece]);
      if (head.length > TEXT_PREVIEW_BYTES) break;
    }
  } catch (error) {
    if (!(error instanceof SengiError)) throw error;
    return { kind: 'unreadable', reason: errorMessage(error) };
  }
  const shown = head.subarray(0, TEXT_PREVIEW_BYTES);
  const text = decodeText(shown);
  if (text.includes('\0')) return { kind: 'binary', bytes: [...head.subarray(0, BINARY_PREVIEW_BYTES)] };
  return { kind: 'text', text, isCut: head.length > shown.length };
}

// The operations that only look.
import { posix } from 'node:path';
import { KIB } from '../../base/units.js';
import type { FileStatus, FileStore } from '../../dfs/api.js';
import { DEFAULT_SETTINGS } from '../../dfs/create-store.js';
import { RETENTION_MS, Trash } from '../../io/shell/trash.js';
import { GROUP } from '../../io/store-file-system.js';
import { gather, send } from '../http.js';
import { pageOf, statusAt } from '../listing.js';
import type { Call, Operations } from './routes.js';
import { fileAt } from './transfers.js';

/** Hadoop's default for `dfs.ls.limit`. */
const BATCH_ENTRIES = 1000;
const TRASH_MINUTES = RETENTION_MS / 60_000;

export const questions: Operations = {
  'GET GETFILESTATUS': ({ store, path }) => ({ FileStatus: describe(store, statusAt(store, path), '') }),

  'GET LISTSTATUS': ({ c, store, path }) =>
    send(c, 200, { 'Content-Type': 'application/json' }, gather(wholeListing(store, statusAt(store, path)))),

  // Counting all that remains would make a listing quadratic, and clients only ask whether anything does.
  'GET LISTSTATUS_BATCH'({ store, path, parameters }) {
    const status = statusAt(store, path);
    const isFile = status.kind === 'file';
    const { entries, hasMore } = isFile
      ? { entries: [status], hasMore: false }
      : pageOf(store, path, parameters.text('startafter'), BATCH_ENTRIES);
    const batch = entries.map((entry) => describe(store, entry, isFile ? '' : entry.name));
    const partialListing = { FileStatuses: { FileStatus: batch } };
    return { DirectoryListing: { partialListing, remainingEntries: hasMore ? 1 : 0 } };
  },

  'GET GETCONTENTSUMMARY'({ store, path }) {
    const { directories, files, bytes, replicatedBytes } = store.usage(path);
    const counts = { directoryCount: directories, fileCount: files, length: bytes, spaceConsumed: replicatedBytes };
    return { ContentSummary: { ...counts, quota: -1, spaceQuota: -1, typeQuota: {} } };
  },

  'GET GETSTATUS'({ store }) {
    const { totalBytes, usedBytes, freeBytes } = store.space();
    return { FsStatus: { capacity: totalBytes, used: usedBytes, remaining: freeBytes } };
  },

  // With a trash interval, Hadoop's `rm` moves files to the trash root instead of deleting them.
  'GET GETSERVERDEFAULTS'({ store }) {
    const { chunkBytes, replication } = store.client?.cluster.config ?? DEFAULT_SETTINGS;
    const buffers = { bytesPerChecksum: 64 * KIB, writePacketSize: 64 * KIB, fileBufferSize: 64 * KIB };
    const settings = { blockSize: chunkBytes, replication, trashInterval: TRASH_MINUTES };
    return { FsServerDefaults: { ...settings, ...buffers, encryptDataTransfer: false, checksumType: 1 } };
  },

  'GET GETFILEBLOCKLOCATIONS'(call) {
    const { host, hostname } = new URL(call.c.req.url);
    const place = { hosts: [hostname], names: [host], topologyPaths: [`/default-rack/${host}`], cachedHosts: [] };
    const blocks = blocksOf(call).map((block) => ({ ...block, ...place, storageTypes: ['DISK'], corrupt: false }));
    return { BlockLocations: { BlockLocation: blocks } };
  },

  // What Hadoop's client asked for instead before version 3.4.
  'GET GET_BLOCK_LOCATIONS'(call) {
    const locatedBlocks = blocksOf(call).map(({ offset, length }, blockId) => ({
      block: { blockPoolId: 'sengi', blockId, numBytes: length, generationStamp: 0 },
      ...{ startOffset: offset, locations: [], cachedLocations: [], isCorrupt: false },
    }));
    const fileLength = fileAt(call).size;
    return { LocatedBlocks: { fileLength, locatedBlocks, isUnderConstruction: false, isLastBlockComplete: true } };
  },

  'GET GETHOMEDIRECTORY': ({ store }) => ({ Path: store.userDirectory }),
  'GET GETTRASHROOT': ({ store }) => ({ Path: new Trash(store).directory }),
  'GET CHECKACCESS': ({ store, path }) => void statusAt(store, path),
  // As HDFS answers without Kerberos.
  'GET GETDELEGATIONTOKEN': () => ({ Token: null }),
};

function describe(store: FileStore, status: FileStatus, pathSuffix: string): object {
  return {
    pathSuffix,
    type: status.kind === 'file' ? 'FILE' : 'DIRECTORY',
    length: status.size,
    owner: posix.basename(store.userDirectory),
    group: GROUP,
    permission: (status.mode & 0o1777).toString(8),
    accessTime: 0,
    modificationTime: status.modifiedMs,
    blockSize: status.chunkBytes,
    replication: status.replication,
  };
}

function* wholeListing(store: FileStore, status: FileStatus): Generator<string> {
  yield '{"FileStatuses":{"FileStatus":[';
  if (status.kind === 'file') yield JSON.stringify(describe(store, status, ''));
  let separator = '';
  for (const entry of status.kind === 'file' ? [] : store.list(status.path)) {
    yield separator + JSON.stringify(describe(store, entry, entry.name));
    separator = ',';
  }
  yield ']}}';
}

/** The chunk-sized blocks that overlap the range asked for. */
function blocksOf(call: Call): { offset: number; length: number }[] {
  const { size, chunkBytes } = fileAt(call);
  const start = call.parameters.count('offset') ?? 0;
  const end = Math.min(size, start + (call.parameters.count('length') ?? size));
  const blocks = [];
  for (let offset = start - (start % chunkBytes); start < end && offset < end; offset += chunkBytes) {
    blocks.push({ offset, length: Math.min(chunkBytes, size - offset) });
  }
  return blocks;
}

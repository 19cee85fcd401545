import type { RemoteFileSystem } from './remote-file-system.js';

const connected = new Map<string, Promise<RemoteFileSystem>>();

/** One for each origin in a process, so that its tasks share connections and credentials. */
export function connect<T extends RemoteFileSystem = RemoteFileSystem>(origin: string): Promise<T> {
  if (!connected.has(origin)) connected.set(origin, create(origin));
  return connected.get(origin) as Promise<T>;
}

async function create(origin: string): Promise<RemoteFileSystem> {
  if (origin.startsWith('s3:')) return (await import('./s3/file-system.js')).S3FileSystem.connect(origin);
  return new (await import('./webhdfs/file-system.js')).WebHdfsFileSystem(origin);
}

// A worker's side of the S3 and WebHDFS sinks.
import { posix } from 'node:path';
import { connect } from '../remote/connect.js';
import type { S3FileSystem } from '../remote/s3/file-system.js';
import { Upload } from '../remote/upload.js';
import type { WebHdfsFileSystem } from '../remote/webhdfs/file-system.js';
import { GrowingFile } from '../remote/webhdfs/growing-file.js';
import type { PartWriter } from './part-writer.js';
import type { RemoteTarget, StagedPart } from './sink.js';

export async function createRemotePart(target: RemoteTarget, name: string, id: string): Promise<PartWriter> {
  const { kind, origin, directory } = target;
  const path = posix.join(directory, kind === 's3' ? name : `part-${id}`);
  const upload = new Upload<StagedPart['staged']>(
    kind === 's3'
      ? new (await import('../remote/s3/uploads.js')).PendingObject(await connect<S3FileSystem>(origin), path)
      : new GrowingFile(await connect<WebHdfsFileSystem>(origin), path),
  );
  return {
    write: (bytes) => upload.write(bytes),
    finish: async () => ({ name, staged: await upload.finish(), size: upload.size }),
    abort: () => void upload.abort(),
  };
}

// A file that is created from its first block and appended to with the rest, so that a fault costs one block.
import { MIB } from '../../../base/units.js';
import { withRetries } from '../retry.js';
import type { Receiver } from '../upload.js';
import type { WebHdfsFileSystem } from './file-system.js';

const BLOCK_BYTES = 32 * MIB;

export class GrowingFile implements Receiver<string> {
  readonly blocksAtOnce = 1;

  /** Nothing else may write `path`. `onWhole` is the last step of finishing. */
  constructor(
    private readonly fs: WebHdfsFileSystem,
    private readonly path: string,
    private readonly options: { replication?: number | undefined; permission?: string | undefined } = {},
    private readonly onWhole?: () => Promise<void>,
  ) {}

  blockBytes(): number {
    return BLOCK_BYTES;
  }

  async send(block: Buffer, index: number): Promise<void> {
    const { fs, path } = this;
    await withRetries(async (isRetry) => {
      if (index === 0)
        return fs.client.callOnce('PUT', path, { op: 'CREATE', overwrite: true, ...this.options }, block);
      // An append that broke off may have left any share of its bytes.
      const arrived = isRetry ? ((await fs.stat(path))?.size ?? 0) - index * BLOCK_BYTES : 0;
      if (arrived < 0 || arrived > block.length) throw this.damaged();
      if (arrived < block.length) await fs.client.callOnce('POST', path, { op: 'APPEND' }, block.subarray(arrived));
    });
  }

  /** Returns its path. The length that a retry went by may have been stale, which the final one shows. */
  async finish(size: number): Promise<string> {
    if (size > BLOCK_BYTES && (await this.fs.stat(this.path))?.size !== size) throw this.damaged();
    await this.onWhole?.();
    return this.path;
  }

  abort(): Promise<void> {
    return this.fs.remove(this.path);
  }

  private damaged(): Error {
    return this.fs.refusal('REMOTE_FAILED', this.path, { reason: 'Does not have the length that was sent' });
  }
}

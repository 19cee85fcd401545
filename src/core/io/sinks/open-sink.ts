import type { FileSystem } from '../file-system.js';
import { recoverReplaced } from '../replace.js';
import type { Storage } from '../storage.js';
import { LocalSink } from './local-sink.js';
import type { Sink, SinkContext, SinkSpec } from './sink.js';
import { StdoutSink } from './stdout-sink.js';
import { StoreSink } from './store-sink.js';
import { inTurn } from './turns.js';

/** Refuses an output that cannot be committed, before any work is spent on it. */
export async function openSink(spec: SinkSpec, storage: Storage, context: SinkContext): Promise<Sink> {
  const { location, overwrite = false } = spec;
  storage.checkReach(location, 'output');
  if (location.kind === 'stdio') return new StdoutSink(storage, context);
  if (location.kind === 'table')
    return (await import('./table-sink.js')).openTableSink(location.name, overwrite, storage);
  const place = await storage.fileSystems.place(location);
  const kind = await sinkClassOf(place.fs);
  const open = (): Promise<Sink> => kind.open(place, overwrite, storage, context);
  if (place.fs.kind === 'store' || place.fs.hasImplicitDirectories) return open();
  return inTurn(place, context, async () => {
    if (await recoverReplaced(place.fs, place.path))
      context.warn(`a job was cut short while it replaced ${place.shown}, so the earlier output has been put back`);
    return open();
  });
}

async function sinkClassOf({ kind, origin }: FileSystem) {
  if (kind !== 'remote') return kind === 'local' ? LocalSink : StoreSink;
  if (origin.startsWith('s3:')) return (await import('./s3-sink.js')).S3Sink;
  return (await import('./webhdfs-sink.js')).WebHdfsSink;
}

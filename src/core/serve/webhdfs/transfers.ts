// The operations that move a file's bytes. Each takes two requests: HDFS's name node checks the first and redirects it
// to a data node. Here it comes back to the same server, marked `data=true` as HttpFS marks it.
import { SengiError } from '../../base/errors.js';
import type { FileStatus } from '../../dfs/api.js';
import { refusal } from '../../dfs/paths.js';
import { withReader } from '../../dfs/streams.js';
import { sendRange } from '../download.js';
import { bodyOf, encodePath } from '../http.js';
import { statusAt } from '../listing.js';
import type { Call, Operations } from './routes.js';

export const transfers: Operations = {
  'GET OPEN'(call) {
    const { c, store, path, parameters } = call;
    const start = parameters.count('offset') ?? 0;
    const length = parameters.count('length') ?? Infinity;
    const rangeOf = ({ size }: { size: number }): { start: number; end: number } => {
      if (start <= size) return { start, end: Math.min(size, start + length) };
      throw new SengiError('PAST_THE_END', `${path} has ${size} bytes, so the offset ${start} is past its end`);
    };
    rangeOf(fileAt(call));
    return redirect(call) ?? withReader(store, path, (file) => sendRange(c, file, rangeOf(file)));
  },

  async 'PUT CREATE'(call) {
    const { c, store, path, parameters } = call;
    const options = {
      overwrite: parameters.flag('overwrite'),
      replication: parameters.count('replication'),
      mode: parameters.mode(),
    };
    const existing = store.stat(path);
    if (existing && !(options.overwrite && existing.kind === 'file')) throw refusal('FILE_EXISTS', path);
    const firstStep = redirect(call);
    if (firstStep) return firstStep;
    await store.writeFile(path, bodyOf(c), options);
    const location = `webhdfs://${new URL(c.req.url).host}${encodePath(path)}`;
    return c.body(null, 201, { Location: location, 'Content-Length': '0' });
  },

  async 'POST APPEND'(call) {
    fileAt(call);
    return redirect(call) ?? void (await call.store.append(call.path, bodyOf(call.c)));
  },
};

/** To HDFS, a directory in the place of a file is a file that is not found. */
export function fileAt({ store, path }: Call): FileStatus {
  const status = statusAt(store, path);
  if (status.kind !== 'file') throw new SengiError('NO_SUCH_FILE', `${path}: is a directory, not a file`);
  return status;
}

/** Undefined for the second request. */
function redirect({ c, parameters }: Call): Response | undefined {
  if (parameters.flag('data')) return undefined;
  const location = `${c.req.url}&data=true`;
  if (parameters.flag('noredirect')) return c.json({ Location: location });
  return c.body(null, 307, { Location: location, 'Content-Length': '0' });
}

// Sends a stored file. Whatever it holds, a browser saves it and never shows it as a page.
import type { FileReader, FileStore } from '../dfs/api.js';
import { withReader } from '../dfs/streams.js';
import { type Exchange, send } from './http.js';

/** Pictures that cannot hold a script, which the status page shows. */
const PICTURE = /\.(png|jpe?g|gif|webp|avif)$/i;

export const isPicture = (name: string): boolean => PICTURE.test(name);

export function mediaTypeOf(name: string): string {
  const extension = PICTURE.exec(name)?.[1]?.toLowerCase();
  return extension ? `image/${extension.replace('jpg', 'jpeg')}` : 'application/octet-stream';
}

export function sendRange(
  c: Exchange,
  file: FileReader,
  range: { start: number; end: number },
  status: 200 | 206 = 200,
  headers: Record<string, string> = {},
): Promise<Response> {
  const name = encodeURIComponent(file.status.name).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  const common = {
    'Content-Type': 'application/octet-stream',
    'Content-Length': `${range.end - range.start}`,
    'Content-Disposition': `attachment; filename*=UTF-8''${name}`,
  };
  return send(c, status, { ...common, ...headers }, file.pieces(range));
}

/** Answers a GET or HEAD as a web server would, with one `Range` if that is asked for. */
export function download(c: Exchange, store: FileStore, path: string): Promise<Response> {
  return withReader(store, path, (file) => {
    const { size, name, modifiedMs } = file.status;
    const headers = {
      'Content-Type': mediaTypeOf(name),
      'Accept-Ranges': 'bytes',
      'Last-Modified': new Date(modifiedMs).toUTCString(),
    };
    // Clients set a file's time, so it is no proof for `If-Range` that the contents are the same.
    const range = c.req.header('If-Range') ? undefined : parseRange(c.req.header('Range') ?? '', size);
    if (!range) return sendRange(c, file, { start: 0, end: size }, 200, headers);
    if (range.start >= range.end) return c.body(null, 416, { 'Content-Range': `bytes */${size}` });
    return sendRange(c, file, range, 206, {
      ...headers,
      'Content-Range': `bytes ${range.start}-${range.end - 1}/${size}`,
    });
  });
}

/** Undefined for what a server may ignore: several ranges, or a malformed one. */
function parseRange(header: string, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/i.exec(header) ?? [];
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: last ? Math.min(size, Number(last) + 1) : size };
}

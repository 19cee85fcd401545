import { formatCount, formatSize } from '../../base/units.js';
import type { FileStatus } from '../../dfs/api.js';
import type { DirectoryData, FileData, Preview } from '../status/files.js';
import { type Content, h } from './dom.js';
import { addressOf, ask, link, queryOf, stillView, type View } from './view.js';
import { code, empty, facts, formatTime, note, searchBox, section, table } from './widgets.js';

const HEX_ROW_BYTES = 16;

export function filesView(query: URLSearchParams): View {
  const [path, after, from] = [query.get('path') ?? '/', query.get('after') ?? '', Number(query.get('from'))];
  return stillView(async () => {
    const data = await ask<DirectoryData | FileData>('path', { path, after, from });
    return [breadcrumbs(data.status.path), 'entries' in data ? directory(data, after) : file(data, from)];
  });
}

function breadcrumbs(path: string): HTMLElement {
  const names = path.split('/').filter(Boolean);
  const crumbs = names.map((name, i) => [
    note(' / '),
    link('files', { path: `/${names.slice(0, i + 1).join('/')}` }, name),
  ]);
  return h('h1', {}, link('files', {}, 'Store'), crumbs);
}

function directory({ status: { path }, entries, hasMore }: DirectoryData, after: string): Content {
  const skipTo = (name: string): void => location.assign(addressOf('files', { path, after: name }));
  const pages =
    (after || hasMore) &&
    h(
      'div.pages',
      {},
      searchBox('Names after…', after, skipTo),
      after && link('files', { path }, 'First page'),
      hasMore && link('files', { path, after: entries.at(-1)!.name }, 'Next page'),
    );
  const listing = table(['Name', '#Size', '#Replicas', '#Mode', '#Modified'], entries.map(entryRow));
  return h('section', {}, pages, entries.length > 0 ? listing : empty(after ? 'No name comes later.' : 'It is empty.'));
}

function entryRow({ path, name, kind, size, replication, mode, modifiedMs }: FileStatus): Content[] {
  const isFile = kind === 'file';
  return [
    link('files', { path }, h('span.long', {}, isFile ? name : `${name}/`)),
    isFile && formatSize(size),
    isFile && `${replication}`,
    mode.toString(8),
    formatTime(modifiedMs),
  ];
}

function file({ status, preview, chunks, chunkCount }: FileData, from: number): Content {
  const { path, size, replication, modifiedMs } = status;
  const content = `/api/content?${queryOf({ path })}`;
  const rows = chunks.map(({ id, start, length, replicas }) => [
    code(id),
    formatCount(start),
    formatSize(length),
    [
      replicas.map((replica) => [h('span.badge', {}, `${replica.id} · ${replica.rack}`), ' ']),
      replicas.length < replication && h('span.badge.failed', {}, `${replication - replicas.length} missing`),
    ],
  ]);
  const next = from + chunks.length;
  return [
    facts({
      Size: `${formatSize(size)} (${formatCount(size)} bytes)`,
      Replicas: `${replication}`,
      Modified: formatTime(modifiedMs),
      Contents: h('a', { href: content, download: '' }, 'Download'),
    }),
    size > 0 && section('Preview', showPreview(preview, content)),
    size > 0 &&
      section(
        ['Chunks ', note(formatCount(chunkCount))],
        table(['Chunk', '#Offset', '#Size', 'Replicas, by chunkserver and rack'], rows),
        next < chunkCount && h('div.pages', {}, link('files', { path, from: next }, 'Next page')),
      ),
  ];
}

function showPreview(preview: Preview, content: string): Content {
  switch (preview.kind) {
    case 'text':
      return [h('pre.preview', {}, preview.text), preview.isCut && note('Only the start is shown.')];
    case 'binary':
      return h('pre.preview', {}, hexDump(preview.bytes));
    case 'picture':
      return h('img', { src: content, alt: 'It cannot be shown as a picture.' });
    case 'unreadable':
      return h('p.problem', {}, preview.reason);
  }
}

function hexDump(bytes: number[]): string {
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  let dump = '';
  for (let at = 0; at < bytes.length; at += HEX_ROW_BYTES) {
    const row = bytes.slice(at, at + HEX_ROW_BYTES);
    const pairs = row.map((byte) => hex(byte, 2)).join(' ');
    dump += `${hex(at, 8)}  ${pairs.padEnd(3 * HEX_ROW_BYTES)} ${String.fromCharCode(...row).replace(/[^ -~]/g, '.')}\n`;
  }
  return dump;
}

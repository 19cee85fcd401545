// PROPFIND and PROPPATCH. Every property comes from the store, and the time of a file is the only one that can be set.
import type { Element } from '@xmldom/xmldom';
import { SengiError } from '../../base/errors.js';
import type { FileStatus, FileStore, StoreSpace } from '../../dfs/api.js';
import { mediaTypeOf } from '../download.js';
import type { Exchange } from '../http.js';
import { statusAt } from '../listing.js';
import { childrenOf, davNameOf, nameOf, propstat, readDocument, response, sendMultistatus, XML_TYPE } from './xml.js';

type Property = (status: FileStatus, space: () => StoreSpace) => string | number | undefined;

const PROPERTIES = new Map<string, Property>([
  ['resourcetype', ({ kind }) => (kind === 'directory' ? '<D:collection/>' : '')],
  ['getlastmodified', ({ modifiedMs }) => new Date(modifiedMs).toUTCString()],
  ['getcontentlength', ({ kind, size }) => (kind === 'file' ? size : undefined)],
  ['getcontenttype', ({ kind, name }) => (kind === 'file' ? mediaTypeOf(name) : undefined)],
  ['quota-available-bytes', (_, space) => space().freeBytes],
  ['quota-used-bytes', (_, space) => space().usedBytes],
]);

/** Space is costly to add up, so as RFC 4331 advises, it is told only when asked for by name. */
const USUAL_NAMES = [...PROPERTIES.keys()].filter((name) => !name.startsWith('quota-'));

export async function findProperties(c: Exchange, store: FileStore, path: string): Promise<Response> {
  const request = await readDocument(c, 'propfind');
  const target = statusAt(store, path);
  const depth = target.kind === 'file' ? '0' : c.req.header('Depth');
  if (depth !== '0' && depth !== '1') {
    return c.body('<D:error xmlns:D="DAV:"><D:propfind-finite-depth/></D:error>\n', 403, XML_TYPE);
  }
  const describe = describer(request, store);
  function* responses(): Generator<string> {
    yield describe(target);
    if (depth === '1') for (const entry of store.list(path)) yield describe(entry);
  }
  return sendMultistatus(c, responses());
}

function describer(request: Element | undefined, store: FileStore): (status: FileStatus) => string {
  const [list] = childrenOf(request, 'prop');
  const wanted = list
    ? childrenOf(list).map((element) => ({ name: davNameOf(element) ?? '', ifAbsent: nameOf(element) }))
    : USUAL_NAMES.map((name) => ({ name, ifAbsent: '' }));
  const hasValues = childrenOf(request, 'propname').length === 0;
  let knownSpace: StoreSpace | undefined;
  const space = (): StoreSpace => (knownSpace ??= store.space());
  return (status) => {
    let [found, absent] = ['', ''];
    for (const { name, ifAbsent } of wanted) {
      const value = PROPERTIES.get(name)?.(status, space);
      if (value === undefined) absent += ifAbsent;
      else found += `<D:${name}>${hasValues ? value : ''}</D:${name}>`;
    }
    return response(status, propstat(200, found) + propstat(404, absent));
  };
}

/** All of the changes are made, or none. */
export async function changeProperties(c: Exchange, store: FileStore, path: string): Promise<Response> {
  const changes = childrenOf(await readDocument(c, 'propertyupdate')).flatMap((action) =>
    childrenOf(childrenOf(action, 'prop')[0]).map((property) => ({
      name: nameOf(property),
      modifiedMs: davNameOf(action) === 'set' ? timeIn(property) : undefined,
    })),
  );
  if (changes.length === 0) throw new SengiError('USAGE', 'the request names no property to change');
  const target = statusAt(store, path);
  const namesOf = (some: typeof changes): string => some.map(({ name }) => name).join('');
  const refused = namesOf(changes.filter(({ modifiedMs }) => modifiedMs === undefined));
  const possible = namesOf(changes.filter(({ modifiedMs }) => modifiedMs !== undefined));
  if (!refused) await store.setAttributes(path, { modifiedMs: changes.at(-1)!.modifiedMs });
  return sendMultistatus(c, [response(target, propstat(403, refused) + propstat(refused ? 424 : 200, possible))]);
}

function timeIn(property: Element): number | undefined {
  return davNameOf(property) === 'lastmodified' ? parseSeconds(property.textContent ?? '') : undefined;
}

/** ownCloud's way to give a file's time, which rclone knows: seconds since 1970. */
export function parseSeconds(text: string): number | undefined {
  return /^-?\d{1,12}(\.\d+)?$/.test(text.trim()) ? Number(text) * 1000 : undefined;
}

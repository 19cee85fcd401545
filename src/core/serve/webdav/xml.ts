// The XML of WebDAV: the small documents that clients send, and the parts of a multistatus answer.
import { STATUS_CODES } from 'node:http';
import { DOMParser, type Element, onErrorStopParsing } from '@xmldom/xmldom';
import { errorMessage, SengiError } from '../../base/errors.js';
import { formatSize, KIB } from '../../base/units.js';
import type { FileStatus } from '../../dfs/api.js';
import { bodyOf, decodeText, type Exchange, encodePath, gather, send } from '../http.js';

export const DAV = '/dav';
export const XML_TYPE = { 'Content-Type': 'application/xml; charset=utf-8' };

const MAX_DOCUMENT_BYTES = 64 * KIB;

/** The root of the request's document, which must be WebDAV's element `name`. Undefined for an empty body. */
export async function readDocument(c: Exchange, name: string): Promise<Element | undefined> {
  let bytes = Buffer.alloc(0);
  for await (const piece of bodyOf(c)) {
    bytes = Buffer.concat([bytes, piece]);
    if (bytes.length > MAX_DOCUMENT_BYTES) {
      throw new SengiError('TOO_LARGE', `a request's XML may be at most ${formatSize(MAX_DOCUMENT_BYTES)}`);
    }
  }
  const text = decodeText(bytes).trim();
  if (text === '') return undefined;
  const root = parse(text);
  if (davNameOf(root) === name) return root;
  throw new SengiError('USAGE', `the request's XML must be a ${name} element in the namespace DAV:`);
}

function parse(text: string): Element {
  try {
    return new DOMParser({ onError: onErrorStopParsing }).parseFromString(text, 'text/xml').documentElement!;
  } catch (error) {
    throw new SengiError('USAGE', `the request's XML is not well-formed: ${errorMessage(error)}`);
  }
}

/** Undefined in any other namespace. */
export const davNameOf = (element: Element): string | undefined =>
  element.namespaceURI === 'DAV:' ? element.localName! : undefined;

export const childrenOf = (parent: Element | undefined, davName?: string): Element[] =>
  [...(parent?.children ?? [])].filter((child) => davName === undefined || davNameOf(child) === davName);

/** An empty element with the same name. */
export function nameOf({ localName, namespaceURI }: Element): string {
  const namespace = (namespaceURI ?? '').replace(/[&<"]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<${localName} xmlns="${namespace}"/>`;
}

export function propstat(status: number, properties: string): string {
  const line = `HTTP/1.1 ${status} ${STATUS_CODES[status]}`;
  return properties && `<D:propstat><D:prop>${properties}</D:prop><D:status>${line}</D:status></D:propstat>`;
}

/** A name appears only percent-encoded, since XML cannot hold all that a name can. */
export function response({ path, kind }: FileStatus, propstats: string): string {
  const slash = kind === 'directory' && path !== '/' ? '/' : '';
  return `<D:response><D:href>${DAV}${encodePath(path)}${slash}</D:href>${propstats}</D:response>\n`;
}

export function sendMultistatus(c: Exchange, responses: Iterable<string>): Promise<Response> {
  function* document(): Generator<string> {
    yield '<?xml version="1.0" encoding="utf-8"?>\n<D:multistatus xmlns:D="DAV:">\n';
    yield* responses;
    yield '</D:multistatus>\n';
  }
  return send(c, 207, XML_TYPE, gather(document()));
}

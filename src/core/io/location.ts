// The one reader of what users type as a path. A Location is plain data, so a plan can carry it to a worker.
import { SengiError } from '../base/errors.js';

export type Location = FileLocation | { kind: 'stdio' } | { kind: 'table'; name: string };

export type FileSystemKind = 'store' | 'local';

export interface FileLocation {
  kind: FileSystemKind;
  /** As typed, less its scheme: it may be relative, end in a slash or hold a glob. */
  path: string;
  /** The scheme as typed, such as `file://`, or nothing. `prefix + path` is what the user wrote. */
  prefix: string;
}

/**
 * Where a path without a scheme is.
 * - `native`: in the store, unless it starts with `./` or `../`.
 * - `hadoop`: always in the store.
 * - `local`: always local, for arguments such as the source of `put`.
 */
export type Dialect = 'native' | 'hadoop' | 'local';

const STANDARD_STREAMS = ['/dev/stdin', '/dev/stdout'];

export function parseLocation(text: string, dialect: Dialect = 'native'): Location {
  if (text === '-') return { kind: 'stdio' };
  if (text.includes('\0')) throw new SengiError('USAGE', `the path "${text}" holds a NUL character`);
  const location = parseScheme(text, dialect) ?? { kind: kindOfBarePath(text, dialect), path: text, prefix: '' };
  if ((location.kind === 'table' ? location.name : location.path) === '') {
    throw new SengiError('USAGE', text ? `"${text}" names nothing` : 'a path cannot be empty');
  }
  return location.kind === 'local' && STANDARD_STREAMS.includes(location.path) ? { kind: 'stdio' } : location;
}

/** For arguments that can only be a file or a directory. */
export function parseFileLocation(text: string, dialect: Dialect = 'native'): FileLocation {
  const location = parseLocation(text, dialect);
  if (location.kind === 'stdio') {
    throw new SengiError('USAGE', `"${text}" is standard input or output, but a file or directory is needed here`);
  }
  if (location.kind === 'table') {
    throw new SengiError('USAGE', `"${text}" is a table, but a file or directory is needed here`, {
      remedy: 'Use `sengi table` for tables, or the absolute path for a file of that name.',
    });
  }
  return location;
}

function kindOfBarePath(text: string, dialect: Dialect): FileSystemKind {
  return dialect === 'local' || (dialect === 'native' && /^\.\.?(\/|$)/.test(text)) ? 'local' : 'store';
}

/** Undefined when there is no scheme. A colon alone does not make one: `log-12:30` is a name. */
function parseScheme(text: string, dialect: Dialect): Exclude<Location, { kind: 'stdio' }> | undefined {
  const match = /^([a-z][a-z0-9+.-]*):(?:\/\/([^/]*))?/i.exec(text);
  if (!match) return undefined;
  const [prefix, host] = [match[0], match[2]];
  const scheme = match[1]!.toLowerCase();
  const path = text.slice(prefix.length);
  if (scheme === 'table' && host === undefined && dialect !== 'local') return { kind: 'table', name: path };
  if (scheme === 'file') {
    if (!host || host === 'localhost') return { kind: 'local', path, prefix };
    throw new SengiError('USAGE', `"${text}" names the host "${host}"`, {
      remedy: `Write file:///${host}${path} for an absolute path, or file:${host}${path} for a relative one.`,
    });
  }
  if (scheme === 'hdfs') {
    if (!host) return { kind: 'store', path, prefix };
    throw new SengiError('USAGE', `"${text}" names the HDFS cluster "${host}", which sengi does not connect to`, {
      remedy: `Write ${path || '/'} or hdfs://${path || '/'} for that path in the store.`,
    });
  }
  if (host === undefined) return undefined;
  throw new SengiError('USAGE', `"${text}" has the scheme ${scheme}://, which sengi does not know`, {
    remedy: 'Use a bare path for the store, or file:PATH for a local one.',
  });
}

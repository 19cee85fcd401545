// The one reader of what users type as a path. A Location is plain data, so a plan can carry it to a worker.
import { SengiError } from '../base/errors.js';
import { refuseCredentials } from './remote/credentials.js';

export type Location = FileLocation | { kind: 'stdio' } | { kind: 'table'; name: string };

export type FileSystemKind = 'store' | 'local' | 'remote';

export interface FileLocation {
  kind: FileSystemKind;
  /** As typed, less its scheme: it may be relative, end in a slash or hold a glob. */
  path: string;
  /** The scheme as typed, such as `file://` or `s3://bucket`, or nothing. `prefix + path` is what the user wrote. */
  prefix: string;
}

/**
 * Where a path without a scheme is.
 * - `native`: in the store, unless it starts with `./` or `../`.
 * - `hadoop`: always in the store.
 * - `local`: always local, for arguments such as the source of `put`.
 */
export type Dialect = 'native' | 'hadoop' | 'local';

/** Hadoop's names for S3 are taken too. */
const REMOTE_SCHEMES = /^(?:(s3)[an]?|s?webhdfs)$/;
const BUCKET = /^[\w.-]+$/;
const HOST_AND_PORT = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i;

const STANDARD_STREAMS = ['/dev/stdin', '/dev/stdout'];

export function parseLocation(text: string, dialect: Dialect = 'native'): Location {
  if (text === '-') return { kind: 'stdio' };
  refuseCredentials(text);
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

/** The scheme and the bucket or host of a remote location, in one spelling. */
export function originOf({ prefix }: Pick<FileLocation, 'prefix'>): string {
  return prefix.replace(/^[^:]+/, (scheme) => scheme.toLowerCase().replace(/^s3.$/, 's3'));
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
    throw new SengiError('USAGE', `"${text}" names the HDFS cluster "${host}", which sengi reaches only over WebHDFS`, {
      remedy: `Write webhdfs://${host.replace(/:\d+$/, '')}:9870${path} for that, or ${path || '/'} for the store.`,
    });
  }
  if (host === undefined) return undefined;
  const remote = REMOTE_SCHEMES.exec(scheme);
  if (remote) {
    const isValid = remote[1] ? BUCKET.test(host) : HOST_AND_PORT.test(host) && URL.canParse(`http://${host}`);
    if (isValid) return { kind: 'remote', path: path || '/', prefix };
    throw new SengiError('USAGE', `"${text}" names no ${remote[1] ? 'bucket' : 'host'}`, {
      remedy: remote[1]
        ? 'Write s3://BUCKET/KEY. Another server than AWS goes in AWS_ENDPOINT_URL.'
        : `Write ${scheme}://HOST:PORT/PATH.`,
    });
  }
  throw new SengiError('USAGE', `"${text}" has the scheme ${scheme}://, which sengi does not know`, {
    remedy: 'Use a bare path for the store, file:PATH for a local one, s3:// or webhdfs://.',
  });
}

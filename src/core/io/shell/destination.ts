// Hadoop's rule for the last argument of a copy or move: sources go into it if it is a directory, and otherwise the one
// source takes its name.
import { writeInOrder } from '../../disk/user-files.js';
import type { ByteSource, FileStatus, WriteOptions } from '../file-system.js';
import type { FileSystems } from '../file-systems.js';
import type { FileLocation } from '../location.js';
import { concerning, PathError } from '../path-error.js';
import { childOf, type Entry, entryAt, isWithin, type Place, parentOf } from '../place.js';

export interface Destination extends Place {
  /** What is there now. */
  status: FileStatus | undefined;
  /** Set for a directory that will come to be with its first file. */
  isNewDirectory?: boolean;
}

export async function findDestination(
  files: FileSystems,
  location: FileLocation,
  sourceCount: number,
): Promise<Destination> {
  const place = location.kind === 'local' ? await files.place(location) : await onlyPlace(files, location);
  const status = await place.fs.stat(place.path);
  const mustBeDirectory = sourceCount > 1 || /(^|\/)\.{0,2}$/.test(location.path);
  if (mustBeDirectory && !status && place.fs.hasImplicitDirectories) return { ...place, status, isNewDirectory: true };
  if (mustBeDirectory) await requireDirectory(place);
  else if (!status) await requireDirectory(parentOf(place));
  // The user named this link, so writing through it is what they asked for.
  return { ...place, path: status?.linkTarget ?? place.path, status };
}

/** Makes a target, other than a local one, that is missing, if its final slash says that it is meant to be a directory. */
export async function makeNamedDirectory(files: FileSystems, location: FileLocation): Promise<void> {
  if (location.kind === 'local' || !location.path.endsWith('/')) return;
  const place = await onlyPlace(files, location);
  if (!place.fs.hasImplicitDirectories && !(await entryAt(place)))
    await concerning(place, place.fs.makeDirectory(place.path, { parents: true }));
}

/** What a glob matches, or else the place that it names literally, for commands that create what is missing. */
export async function matchesOrPlace(files: FileSystems, location: FileLocation): Promise<(Entry | Place)[]> {
  const matches = await files.glob(location);
  if (matches.length > 0) return matches;
  if (/[*?]/.test(location.path)) throw await files.missing(location);
  return [await files.place(location)];
}

export async function onlyPlace(files: FileSystems, location: FileLocation): Promise<Place> {
  const [place, ...others] = await matchesOrPlace(files, location);
  if (others.length === 0) return place!;
  throw new PathError('AMBIGUOUS', location.prefix + location.path, { reason: 'Too many matches' });
}

export async function requireDirectory(place: Place): Promise<void> {
  const kind = (await entryAt(place))?.status.kind;
  if (kind === 'directory' || (!kind && place.fs.hasImplicitDirectories)) return;
  if (kind) throw new PathError('NOT_A_DIRECTORY', place.shown);
  const command = place.fs.kind === 'local' ? 'mkdir -p' : 'sengi dfs mkdir -p';
  throw new PathError('NO_SUCH_FILE', place.shown, { remedy: `Make the directory first, with \`${command}\`.` });
}

export function targetOf(source: Entry, destination: Destination): Place {
  const goesInside = (destination.isNewDirectory || destination.status?.kind === 'directory') && source.path !== '/';
  return goesInside ? childOf(destination, source.status.name) : destination;
}

/** Refuses to copy or move something onto or into itself. */
export function refuseSelf(source: Entry, target: Place): void {
  if (source.fs !== target.fs || !isWithin(target.path, source.status.linkTarget ?? source.path)) return;
  const relation = source.path === target.path ? 'the same path as' : 'inside';
  throw new PathError('INTO_ITSELF', target.shown, { reason: `Is ${relation} ${source.shown}` });
}

export function refuseReplacing(target: Place, existing: FileStatus | undefined, overwrite: boolean): void {
  if (existing?.kind === 'directory') throw new PathError('IS_A_DIRECTORY', target.shown);
  if (existing && !overwrite) throw new PathError('FILE_EXISTS', target.shown, { remedy: 'Add -f to replace it.' });
}

/** Makes `bytes` the destination itself, or sends them to it if it is a local pipe or device. */
export async function writeTo(destination: Destination, bytes: ByteSource, options: WriteOptions): Promise<void> {
  const { fs, path, status } = destination;
  if (status?.kind === 'other') return concerning(destination, writeInOrder(path, bytes));
  if (destination.isNewDirectory) throw new PathError('IS_A_DIRECTORY', destination.shown);
  refuseReplacing(destination, status, options.overwrite ?? false);
  await concerning(destination, fs.writeFiles([{ path, source: bytes }], options));
}

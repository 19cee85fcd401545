// Finds what a path names. Only directories that a wildcard has to look into are listed.
import { posix } from 'node:path';
import { errorCode } from '../base/errors.js';
import type { FileSystem } from './file-system.js';
import { compileWildcards, expandBraces, isGlob, literalName } from './glob-pattern.js';
import type { FileLocation } from './location.js';
import { type Entry, entriesIn, entryAt, type Place, placeOf } from './place.js';

/**
 * Everything that matches, once each and in path order. A name that merely looks like a glob still finds its file: in
 * the store if nothing else matches, and locally before anything else, since the user's shell has had its turn.
 */
export async function glob(fs: FileSystem, location: Pick<FileLocation, 'path' | 'prefix'>): Promise<Entry[]> {
  const literal = await entryAt(placeOf(fs, location));
  const fallback = literal ? [literal] : [];
  if (!isGlob(location.path) || (literal && fs.kind === 'local')) return fallback;
  try {
    const matches = await matchAll(fs, location.path, location.prefix);
    return matches.length > 0 ? matches : fallback;
  } catch (error) {
    if (literal && errorCode(error) === 'BAD_GLOB') return fallback;
    throw error;
  }
}

async function matchAll(fs: FileSystem, pattern: string, prefix: string): Promise<Entry[]> {
  const listings = new Map<string, Entry[]>();
  const matches = new Map<string, Entry>();
  for (const alternative of expandBraces(pattern)) {
    for (const entry of await matchPath(fs, alternative, listings)) {
      matches.set(entry.path, prefix ? { ...entry, shown: prefix + entry.shown } : entry);
    }
  }
  return [...matches.keys()].sort().map((path) => matches.get(path)!);
}

async function matchPath(fs: FileSystem, pattern: string, listings: Map<string, Entry[]>): Promise<Entry[]> {
  let reached: (Place | Entry)[] = [placeOf(fs, { path: pattern.startsWith('/') ? '/' : '.', prefix: '' })];
  for (const part of pattern.split('/').filter(Boolean)) {
    const name = literalName(part);
    if (name !== undefined) {
      reached = reached.map(({ path, shown }) => ({
        fs,
        path: posix.join(path, name),
        shown: posix.join(shown, name),
      }));
      continue;
    }
    const expression = compileWildcards(part);
    const directories = (await existing(reached)).filter(({ status }) => status.kind === 'directory');
    for (const directory of directories) {
      if (!listings.has(directory.path)) listings.set(directory.path, await entriesIn(directory));
    }
    reached = directories.flatMap(({ path }) =>
      listings.get(path)!.filter(({ status }) => expression.test(status.name)),
    );
  }
  return existing(reached);
}

async function existing(places: (Place | Entry)[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const place of places) {
    const entry = 'status' in place ? place : await entryAt(place);
    if (entry) entries.push(entry);
  }
  return entries;
}

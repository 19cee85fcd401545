// Permission bits as Hadoop's chmod reads them and its ls writes them. There is a sticky bit, but no setuid or setgid.
import { SengiError } from '../../base/errors.js';
import type { FileStatus } from '../file-system.js';

const STICKY = 0o1000;
const EXECUTE = 0o111;
const CLASS_BITS: Record<string, number> = { u: 0o700, g: 0o070, o: 0o007 | STICKY, a: 0o777 | STICKY };
const PERMISSION_BITS: Record<string, number> = { r: 0o444, w: 0o222, x: EXECUTE, t: STICKY };

type Subject = Pick<FileStatus, 'kind' | 'mode'>;

/** Reads `644`, `1777` or `u+x,go=r`, and returns a function that gives an entry's new mode. */
export function parseMode(text: string): (subject: Subject) => number {
  if (/^\+?0?[01]?[0-7]{3}$/.test(text)) return () => Number.parseInt(text, 8);
  const clauses = text.split(',').map((clause) => /^([ugoa]*)([+=-])([rwxXt]*)$/.exec(clause.trim()));
  if (clauses.includes(null)) {
    throw new SengiError('USAGE', `"${text}" is not a mode`, { remedy: 'Write it like 644, 1777 or u+x,go-w.' });
  }
  return ({ kind, mode }) => {
    const permissions = { ...PERMISSION_BITS, X: kind === 'directory' || mode & EXECUTE ? EXECUTE : 0 };
    return clauses.reduce((current, clause) => {
      const [, classes, operator, letters] = clause!;
      const affected = bitsOf(classes || 'a', CLASS_BITS);
      const bits = bitsOf(letters!, permissions) & affected;
      return operator === '-' ? current & ~bits : (operator === '=' ? current & ~affected : current) | bits;
    }, mode);
  };
}

const bitsOf = (letters: string, table: Record<string, number>): number =>
  [...letters].reduce((bits, letter) => bits | table[letter]!, 0);

/** As in `rwxr-xr-t`. */
export function formatMode(mode: number): string {
  const text = 'rwxrwxrwx'.replace(/./g, (letter, i: number) => (mode & (0o400 >> i) ? letter : '-'));
  return mode & STICKY ? text.slice(0, -1) + (mode & 1 ? 't' : 'T') : text;
}

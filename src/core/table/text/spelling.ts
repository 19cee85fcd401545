// The key, columns and values of a row as strings. Most are plain text, which is decoded once and needs no Buffer.
import { isUtf8 } from 'node:buffer';
import type { StoredRow } from '../row.js';
import { escaped } from './escapes.js';

export interface Spelling<T> {
  /** Matches the text, read as UTF-8, of whatever `spell` would not give back as that text. */
  special: RegExp;
  spell(bytes: Buffer): T;
}

/** Text as it is, and other bytes as `orElse` spells them. */
export function textOr<T>(orElse: (bytes: Buffer) => T): Spelling<string | T> {
  return { special: /\ufffd/, spell: (bytes) => (isUtf8(bytes) ? bytes.toString() : orElse(bytes)) };
}

export const ESCAPED: Spelling<string> = { special: /[\p{Cc}\\\ufffd]/u, spell: escaped };
export const TEXT_OR_ESCAPED = textOr(escaped);
export const TEXT_OR_BASE64 = textOr((bytes) => ({ base64: bytes.toString('base64') }));

export function spellKey<T>(row: StoredRow, { special, spell }: Spelling<T>): string | T {
  const text = row.keyText;
  return special.test(text) ? spell(row.key) : text;
}

export function spellColumn<T>(row: StoredRow, cell: number, { special, spell }: Spelling<T>): string | T {
  const text = row.columnTextOf(cell);
  return special.test(text) ? spell(row.columnAt(cell)) : text;
}

export function spellValue<T>(row: StoredRow, cell: number, { special, spell }: Spelling<T>): string | T {
  const text = row.textAt(cell);
  return special.test(text) ? spell(row.valueAt(cell)) : text;
}

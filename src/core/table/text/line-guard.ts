// Keeps a spreadsheet from running the fields of cell lines. These have no quotes, so where CSV has an apostrophe they
// have a backslash, which `unescaped` takes off.
import { needsGuard } from '../../formats/csv/formula-guard.js';

/** Every field that may need the guard, and every formula that a comma or semicolon would cut out of a field. */
const FIELD = /(^|[\t\n])([-+=@＋－＝＠'" s][^\t\n]*)/gi;
const INNER_FORMULA = /([,;][ "]*)([=@])/g;

/** A spreadsheet would take off quotes, and run what is inside them. */
export const needsBackslash = (field: string): boolean => /^ *"/.test(field) || needsGuard(field);

export function guardLines(lines: string): string {
  return lines
    .replace(INNER_FORMULA, (_, before, sign) => `${before}\\x${sign.charCodeAt(0).toString(16)}`)
    .replace(FIELD, (all, before, field) => (needsBackslash(field) ? `${before}\\${field}` : all));
}

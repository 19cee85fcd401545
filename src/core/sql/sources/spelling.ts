// Columns of text that hold numbers or dates in some notation. One that can be read in only one way, and with nothing
// lost, gets its type. Any other stays text, with a Doubt that keeps a query from putting that text in order.
import type { Value } from '../../formats/values.js';
import type { FileReading, StoredField } from '../run/kernel-spec.js';
import { isNumeric, isTemporal, STRING, type Type, typeText } from '../types.js';
import { type Clocks, doubtOfClocks } from './clocks.js';
import {
  DATE_NOTATIONS,
  hasSymbols,
  ISO_DATE,
  isOfNumbers,
  isPlaceholder,
  LABELS,
  type Notation,
  NUMBER_NOTATIONS,
  type Respeller,
  respeller,
} from './notations.js';

/** What a column's values show. One with nothing but strays has no `fits`. */
export interface Spelling {
  /** The notations that every other value is in, each with the profile's candidates for the respelt values. */
  fits?: Map<Notation, number> | undefined;
  /** The values that are in no notation, such as `n/a` or a slip of typing. */
  strays: string[];
  /** Negative if the strays that are not placeholders are too common to be slips. */
  lead: number;
  /** How many digits every value has, if it has nothing else, and otherwise 0. */
  digits?: number | undefined;
  /** A value with a symbol, and one that is not in the usual spelling. */
  withSymbol?: string | undefined;
  unusual?: string | undefined;
}

/** Why some uses of a column could mislead. */
export interface Doubt {
  /**
   * `unseen`: the sample shows too little of it. `text`: it is text, but not meant as such. `respelt`: the opposite.
   * `even`: it is text that can be compared only with times or digits of its own `shape`.
   */
  kind: 'unseen' | 'text' | 'respelt' | 'even';
  shape?: string;
  reason: string;
  remedy: string;
}

/** These stand for a column that has numbers or dates throughout, though perhaps in more than one notation. */
const [ANY_NUMBER, ANY_DATE] = ['numbers', 'dates'];

const MAX_STRAYS = 3;
const VALUES_PER_STRAY = 4;

/** A code such as `007` is no slip. */
const areText = (strays: readonly string[]): boolean =>
  strays.filter((each) => !isPlaceholder(each.trim())).length > MAX_STRAYS ||
  strays.some((each) => /^\+?\d+$/.test(each));

const respellers = new Map<Notation, Respeller>();

function respell(notation: Notation, text: string): string | undefined {
  if (notation === ANY_NUMBER) return respell('.', text) ?? respell(',', text);
  if (notation === ANY_DATE)
    return DATE_NOTATIONS.reduce<string | undefined>((found, each) => found ?? respell(each, text), undefined);
  if (!respellers.has(notation)) respellers.set(notation, respeller(notation));
  return respellers.get(notation)!(text);
}

/**
 * `plain` has the profile's candidates for all the values as they are, and `candidatesOf` those of one. Neither has
 * any but numbers and times.
 */
export function spellingOf(
  values: ArrayLike<Value>,
  { nullTexts, notations = [] }: Partial<FileReading>,
  plain: { candidates: number; areWhole: boolean; areTimes: boolean },
  candidatesOf: (text: string) => number,
): Spelling {
  // Those that leave plain values as they are need no trial.
  const numbers = [...NUMBER_NOTATIONS, ANY_NUMBER];
  const dates = [...DATE_NOTATIONS, ANY_DATE];
  const sure = plain.areTimes ? dates : plain.areWhole ? numbers : plain.candidates ? ['.', ANY_NUMBER] : [];
  const all = new Set([...(plain.areTimes ? [] : numbers), ...(plain.candidates ? [] : dates), ...notations]);
  const open = new Map([...all].filter((each) => !sure.includes(each)).map((each) => [each, -1]));
  const isSpelt = (text: string): boolean =>
    [...(/\p{Nd}|nan|inf/iu.test(text) ? [ANY_NUMBER, ANY_DATE] : []), ...notations].some(
      (each) => candidatesOf(respell(each, text) ?? 'x') !== 0,
    );
  const spelling: Spelling = { strays: [], lead: 0 };
  let hasValue = false;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (value === null || nullTexts?.includes(value as string)) continue;
    if (typeof value !== 'string') return NOT_SPELT;
    const text = value.trim();
    if (text === '') continue;
    if (!plain.candidates && (spelling.strays.includes(value) || !isSpelt(text))) {
      if (!spelling.strays.includes(value)) spelling.strays.push(value);
      if (areText(spelling.strays)) return NOT_SPELT;
      if (!isPlaceholder(text)) spelling.lead -= VALUES_PER_STRAY;
      continue;
    }
    hasValue = true;
    spelling.lead++;
    spelling.digits = commonDigits(spelling.digits, /^\d+$/.test(value) ? value.length : 0);
    for (const [notation, candidates] of open) {
      const usual = respell(notation, text);
      const left = usual === undefined ? 0 : candidates & candidatesOf(usual);
      if (left === 0) open.delete(notation);
      else open.set(notation, left);
      if (left === 0 || usual === text) continue;
      spelling.unusual ??= text;
      if (isOfNumbers(notation) && hasSymbols(text)) spelling.withSymbol ??= text;
    }
  }
  if (hasValue) spelling.fits = new Map([...sure.map((each) => [each, plain.candidates] as const), ...open]);
  return spelling;
}

const commonDigits = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined || a === b ? (a ?? b) : 0;

export const NOT_SPELT: Spelling = { fits: new Map(), strays: [], lead: -Infinity };

export function mergeSpellings(a: Spelling | undefined, b: Spelling | undefined): Spelling | undefined {
  if (!a || !b) return a ?? b;
  const strays = [...new Set([...a.strays, ...b.strays])];
  if (areText(strays)) return NOT_SPELT;
  const common = [...(a.fits ?? [])].map(
    ([notation, bits]) => [notation, bits & (b.fits?.get(notation) ?? 0)] as const,
  );
  return {
    fits: a.fits && b.fits ? new Map(common.filter(([, bits]) => bits !== 0)) : (a.fits ?? b.fits),
    strays,
    lead: a.lead + b.lead,
    digits: commonDigits(a.digits, b.digits),
    withSymbol: a.withSymbol ?? b.withSymbol,
    unusual: a.unusual ?? b.unusual,
  };
}

export interface SpeltColumn {
  /** With the type that its values have as they are, or that it is declared to have. */
  field: StoredField;
  spelling: Spelling | undefined;
  clocks: Clocks | undefined;
  typeOf(candidates: number): Type;
}

export interface Setting {
  /** The notations that options name. */
  given: readonly Notation[];
  /** Spreadsheets separate fields so where the comma is the decimal mark. */
  hasSemicolons: boolean;
  isSampled: boolean;
  /** JSON says which values are strings, so they become nothing else unless they are given a type. */
  isJson: boolean;
  /** The source as it would be written with more options. */
  sourceWith(options: [name: string, value: string][]): string;
}

export interface Settled {
  field: StoredField;
  doubt?: Doubt;
  /** Set if even a cast of its text could give the wrong number. */
  isAmbiguous?: boolean;
}

/** A column that leaves a choice follows the options, or else the other columns. */
export function settleSpellings(columns: readonly SpeltColumn[], setting: Setting): Settled[] {
  const { given, hasSemicolons } = setting;
  const choices = columns.map(({ spelling }) => (spelling && spelling.lead >= 0 ? choicesOf(spelling, given) : []));
  const shown = choices.flatMap((each) => (each.length === 1 && (each[0] !== ',' || hasSemicolons) ? each : []));
  return columns.map((column, i) => {
    const followed = choices[i]!.filter((each) => shown.includes(each));
    return settle(column, followed.length === 1 ? followed : choices[i]!, setting);
  });
}

/** The notations that would give different values. */
function choicesOf(spelling: Spelling | undefined, given: readonly Notation[]): Notation[] {
  const fitting = [...(spelling?.fits?.keys() ?? [])].filter((each) => each !== ANY_NUMBER && each !== ANY_DATE);
  const chosen = [ISO_DATE, ...given.toSorted((a, b) => Number(isOfNumbers(a)) - Number(isOfNumbers(b))), ''].find(
    (each) => fitting.includes(each),
  );
  if (chosen !== undefined) return [chosen];
  return fitting.every((each) => /%b/i.test(each)) ? fitting.slice(0, 1) : fitting; // May is short and long alike.
}

function settle({ field, spelling, clocks, typeOf }: SpeltColumn, choices: Notation[], setting: Setting): Settled {
  const { given, hasSemicolons, isSampled, isJson, sourceWith } = setting;
  const { name, type, isInferred } = field;
  const [notation] = choices;
  if (!isInferred) {
    const suits = (each: Notation): boolean => (isOfNumbers(each) ? isNumeric(type) : isTemporal(type));
    const own = choices.length === 1 ? choices : [];
    return {
      field: { ...field, notation: [...own.filter((each) => each !== ISO_DATE), ...given, ...own].find(suits) },
    };
  }
  const typed = (as: string): [string, string] => ['types', `"${name.replaceAll('"', '""')}" ${as}`];
  const nulls = (texts: readonly string[] = []) => texts.map((text): [string, string] => ['null', text]);
  const ofClocks = doubtOfClocks(name, clocks, isSampled, (as, texts) => sourceWith([...nulls(texts), typed(as)]));
  if (ofClocks) return { field, doubt: ofClocks };
  if (!spelling || spelling.lead < 0 || type.kind === 'binary') return { field };
  const { fits, strays, digits, withSymbol, unusual } = spelling;
  const asText = sourceWith([typed('string')]);
  if (!fits) {
    const reason = `the sample has no value of the column "${name}", so its type is not known`;
    return isSampled
      ? { field, doubt: { kind: 'unseen', reason, remedy: `Use ${asText}, or give it another type.` } }
      : { field };
  }
  const kind = fits.has(ANY_NUMBER) && (notation === undefined || isOfNumbers(notation)) ? 'numbers' : 'dates';
  const isPlain =
    type.kind !== 'string' && (!unusual || (notation === '.' && (choices.length === 1 || !hasSemicolons)));
  if (isPlain || fits.size === 0) return { field };

  const quoted = JSON.stringify(withSymbol ?? unusual);
  const holds = `the column "${name}" holds ${kind}`;
  const orAsText = `If it is meant as text, use ${asText}.`;
  if (notation === undefined) {
    const remedy = `Write them all in one way, or convert each kind in a CASE. ${orAsText}`;
    return {
      field,
      doubt: { kind: 'text', reason: `${holds} such as ${quoted}, but not all in one notation`, remedy },
    };
  }
  const isCertain = (each: Notation): boolean =>
    given.includes(each) ||
    (choices.length === 1 && (each === ',' ? hasSemicolons : !each.includes('%y') && !LABELS.includes(each)));
  const respelt = typeOf(fits.get(notation)!);
  if (isCertain(notation) && !withSymbol && strays.length === 0 && !isJson) {
    const reason = `the column "${name}" is read as ${typeText(respelt)}, so its text is no longer like ${quoted}`;
    const remedy = `It needs no converting. To work on the file's own text, use ${asText}.`;
    return { field: { ...field, type: respelt, notation }, doubt: { kind: 'respelt', reason, remedy } };
  }
  const ways = choices.map((each) =>
    sourceWith([
      ...nulls(strays),
      ...(isCertain(each) ? [] : [[kind === 'numbers' ? 'decimal' : 'dateformat', each] as [string, string]]),
      ...(withSymbol || isJson ? [typed(withSymbol && respelt.kind !== 'decimal' ? 'double' : typeText(respelt))] : []),
    ]),
  );
  const reason =
    choices.length > 1
      ? `${holds} such as ${quoted}, which can be read in two ways`
      : strays.length > 0
        ? `${holds}, but also ${JSON.stringify(strays[0])}`
        : `${holds} ${quoted ? `written like ${quoted}` : 'in quotes'}`;
  const remedy = `To read ${kind}, use ${ways.join(' or ')}. ${orAsText}`;
  // Years and codes such as "2024" have the same order either way, provided that all are as wide.
  if (isJson && digits && strays.length === 0)
    return { field, doubt: { kind: isSampled ? 'unseen' : 'even', shape: '0'.repeat(digits), reason, remedy } };
  return {
    field: { ...field, type: STRING },
    doubt: { kind: 'text', reason, remedy },
    isAmbiguous: type.kind !== 'string',
  };
}

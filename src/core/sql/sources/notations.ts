// The ways in which spreadsheets write numbers and dates, such as `1.234,50` and `31/01/2024`.
import { dateText, daysOf, timestampText } from '../functions/calendar.js';
import { parser } from '../functions/date-formats.js';

/** For numbers the decimal mark, or '' for numbers that have no point or comma at all. For dates a format. */
export type Notation = string;

/** Gives trimmed text in the usual spelling of its type, or undefined if it is not in the notation. */
export type Respeller = (text: string) => string | undefined;

export const NUMBER_NOTATIONS: readonly Notation[] = ['', '.', ','];
export const ISO_DATE = '%Y-%m-%d';
/** These are usually meant to be shown or taken apart as they are, so they are read as dates only on request. */
export const LABELS: readonly Notation[] = [
  '%b %Y',
  '%B %Y',
  '%d/%b/%Y:%H:%M:%S %z',
  '%a, %d %b %Y %H:%M:%S GMT',
  '%a, %d %b %Y %H:%M:%S %z',
];
export const DATE_NOTATIONS: readonly Notation[] = [
  ISO_DATE,
  '%Y/%m/%d',
  '%Y.%m.%d',
  ...['%d/%m/', '%m/%d/', '%d.%m.', '%d-%m-', '%m-%d-', '%d-%b-', '%d %b '].flatMap((day) => [`${day}%Y`, `${day}%y`]),
  '%d %B %Y',
  '%b %d, %Y',
  '%B %d, %Y',
  ...LABELS,
];

export const isOfNumbers = (notation: Notation): boolean => NUMBER_NOTATIONS.includes(notation);

/** What people and programs write where they have no value. */
export const isPlaceholder = (text: string): boolean =>
  /^(?:n\/?a|n\.a\.|null|none|nil|missing|unknown|tbd|\\N|[-–—.?]{1,3}|#[a-z/0]+[!?]|#n\/a)$/i.test(text);

/** Whether a number says more than its value would: `$5`, `5%`, `(5)`, `+5`, `5-` or `5 000`. */
export const hasSymbols = (text: string): boolean =>
  !/^-?(?:[\d.,'’\u00a0\u202f]+(?:e[-+]?\d+)?|nan|inf|infinity)$/i.test(inAscii(text));

/** Changes full-width forms and the minus sign. */
const inAscii = (text: string): string =>
  text.replace(/[\uff01-\uff5e−]/g, (char) => (char === '−' ? '-' : char.normalize('NFKC')));

export const respeller = (notation: Notation): Respeller => {
  const respell = isOfNumbers(notation) ? numberRespeller(notation) : dateRespeller(notation);
  return (text) => respell(inAscii(text));
};

const CURRENCY = /\s?(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|kr\.?|zł)\s?/u;
const SIGNED = /^(?:\((.*)\)|-(.*)|(.*)-|\+(?!\d{7,}$|\d+ )(.*)|(.*))$/s; // A long +44… is a phone number.

function numberRespeller(mark: Notation): Respeller {
  const gap = `[ '’\u00a0\u202f${{ '.': ',', ',': '.' }[mark] ?? ''}]`;
  const whole = `0|[1-9]\\d*|[1-9]\\d{0,2}(?:${gap}\\d{3})+|[1-9]\\d?(?:,\\d\\d)+${mark === '.' ? ',\\d{3}' : '(?!)'}`;
  const numeral = new RegExp(`^(${whole}|(?=[.,]))(?:[${mark}](\\d+))?(e[-+]?\\d+|\\s?%)?$`, 'i');
  return (text) => {
    if (/^-?(?:nan|inf|infinity)$/i.test(text)) return text;
    const symbol = CURRENCY.exec(text);
    if (symbol && /\d/.test(text.slice(0, symbol.index)) && /\d/.test(text.slice(symbol.index))) return undefined;
    const [, bracketed, after, before, plus, bare] = SIGNED.exec(text.replace(CURRENCY, ''))!;
    const negative = bracketed ?? after ?? before;
    const [, digits, fraction, end = ''] = numeral.exec(negative ?? plus ?? bare!) ?? [];
    if (digits === undefined) return undefined;
    const size = `${digits.replace(/\D/g, '') || 0}${fraction ? `.${fraction}` : ''}${end.endsWith('%') ? 'e-2' : end}`;
    return negative === undefined ? size : `-${size}`;
  };
}

const CLOCKS = ['', ' %H:%M', ' %H:%M:%S', ' %H:%M:%S.%f', ' %I:%M %p', ' %I:%M:%S %p'];

/** A time of day may follow. ISO 8601 is taken too, since it can mean only one thing. */
function dateRespeller(format: Notation): Respeller {
  const parsers: ReturnType<typeof parser>[] = [];
  // Unlike `strptime`, this must not take a version such as 1.2.10 for a date.
  const shape = !DATE_NOTATIONS.includes(format)
    ? /./
    : format.includes('%Y')
      ? /\d{4}/
      : format.includes('.')
        ? /^\d\d\.\d\d\.\d\d(?!\d)/
        : /^\d\d?\W\w+\W\d\d(?!\d)/;
  return (text) => {
    if (/^\d{4}-\d\d-\d\d/.test(text)) return text;
    if (!shape.test(text)) return undefined;
    for (const [i, clock] of (text.includes(':') && !format.includes('%H') ? CLOCKS : ['']).entries()) {
      parsers[i] ??= parser(format.includes('%') ? format + clock : format);
      const time = parsers[i](text);
      if (time !== undefined)
        return text.includes(':') || /H/.test(format) ? timestampText(time) : dateText(daysOf(time));
    }
    return undefined;
  };
}

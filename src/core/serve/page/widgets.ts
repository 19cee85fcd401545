// The pieces that several views share.
import { type Content, h, styled } from './dom.js';

export const section = (title: Content, ...content: Content[]): HTMLElement =>
  h('section', {}, h('h2', {}, title), content);

export const note = (...content: Content[]): HTMLElement => h('span.note', {}, content);

export const code = (text: string): HTMLElement => h('code', {}, text);

export const empty = (...content: Content[]): HTMLElement => h('p.empty', {}, content);

export const badge = (state: string): HTMLElement => h(`span.badge.${state}`, {}, state);

export const percent = (fraction: number): string => `${100 * fraction}%`;

export const meter = (fraction: number, tone = 'tone-0'): HTMLElement =>
  h(`div.meter.${tone}`, {}, styled(h('div'), { width: percent(fraction || 0) }));

export function facts(pairs: Record<string, Content>): HTMLElement {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return h(
    'dl',
    {},
    known.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))),
  );
}

/** A heading that starts with `#` is that of a column of figures. */
export function table(headings: readonly string[], rows: readonly Content[][]): HTMLElement {
  const cell = (tag: string, column: number, content: Content): HTMLElement =>
    h(headings[column]!.startsWith('#') ? `${tag}.figure` : tag, {}, content);
  const head = h(
    'tr',
    {},
    headings.map((heading, column) => cell('th', column, heading.replace(/^#/, ''))),
  );
  const body = rows.map((row) =>
    h(
      'tr',
      {},
      row.map((content, column) => cell('td', column, content)),
    ),
  );
  return h('div.scrolls', {}, h('table', {}, h('thead', {}, head), h('tbody', {}, body)));
}

export function legend(entries: readonly (readonly [tone: string, label: string])[]): HTMLElement {
  return h(
    'div.legend',
    {},
    entries.map(([tone, label]) => h('span', {}, h(`i.${tone}`), label)),
  );
}

/** A box of text that is acted on with Enter. */
export function searchBox(label: string, value: string, onSubmit: (value: string) => void): HTMLElement {
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, value }) as HTMLInputElement;
  const form = h('form', {}, input);
  form.onsubmit = (event) => {
    event.preventDefault();
    onSubmit(input.value);
  };
  return form;
}

/** `2027-01-02 18:15:00`, in local time, which is how Swedish spells it. */
export const formatTime = (ms: number): string => TIME_FORMAT.format(ms);

const TIME_FORMAT = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' });

// How views are addressed, and how they ask the server.
import { type Content, fill, h } from './dom.js';

type Query = Record<string, string | number>;

export interface View {
  element: HTMLElement;
  /** Fetches and draws. Resolves to how long to wait before doing so again, if that is wanted. */
  update(): Promise<number | undefined>;
}

export const queryOf = (query: Query): string =>
  new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []))).toString();

export const addressOf = (view: string, query: Query = {}): string => `#${view}?${queryOf(query)}`.replace(/\?$/, '');

export const link = (view: string, query: Query, ...content: Content[]): HTMLElement =>
  h('a', { href: addressOf(view, query) }, content);

export async function ask<T>(what: string, query: Query = {}): Promise<T> {
  const response = await fetch(`/api/${what}?${queryOf(query)}`).catch(() => {
    throw new Error('`sengi serve` does not answer. What is shown may be out of date.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** A view that is drawn once. */
export function stillView(draw: () => Promise<Content>): View {
  const element = h('div');
  return { element, update: async () => void fill(element, await draw()) };
}

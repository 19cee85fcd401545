// Builds the page's elements. Strings only ever become text or the value of an attribute, and never markup.

export type Content = Node | string | false | undefined | readonly Content[];
type Attributes = Record<string, string | number | undefined>;

/** `selector` is a tag with classes, such as `span.badge.failed`. */
export function h(selector: string, attributes: Attributes = {}, ...content: Content[]): HTMLElement {
  return build(selector, (tag) => document.createElement(tag), attributes, content);
}

export function svg(selector: string, attributes: Attributes = {}, ...content: Content[]): SVGElement {
  return build(selector, (tag) => document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);
}

function build<E extends Element>(
  selector: string,
  create: (tag: string) => E,
  attributes: Attributes,
  content: Content,
): E {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag!);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, `${value}`);
  return fill(element, content);
}

export function fill<E extends Element>(element: E, ...content: Content[]): E {
  const append = (each: Content): void => {
    if (Array.isArray(each)) each.forEach(append);
    else if (each) element.append(each as Node | string);
  };
  element.replaceChildren();
  append(content);
  return element;
}

/** The policy forbids `style` attributes, and allows this. */
export function styled<E extends HTMLElement>(element: E, style: Partial<CSSStyleDeclaration>): E {
  Object.assign(element.style, style);
  return element;
}

/** A part of the page that is drawn again only when its data changes, so that selections and scrolling survive. */
export function region<T>(draw: (data: T) => Content): { element: HTMLElement; show: (data: T) => void } {
  const element = h('div.region');
  let shown: string | undefined;
  return {
    element,
    show(data) {
      const json = JSON.stringify([data]);
      if (json !== shown) fill(element, draw(data));
      shown = json;
    },
  };
}

// The build turns a grammar into a module: see scripts/grammar.js.
declare module '*.peggy' {
  export function parse(text: string, options: { unsupported(what: string, at: number): never }): unknown;
}

// What a function's source text takes from around it.
import { type Node, parse, type Token } from 'acorn';
import { analyze, type Scope } from 'eslint-scope';
import type { FunctionPart } from './shipment.js';

export interface Analysis {
  form: FunctionPart['form'];
  /** Names that it does not declare, globals among them. */
  uses: string[];
  /** Where it first assigns to each of those that it does. */
  assignments: Map<string, number>;
  usesOuterThis: boolean;
  tokenOffsets: number[];
}

/** Undefined if the text cannot stand alone, as when it uses `import.meta` or an outer `super`. */
export function analyzeFunction(source: string): Analysis | undefined {
  return analyzeAs(source, '(', ')') ?? analyzeAs(source, '({', '})');
}

function analyzeAs(source: string, before: string, after: string): Analysis | undefined {
  const tokens: Token[] = [];
  let program: Node;
  try {
    program = parse(before + source + after, { ecmaVersion: 'latest', ranges: true, onToken: tokens });
  } catch {
    return undefined;
  }
  const global = analyze(program as never, { ecmaVersion: 2022, ignoreEval: true, fallback: 'iteration' }).globalScope!;
  const writes = global.through.filter((reference) => reference.isWrite()).reverse();
  return {
    form: before === '({' ? 'method' : /^class\b/.test(source) ? 'class' : 'expression',
    uses: [...new Set(global.through.map(({ identifier }) => identifier.name))],
    assignments: new Map(writes.map(({ identifier }) => [identifier.name, identifier.range![0] - before.length])),
    usesOuterThis: seesThis(global),
    tokenOffsets: tokens.map(({ start }) => start - before.length).filter((at) => at >= 0 && at < source.length),
  };
}

function seesThis(scope: Scope): boolean {
  const hasOwn = scope.type.startsWith('class-') || /^Function/.test(scope.type === 'function' ? scope.block.type : '');
  return !hasOwn && (Reflect.get(scope, 'thisFound') === true || scope.childScopes.some(seesThis));
}

import { readFileSync } from 'node:fs';
import peggy from 'peggy';

const compiled = new Map();

/** A grammar's parser, as the text of a module. The build and the tests both load `.peggy` files through this. */
export function compileGrammar(path) {
  const grammar = readFileSync(path, 'utf8');
  if (!compiled.has(grammar))
    compiled.set(grammar, peggy.generate(grammar, { output: 'source', format: 'es', cache: true }));
  return compiled.get(grammar);
}

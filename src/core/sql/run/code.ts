// Builds a JavaScript function. Its text is made only of sengi's own fragments, generated names and numbers: every
// string, pattern and function reaches it as a constant through `use`, so nothing in a query or a file can become code.
import assert from 'node:assert';
import type { Assignment, Column, Expr } from '../plan/expr.js';
import { conditionCode, valueCode } from './expression-code.js';

/** A column is computed where it is first needed, so a row that is dropped costs only the columns that decided it. */
interface Slot {
  load(): string;
  variable?: string | undefined;
}

export class Code {
  private readonly constants = new Map<unknown, string>();
  private readonly temporaries: string[] = [];
  private readonly lines: string[] = [];
  private readonly loaded: Slot[] = [];
  private slots = new Map<number, Slot>();
  private names = 0;
  private depth = 0;

  /** The name by which the code can reach a value. */
  readonly use = (value: unknown): string => {
    if (!this.constants.has(value)) this.constants.set(value, `$${this.constants.size}`);
    return this.constants.get(value)!;
  };

  name(): string {
    return `v${this.names++}`;
  }

  /** A variable for use within an expression. */
  temporary(): string {
    this.temporaries.push(this.name());
    return this.temporaries.at(-1)!;
  }

  line(text: string): void {
    this.lines.push(text);
  }

  /** Starts a loop that holds all that follows. In it, `continue` drops the row. */
  loop(head: string): void {
    this.line(`${head} {`);
    this.depth++;
  }

  /** A block, whose variables end with it. */
  block(head: string, body: () => void): void {
    const before = this.loaded.length;
    this.line(`${head} {`);
    body();
    this.line('}');
    for (const slot of this.loaded.splice(before)) slot.variable = undefined;
  }

  /** Evaluates an expression now, and returns a name for its value. */
  hold(expression: string): string {
    if (/^[\w$]+$/.test(expression)) return expression;
    const name = this.name();
    this.line(`const ${name} = ${expression};`);
    return name;
  }

  bind({ id }: Column, expression: string): void {
    this.slots.set(id, { load: () => expression });
  }

  /** Replaces all the columns. */
  project(outputs: readonly Assignment[]): void {
    const earlier = this.slots;
    const load = (expr: Expr) => (): string => {
      const current = this.slots;
      this.slots = earlier;
      const expression = this.value(expr);
      this.slots = current;
      return expression;
    };
    this.slots = new Map(
      outputs.map(({ column, expr }) => [
        column.id,
        (expr.kind === 'column' && earlier.get(expr.id)) || { load: load(expr) },
      ]),
    );
  }

  column({ id, name }: Column): string {
    const slot = this.slots.get(id);
    assert(slot, `the plan does not provide the column ${name}`);
    if (slot.variable === undefined) {
      slot.variable = this.hold(slot.load());
      this.loaded.push(slot);
    }
    return slot.variable;
  }

  value(expr: Expr): string {
    return valueCode(this, expr);
  }

  /** A name for the value, computed now. */
  variable(expr: Expr): string {
    return this.hold(this.value(expr));
  }

  /** An expression that is true if `expr` is, and false if it is false or NULL. */
  holds(expr: Expr): string {
    return conditionCode(this, expr);
  }

  compile<T>(parameters: string, last = ''): T {
    const constants = [...this.constants.values()].map((name, i) => `const ${name} = constants[${i}];`);
    const temporaries = this.temporaries.length > 0 ? `let ${this.temporaries.join(', ')};` : '';
    const body = [temporaries, ...this.lines, '}'.repeat(this.depth), last].join('\n');
    return new Function(
      'constants',
      `'use strict'; ${constants.join(' ')} return function generated(${parameters}) {\n${body}\n};`,
    )([...this.constants.keys()]);
  }
}

/** A function of a row that has these columns. */
export function compileOverRow<T>(columns: readonly Column[], expr: Expr): (row: readonly unknown[]) => T {
  const code = new Code();
  for (const [i, column] of columns.entries()) code.bind(column, `row[${i}]`);
  return code.compile('row', `return ${code.value(expr)};`);
}

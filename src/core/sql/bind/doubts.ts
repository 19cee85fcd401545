// Follows the columns whose spelling is in doubt through a plan, and refuses the uses of them that would mislead.
import { errorCode, SengiError } from '../../base/errors.js';
import type { Value } from '../../formats/values.js';
import { memberOf } from '../functions/collections.js';
import { type Expr, isCall, type SortKey, sameExpr, showExpr } from '../plan/expr.js';
import { type AggregateCall, exprsOf, inputsOf, type Node } from '../plan/node.js';
import { isClock, shapeOf } from '../sources/clocks.js';
import { misordered } from '../sources/members.js';
import type { Doubt } from '../sources/spelling.js';
import { isNumeric, isTemporal } from '../types.js';

const COMPARES = /^(?:[<>]=?|greatest|least)$/;
const RANKS = /^(?:min|max|median|.*quantile.*|percentile.*)$/;
const RANKS_BY_SECOND = /^(?:arg_m..|m.._by)$/;
/** These give one of their arguments, more or less as it is. */
const PASSES = /^(?:case|coalesce|[lr]?trim)$/;
const PICKS_MEMBER = /^(?:\[\]|json_extract|json_extract_string|get_json_object)$/;
const PICKS_APART =
  /like|regexp|~|similar|split|substr|replace|translate|strptime|trim|_with$|^(?:left|right|contains|to_date|to_timestamp|unix_timestamp)$/;

export class Doubts {
  private readonly byColumn = new Map<number, Doubt>();
  /** By the text of an expression that is cast to a number or a time. */
  private readonly byCast = new Map<string, Doubt>();
  /** Some values of each column that is JSON, or a member of JSON. */
  private readonly samples = new Map<number, readonly Value[]>();
  private readonly seen = new Set<Node>();

  check(node: Node): void {
    if (this.seen.has(node)) return;
    this.seen.add(node);
    for (const input of node.kind === 'shared' ? [node.common.node] : inputsOf(node)) this.check(input);
    if (node.kind === 'scan') {
      for (const { column, field } of node.picks) {
        const { doubt, samples } = node.source.fields[field]!;
        this.note(column.id, doubt, samples);
      }
    }
    if (this.byColumn.size + this.samples.size === 0) return;
    for (const expr of exprsOf(node)) this.checkExpr(expr);
    if (node.kind === 'unnest') this.note(node.element.id, undefined, this.samplesOf(node.array)?.flat() as Value[]);
    for (const { expr } of sortKeysOf(node)) this.checkOrder(expr);
    for (const call of 'calls' in node ? node.calls : []) this.checkCall(call);
    for (const { column, expr } of node.kind === 'project' ? node.outputs : node.kind === 'aggregate' ? node.keys : [])
      this.note(column.id, this.doubtOf(expr), this.samplesOf(expr));
  }

  /** Gives a failed cast of such a column the remedy that keeps its values. */
  explain(error: unknown): unknown {
    if (errorCode(error) !== 'BAD_VALUE') return error;
    const { message } = error as SengiError;
    const doubt = [...this.byCast].find(([text]) => message.includes(`, the value of ${text}, `))?.[1];
    return doubt ? new SengiError('BAD_VALUE', message, { remedy: doubt.remedy }) : error;
  }

  private note(id: number, doubt: Doubt | undefined, samples?: readonly Value[]): void {
    if (doubt) this.byColumn.set(id, doubt);
    if (samples) this.samples.set(id, samples);
  }

  private samplesOf(expr: Expr): readonly Value[] | undefined {
    if (expr.kind !== 'call') return expr.kind === 'column' ? this.samples.get(expr.id) : undefined;
    const [whole, key] = expr.args;
    if (expr.name === 'cast' && (expr.type.kind === 'string' || expr.type.kind === 'array'))
      return this.samplesOf(whole!);
    if (!PICKS_MEMBER.test(expr.name) || key?.kind !== 'literal') return undefined;
    return this.samplesOf(whole!)?.map((value) => memberOf(value, expr.name, key.value as string | number));
  }

  private doubtOf(expr: Expr): Doubt | undefined {
    if (expr.kind === 'column') return this.byColumn.get(expr.id);
    if (expr.kind === 'literal' || !PASSES.test(expr.name)) return undefined;
    return expr.args.map((arg) => this.doubtOf(arg)).find(Boolean);
  }

  private checkCall({ name, args, order, column }: AggregateCall): void {
    const ranked = RANKS.test(name) ? args.slice(0, 1) : RANKS_BY_SECOND.test(name) ? args.slice(1) : [];
    for (const expr of [...ranked, ...order.map((key) => key.expr)]) this.checkOrder(expr);
    const givesValue =
      args[0]?.type.kind === column.type.kind && !/^(?:count|string_agg|group_concat|listagg)$/.test(name);
    if (givesValue) this.note(column.id, this.doubtOf(args[0]!));
  }

  private checkExpr(expr: Expr): void {
    if (expr.kind !== 'call') return;
    const { name, args, type } = expr;
    for (const arg of args) this.checkExpr(arg);
    if (COMPARES.test(name)) for (const arg of args) this.checkOrder(arg);
    if (COMPARES.test(name)) this.checkShapes(args);
    const [first] = args as [Expr];
    if (name === 'cast' && (isNumeric(type) || isTemporal(type))) {
      const doubt = this.doubtOf(first);
      if (doubt?.kind === 'text' || doubt?.kind === 'even') this.byCast.set(showExpr(first), doubt);
    }
    if (PICKS_APART.test(name) && isCall(first, 'cast') && first.type.kind === 'string') {
      const doubt = this.doubtOf(first.args[0]!);
      if (doubt?.kind === 'respelt') throw new SengiError('INVALID_SQL', doubt.reason, { remedy: doubt.remedy });
    }
  }

  private checkShapes(args: readonly Expr[]): void {
    const doubt = args.map((arg) => this.doubtOf(arg)).find((each) => each?.kind === 'even');
    const hasShape = (text: string): boolean => (doubt?.shape?.includes(':') ? isClock(text) : /^[-\d.]+$/.test(text));
    const shapes = args.map((arg) =>
      arg.kind === 'literal' && hasShape(String(arg.value)) ? shapeOf(String(arg.value)) : this.doubtOf(arg)?.shape,
    );
    if (!doubt || shapes.every((shape) => shape === undefined || shape === doubt.shape)) return;
    throw new SengiError(
      'INVALID_SQL',
      `${doubt.reason}, so it is text and can be compared only with values written alike`,
      {
        remedy: doubt.remedy,
      },
    );
  }

  private checkOrder(expr: Expr): void {
    const samples = this.samplesOf(expr) ?? [];
    // Among JSON's own values, numbers are ordered by size.
    const example =
      (expr.type.kind === 'string' || samples.some((value) => typeof value === 'string')) && misordered(samples);
    if (example) {
      const shown = showExpr(expr);
      throw new SengiError(
        'INVALID_SQL',
        `${shown} has values such as "${example}" as text, which would be put in the wrong order`,
        {
          remedy:
            "Convert it first, with a cast such as ::double or with strptime. If it is meant as text, add || '' to it.",
        },
      );
    }
    const doubt = this.doubtOf(expr);
    if (doubt?.kind === 'unseen') throw new SengiError('WRONG_INFERENCE', doubt.reason, { remedy: doubt.remedy });
    if (doubt?.kind === 'text')
      throw new SengiError('INVALID_SQL', `${doubt.reason}, so it is text and would be put in the wrong order`, {
        remedy: doubt.remedy,
      });
  }
}

/** CLUSTER BY sorts only to bring equal keys together. */
function sortKeysOf(node: Node): SortKey[] {
  if (node.kind === 'distribute') return node.keys.filter(({ expr }) => !node.by?.some((key) => sameExpr(key, expr)));
  return node.kind === 'sort' ? node.keys : node.kind === 'window' ? node.order : [];
}

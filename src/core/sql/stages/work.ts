// Guesses at how long stages take, in nanoseconds, so that a scan is cut into no more tasks than it is worth. Each worker
// that joins in must compile the stage's code for itself, which takes as long as some millions of rows do.
import { formatOfName } from '../../formats/formats.js';
import { estimatedBytes, type Piece, planSplits, wholeFile } from '../../io/splits.js';
import { splitTasks } from '../../jobs/split-tasks.js';
import { bytesOf, estimate, joinKeys } from '../optimize/estimate.js';
import { implementationOf } from '../plan/build.js';
import type { Expr } from '../plan/expr.js';
import { columnsOf, exprsOf, inputsOf, type Node, type Scan } from '../plan/node.js';
import type { Reading } from '../sources/source.js';
import { isNumeric, isTemporal } from '../types.js';

export const TASK_NANOS = 60e6;

/** To store a node's rows or to print them. */
export const outputNanos = (node: Node): number => estimate(node).rows * (30 + 25 * columnsOf(node).length);

/** Notes for each node the work of the operators that will be fused onto it, which for this one is `above`. */
export function findWork(node: Node, above: number, found: Map<Node, number>): void {
  if (found.has(node)) return;
  found.set(node, above);
  const rows = estimate(inputsOf(node)[0] ?? node).rows;
  const own = exprsOf(node).reduce((sum, expr) => sum + rows * nanosOf(expr), 0);
  switch (node.kind) {
    case 'shared':
      findWork(node.common.node, outputNanos(node), found);
      break;
    case 'join': {
      const tries = joinKeys(node).keys.length > 0 ? 1 : Math.max(1, estimate(node.right).rows);
      findWork(node.right, outputNanos(node.right), found);
      findWork(node.left, above + (own + rows) * tries + 20 * estimate(node).rows, found);
      break;
    }
    case 'transform':
      findWork(node.input, Infinity, found);
      break;
    case 'aggregate':
    case 'sort':
    case 'window':
    case 'distribute':
      findWork(node.input, own + bytesOf(node.input) + outputNanos(node), found);
      break;
    default:
      for (const input of inputsOf(node)) findWork(input, above + own, found);
  }
}

function nanosOf(expr: Expr): number {
  if (expr.kind !== 'call') return 0;
  const isDear =
    implementationOf(expr) && [expr, ...expr.args].some(({ type }) => !isNumeric(type) && !isTemporal(type));
  return expr.args.reduce((sum, arg) => sum + nanosOf(arg), !isDear ? 2 : expr.name === 'like' ? 40 : 300);
}

/** Of a scan's stage, whatever the format. */
export function leastNanos({ source, picks }: Scan, above: number): number {
  return picks.reduce((sum, { field }) => {
    const { type, statistics } = source.fields[field]!;
    return sum + source.rows * ((type.kind === 'json' ? 200 : 6) + (statistics?.bytes ?? 4));
  }, above);
}

/** An even number shares out better. */
export const taskCount = (nanos: number, taskNanos: number): number =>
  Math.max(1, 2 * Math.floor(nanos / taskNanos / 2));

/** The tasks of a scan, or fewer and larger ones if each would take less than `taskNanos`. */
export function mergeTasks(scan: Scan, { origin, tasks }: Reading, above: number, taskNanos: number): Reading['tasks'] {
  if (origin.kind !== 'files' || typeof tasks === 'number' || tasks.length === 1) return tasks;
  const pieces = tasks.flatMap(({ split }) => split as Piece[]);
  const files = [...new Set(pieces.map(({ file }) => file))];
  const bytes = estimatedBytes(pieces);
  const isSplittable = files.every(({ codec }) => !codec);
  const byteNanos = files.every(({ shown }) => formatOfName(shown) === 'parquet')
    ? 0
    : origin.parsesText && isSplittable
      ? 1
      : 10;
  const nanos = leastNanos(scan, above) + bytes * byteNanos + 5e5 * files.length;
  const count = taskCount(nanos, taskNanos);
  if (count >= tasks.length) return tasks;
  return splitTasks(count === 1 ? [files.map(wholeFile)] : planSplits(files, { splitBytes: bytes / count }));
}

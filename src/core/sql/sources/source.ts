import type { TaskSpec } from '../../engine/plan.js';
import type { Value } from '../../formats/values.js';
import type { Expr } from '../plan/expr.js';
import type { Scan } from '../plan/node.js';
import type { Origin } from '../run/kernel-spec.js';
import type { Field } from '../types.js';
import type { Doubt } from './spelling.js';

/** Stored rows, as the planner sees them. */
export interface Source {
  readonly fields: readonly SourceField[];
  /** An estimate. */
  readonly rows: number;
  /** How to read some fields. Rows that fail the `terms` may be left out, and are filtered afterwards in any case. */
  plan(picks: Scan['picks'], terms: readonly Expr[]): Reading;
}

export interface SourceField extends Field {
  statistics?: Statistics | undefined;
  doubt?: Doubt | undefined;
  /** Some values of a `json` column. */
  samples?: readonly Value[] | undefined;
}

/** Estimates, from a sample or a footer. */
export interface Statistics {
  distinct?: number | undefined;
  /** Of numbers and times, in their stored form. */
  range?: [min: number, max: number] | undefined;
  /** Of text, on average. */
  bytes?: number | undefined;
}

export interface Reading {
  label: string;
  origin: Origin;
  tasks: number | readonly TaskSpec[];
}

import type { TaskSpec } from '../engine/plan.js';
import { describeSplit, type Split, storedBytes } from '../io/splits.js';

/** A task for each split. `readShare` is how much of its split a task reads. */
export function splitTasks(splits: readonly Split[], readShare = 1): TaskSpec[] {
  return splits.map((split) => ({ split, bytes: readShare * storedBytes(split), shown: describeSplit(split) }));
}

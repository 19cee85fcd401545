import { plural } from '../../base/units.js';
import { type Plan, type Stage, taskCount } from '../../engine/plan.js';
import type { Branch } from './pipeline.js';
import type { StageArgs } from './step.js';

/** A heading for each stage, and beneath it the steps that were fused into it. */
export function explainPlan(plan: Plan, branchOf: (stageId: string) => Branch | undefined): string[] {
  return plan.flatMap((stage) => {
    const reads = (stage.inputs ?? []).map(
      ({ kind, from }) => `${kind === 'broadcast' ? 'all of ' : ''}${from.join(' and ')}`,
    );
    const heading = `stage ${stage.id}: ${plural(taskCount(stage), 'task')}`;
    const labels = branchOf(stage.id)?.steps.map((step) => step.label);
    const lines = labels
      ? [...labels, ...destinationOf(stage)]
      : [
          stage.shuffle
            ? `shuffle by range into ${plural(stage.shuffle.partitions, 'partition')}`
            : 'choose the ranges',
        ];
    return [
      reads.length > 0 ? `${heading}, reading ${reads.join(', ')}` : heading,
      ...lines.map((line) => `  ${line}`),
    ];
  });
}

function destinationOf({ code, shuffle }: Stage): string[] {
  const { routing } = code.args as StageArgs;
  if (shuffle === undefined || routing === undefined || routing.by === 'task') return [];
  if (routing.by === 'range') return ['sample the keys'];
  return [`shuffle into ${plural(shuffle.partitions, 'partition')}`];
}

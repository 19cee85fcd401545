// The variables that Hadoop Streaming gives a script. What the script already has of its own wins over them.
import type { Task } from '../../engine/task.js';
import type { Split } from '../../io/splits.js';
import type { Script } from './run-script.js';

export function withJobEnvironment(script: Script, maps: number, reducers: number): Script {
  return {
    ...script,
    env: { mapreduce_job_maps: String(maps), mapreduce_job_reduces: String(reducers), ...script.env },
  };
}

/** Each under its present name and its old one. A task that reads several files is told of none. */
export function withTaskEnvironment(script: Script, task: Task): Script {
  const split = task.split as Split | undefined;
  const piece = split?.length === 1 ? split[0] : undefined;
  const [date, time, suffix = '0'] = task.jobId.split('-');
  const job = `${date}${time}_${String(Number.parseInt(suffix, 36)).padStart(4, '0')}`;
  const id = `${job}_${split ? 'm' : 'r'}_${String(task.index).padStart(6, '0')}`;
  const variables = [
    ['mapreduce_job_id', 'mapred_job_id', `job_${job}`],
    ['mapreduce_task_id', 'mapred_tip_id', `task_${id}`],
    ['mapreduce_task_attempt_id', 'mapred_task_id', `attempt_${id}_${task.attempt}`],
    ['mapreduce_task_ismap', 'mapred_task_is_map', split !== undefined],
    ['mapreduce_task_partition', 'mapred_task_partition', task.index],
    ['mapreduce_map_input_file', 'map_input_file', piece?.file.uri],
    ['mapreduce_map_input_start', 'map_input_start', piece?.start],
    ['mapreduce_map_input_length', 'map_input_length', piece && piece.end - piece.start],
  ] as const;
  const entries = variables.flatMap(([name, old, value]) => [name, old].map((key) => [key, value?.toString()]));
  return { ...script, env: { ...Object.fromEntries(entries), ...script.env } };
}

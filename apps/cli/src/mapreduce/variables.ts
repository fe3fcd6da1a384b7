// The variables by which Hadoop tells a program about its task. Each has an older name too.

export type Role = 'mapper' | 'combiner' | 'reducer';

/** Like Hadoop's, the job's id is a time and a number. A process runs one job. */
const JOB = `${Date.now()}_${String(process.pid).padStart(4, '0')}`;

function underAllNames(entries: readonly (readonly [value: string, ...names: string[]])[]): Record<string, string> {
  return Object.fromEntries(entries.flatMap(([value, ...names]) => names.map((name) => [name, value])));
}

/** The environment variables that are the same for every task of a role. */
export function jobVariables(role: Role, scratch: string): Record<string, string> {
  return underAllNames([
    [`job_${JOB}`, 'mapreduce_job_id', 'mapred_job_id'],
    [scratch, 'mapreduce_job_local_dir', 'job_local_dir'],
    [String(role !== 'reducer'), 'mapreduce_task_ismap', 'mapred_task_is_map'],
  ]);
}

/** The environment variables that differ between attempts, as templates for `pipe`. */
export function taskVariables(role: Role): Record<string, string> {
  const task = `${JOB}_${role === 'reducer' ? 'r' : 'm'}_{task:6}`;
  return underAllNames([
    ['{task}', 'mapreduce_task_partition', 'mapred_task_partition'],
    [`task_${task}`, 'mapreduce_task_id', 'mapred_tip_id'],
    [`attempt_${task}_{attempt}`, 'mapreduce_task_attempt_id', 'mapred_task_id'],
  ]);
}

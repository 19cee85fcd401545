// Keeps the history, and the work held for unfinished jobs, within bounds. A running job is never touched.
import { basename } from 'node:path';
import type { FileStore } from '../../dfs/api.js';
import { nodeDisk as disk } from '../../disk/node-disk.js';
import { removeInBackground } from '../../disk/streams.js';
import { removePreservedParts } from '../../io/sinks/store-sink.js';
import { JobFiles, jobIds } from './files.js';

export interface HistoryLimits {
  jobs: number;
  /** How many jobs may have kept data, and for how long. */
  keptJobs: number;
  keptMs: number;
}

const HISTORY_LIMITS: HistoryLimits = { jobs: 100, keptJobs: 3, keptMs: 86_400_000 };

/** Returns how many jobs were forgotten. */
export async function pruneHistory(
  home: string,
  openStore: () => Promise<FileStore>,
  limits: HistoryLimits = HISTORY_LIMITS,
): Promise<number> {
  const { all, withKeptData } = jobIds(home);
  const allBut = (ids: string[], newest: number): string[] => ids.slice(0, Math.max(0, ids.length - newest));
  const keptAt = new Map(withKeptData.map((id) => [id, disk.stat(new JobFiles(home, id).keptPath)?.modifiedMs ?? 0]));
  withKeptData.sort((a, b) => keptAt.get(a)! - keptAt.get(b)!);
  const expired = withKeptData.filter((id) => Date.now() - keptAt.get(id)! > limits.keptMs);
  const discarded = new Set([...allBut(withKeptData, limits.keptJobs), ...expired]);
  const forgotten = new Set(allBut(all, limits.jobs).filter((id) => discarded.has(id) || !keptAt.has(id)));

  let count = 0;
  for (const id of new Set([...discarded, ...forgotten])) {
    const files = new JobFiles(home, id);
    const lock = files.tryLock('exclusive');
    if (lock === undefined) continue;
    try {
      await discardKeptData(files, openStore);
      if (!forgotten.has(id)) continue;
      disk.remove(files.directory);
      count++;
    } finally {
      lock.close();
    }
  }
  return count;
}

/** The caller holds the job's lock. */
export async function discardKeptData(files: JobFiles, openStore: () => Promise<FileStore>): Promise<void> {
  const kept = files.readKept();
  if (kept === undefined) return;
  for (let run = files.readRecord()?.run ?? 0; run > 0; run--) disk.remove(files.pathOf('checkpoints', run));
  // A file that was damaged or edited must not send the removal anywhere but to a job's own directories.
  await Promise.all(kept.directories.filter((path) => /^\.?sengi-/.test(basename(path))).map(removeInBackground));
  if (kept.inStore) await removePreservedParts(await openStore(), files.id);
  disk.remove(files.keptPath);
}

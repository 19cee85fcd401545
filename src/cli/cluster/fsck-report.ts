import { formatCount, formatSize, plural } from '../../core/base/units.js';
import type { FileReport, FileState, FsckReport } from '../../core/dfs/admin/fsck.js';

const MEANINGS: Record<FileState, string> = {
  lost: 'LOST: part of it cannot be read from any replica',
  corrupt: 'has a corrupt replica',
  'under-replicated': 'has too few replicas',
  misplaced: 'has replicas that share a rack',
  whole: 'whole',
};

export function describeFile({ path, state, chunks }: FileReport, withLocations: boolean): string[] {
  const locations = (withLocations ? chunks : []).map(({ id, offset, length, sound, corrupt }) => {
    const holders = [...sound, ...corrupt.map((server) => `${server} (corrupt)`)].join(', ') || 'no live chunkserver';
    return `  ${plural(length, 'byte')} at ${formatCount(offset)} of chunk ${id} on ${holders}`;
  });
  return [`${path}: ${MEANINGS[state]}`, ...locations];
}

export function describeReport(report: FsckReport, wasRepaired: boolean): string[] {
  const { files, chunks, bytes, logs, deadChunkservers, repaired } = report;
  const total = Object.values(files).reduce((sum, count) => sum + count);
  const mended = `Wrote ${plural(repaired.replicas, 'replica')} and mended ${plural(repaired.logs, 'log')}.`;
  return [
    ...logs.map(({ problem }) => problem!),
    ...deadChunkservers.map((id) => `Chunkserver ${id} is dead.`),
    `Checked ${plural(total, 'file')} in ${plural(chunks, 'chunk')} (${formatSize(bytes)}).`,
    ...(wasRepaired ? [mended] : []),
    ...verdict(report, wasRepaired),
  ];
}

function verdict(
  { whole, files, logs, deadChunkservers, needsChunkservers }: FsckReport,
  wasRepaired: boolean,
): string[] {
  const forget = deadChunkservers.map((id) => `If ${id} is gone for good, \`sengi cluster remove ${id}\` forgets it.`);
  if (whole) return [...forget, 'The store is whole.'];
  const faults = Object.entries(files).filter(([state, count]) => state !== 'whole' && count > 0);
  const counts = faults.map(([state, count]) => `${plural(count, 'file')} ${state}`);
  if (logs.length > 0) counts.push(`${plural(logs.length, 'log')} short of mirrors`);
  const remedies: string[] = [];
  if (logs.some(({ state }) => state !== 'degraded'))
    remedies.push('Mount the dead chunkservers, or see `sengi cluster recover --help`.');
  if (files.lost > 0) remedies.push('Mount any disk that is missing, or replace the lost files from elsewhere.');
  if (faults.some(([state]) => state !== 'lost') || logs.some(({ state }) => state === 'degraded')) {
    const repair = '`sengi cluster fsck --repair`';
    if (needsChunkservers)
      remedies.push(`Mount the dead disk or add another (\`sengi cluster add DIR\`), then run ${repair}.`);
    else remedies.push(wasRepaired ? 'More replicas need more room: see `sengi cluster add`.' : `Run ${repair}.`);
  }
  return [`The store is NOT whole: ${counts.join(', ')}.`, ...remedies];
}

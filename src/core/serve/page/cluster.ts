import { formatCount, formatSize, plural } from '../../base/units.js';
import type { ClusterStatus } from '../../dfs/admin/status.js';
import { type Content, h, region } from './dom.js';
import { ask, type View } from './view.js';
import { badge, code, empty, facts, meter, note, section } from './widgets.js';

export function clusterView(): View {
  const { element, show } = region((status: ClusterStatus | null) =>
    status ? describeCluster(status) : empty('There is no store yet. The first write creates it.'),
  );
  return {
    element,
    async update() {
      show(await ask<ClusterStatus | null>('cluster'));
      return 3000;
    },
  };
}

function describeCluster(status: ClusterStatus): Content {
  const { home, health, problems, files, chunks, chunkservers, sharedDisks } = status;
  const racks = [...new Set(chunkservers.map(({ rack }) => rack))].sort();
  return [
    h('h1', {}, badge(health), ' ', home),
    facts({
      Holds: `${plural(files, 'file')} in ${plural(chunks, 'chunk')}`,
      Used: formatSize(status.usedBytes),
      Free: formatSize(status.freeBytes),
      Replicas: `${status.replication}`,
      'Chunk size': formatSize(status.chunkBytes),
    }),
    problems.map((problem) => h('p.problem', {}, problem)),
    problems.length > 0 && h('p', {}, code('sengi cluster status'), ' says what to do.'),
    sharedDisks.map((ids) => h('p.warning', {}, `${ids.join(', ')} share one disk, and would be lost with it.`)),
    racks.map((rack) =>
      section(`Rack ${rack}`, h('div.cards', {}, chunkservers.filter((server) => server.rack === rack).map(card))),
    ),
  ];
}

function card(server: ClusterStatus['chunkservers'][number]): HTMLElement {
  const { id, state, mirror, path, replicas, usedBytes, freeBytes, totalBytes } = server;
  return h(
    'div.card',
    {},
    h('div.spread', {}, h('span', {}, h('strong', {}, id), mirror && note(' mirror of the master')), badge(state)),
    h('code.long', {}, path),
    totalBytes > 0 && [
      meter(1 - freeBytes / totalBytes),
      note(`Its disk has ${formatSize(freeBytes)} free of ${formatSize(totalBytes)}`),
      facts({ Replicas: formatCount(replicas), Used: formatSize(usedBytes) }),
    ],
  );
}

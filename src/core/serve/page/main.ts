// The page's entry point. The address after `#` names the view, which is kept up to date while it is in sight.
import './style.css';
import type { SavedJob } from '../status/jobs.js';
import { clusterView } from './cluster.js';
import { fill, h } from './dom.js';
import { filesView } from './files.js';
import { JobPage, jobView } from './job.js';
import { jobsView } from './jobs.js';
import { tablesView, tableView } from './tables.js';
import { link, type View } from './view.js';

const RETRY_MS = 3000;
/** An update is followed by a rest this many times as long, so that watching takes little from a large job or store. */
const REST_RATIO = 25;
const MAX_REST_MS = 30_000;

const VIEWS: Record<string, { tab: string; open: (query: URLSearchParams) => View }> = {
  jobs: { tab: 'Jobs', open: jobsView },
  job: { tab: 'Jobs', open: jobView },
  cluster: { tab: 'Cluster', open: clusterView },
  files: { tab: 'Files', open: filesView },
  tables: { tab: 'Tables', open: tablesView },
  table: { tab: 'Tables', open: tableView },
};

const tabs = h('nav');
const main = h('main');
document.body.append(h('header', {}, h('strong', {}, 'sengi'), tabs), main);

const saved = document.getElementById('saved-job')?.textContent;
if (saved) showSaved(JSON.parse(saved));
else {
  addEventListener('hashchange', showAddress);
  showAddress();
}

function showSaved(job: SavedJob): void {
  const page = new JobPage(async () => job.logs);
  fill(main, page.element);
  page.show(job);
}

function showAddress(): void {
  const [name = '', query] = location.hash.slice(1).split('?');
  const { tab, open } = Object.hasOwn(VIEWS, name) ? VIEWS[name]! : VIEWS.jobs!;
  const titles = [...new Set(Object.values(VIEWS).map((view) => view.tab))];
  fill(
    tabs,
    titles.map((title) => link(title.toLowerCase(), {}, title)),
  );
  tabs.children[titles.indexOf(tab)]!.setAttribute('aria-current', 'page');
  document.title = `${tab} · sengi`;
  const view = open(new URLSearchParams(query));
  const problem = h('p.problem', { role: 'alert' });
  fill(main, problem, view.element);
  follow(view, problem);
}

async function follow(view: View, problem: HTMLElement): Promise<void> {
  for (let isFirst = true; view.element.isConnected; isFirst = false) {
    const startedMs = performance.now();
    let waitMs: number | undefined = RETRY_MS;
    try {
      waitMs = await view.update();
      fill(problem);
    } catch (error) {
      fill(problem, (error as Error).message);
    }
    if (waitMs === undefined) return;
    const restMs = isFirst ? 0 : Math.min(MAX_REST_MS, REST_RATIO * (performance.now() - startedMs));
    await new Promise((resolve) => setTimeout(resolve, Math.max(waitMs, restMs)));
    await new Promise(requestAnimationFrame); // Which does not come while the tab is hidden.
  }
}

// The status page, and the JSON that it reads. None of it changes anything.
import { Hono } from 'hono';
import { SengiError } from '../../base/errors.js';
import { clusterStatus } from '../../dfs/admin/status.js';
import type { Store } from '../../dfs/store.js';
import { History } from '../../engine/history/history.js';
import { StoreTables } from '../../table/tables.js';
import type { Access } from '../access.js';
import { download } from '../download.js';
import type { Env, Exchange } from '../http.js';
import { livePage, type Page, signInPage } from './document.js';
import { describePath } from './files.js';
import { JobWatcher, jobData, logsOf } from './jobs.js';
import { describeTable, listTables, readRows } from './tables.js';

export function statusRoutes(store: Store, access: Access): Hono<Env> {
  const jobs = new JobWatcher(new History(store.home));
  /** A table is opened for one request, so that the server does not hold on to its memtables and files. */
  const withTables = async (c: Exchange, read: (tables: StoreTables) => Promise<object>): Promise<Response> => {
    const tables = new StoreTables(store);
    return c.json(await read(tables).finally(() => tables.close()));
  };
  const text = (c: Exchange, name: string): string => c.req.query(name) ?? '';
  const count = (c: Exchange, name: string): number => Math.max(0, Number.parseInt(text(c, name), 10) || 0);

  return new Hono<Env>()
    .get('/', (c) => {
      const token = c.req.query('token');
      if (access.isToken(token?.trim())) access.signIn(c);
      else if (!access.isSignedIn(c)) return sendPage(c, signInPage(token !== undefined), 401);
      // The token leaves the address bar, where it would be copied and shown.
      return token === undefined ? sendPage(c, livePage(), 200) : c.redirect('/', 303);
    })
    .use('/api/*', (c, next) => {
      if (access.isSignedIn(c)) return next();
      throw new SengiError('UNAUTHORIZED', 'this browser is not signed in', { remedy: 'Reload the page.' });
    })
    .get('/api/jobs', (c) => c.json(jobs.list()))
    .get('/api/job', (c) => c.json(jobData(jobs.open(text(c, 'id')), { run: count(c, 'run'), from: count(c, 'from') })))
    .get('/api/logs', (c) => c.json(logsOf(jobs.open(text(c, 'id')), text(c, 'attempts').split(',').map(Number))))
    .get('/api/cluster', async (c) => c.json(store.client ? await clusterStatus(store.client) : null))
    .get('/api/path', async (c) => c.json(await describePath(store, pathOf(c), text(c, 'after'), count(c, 'from'))))
    .get('/api/content', (c) => download(c, store, pathOf(c)))
    .get('/api/tables', (c) => withTables(c, listTables))
    .get('/api/table', (c) => withTables(c, (tables) => describeTable(tables, text(c, 'name'))))
    .get('/api/rows', (c) =>
      withTables(c, (tables) => readRows(tables, text(c, 'name'), text(c, 'prefix'), text(c, 'start'))),
    );
}

/** From the root, whatever it starts with. */
const pathOf = (c: Exchange): string => `/${c.req.query('path') ?? ''}`.replace(/^\/+/, '/');

function sendPage(c: Exchange, { html, policy }: Page, status: 200 | 401): Response {
  c.env.outgoing.setHeader('Content-Security-Policy', `${policy}; frame-ancestors 'none'`);
  return c.html(html, status);
}

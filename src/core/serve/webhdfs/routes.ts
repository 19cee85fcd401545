// WebHDFS, Hadoop's REST interface: `METHOD /webhdfs/v1/PATH?op=OPERATION&…`.
import { SengiError } from '../../base/errors.js';
import type { Store } from '../../dfs/store.js';
import type { Access } from '../access.js';
import { type Exchange, pathBelow } from '../http.js';
import { changes } from './changes.js';
import { missing, Parameters, storePath } from './parameters.js';
import { questions } from './questions.js';
import { transfers } from './transfers.js';

export const WEBHDFS = '/webhdfs/v1';

export interface Call {
  c: Exchange;
  store: Store;
  path: string;
  parameters: Parameters;
  /** The user's name, if that is the token. Beside a `delegation` it can be anyone's, and means nothing. */
  tokenAsName: string | undefined;
}

/** By method and name, such as `GET OPEN`. Each gives a response, or a value to send as JSON, or nothing. */
export type Operations = Record<string, (call: Call) => unknown>;

const OPERATIONS: Operations = { ...questions, ...changes, ...transfers };

export async function answerWebHdfs(c: Exchange, store: Store, access: Access): Promise<Response> {
  const parameters = new Parameters(c.req.url);
  const name = parameters.text('user.name');
  access.requireToken(
    [name, parameters.text('delegation')],
    'as user.name or delegation, or to Hadoop as HADOOP_USER_NAME',
  );
  const operation = operationNamed(c.req.method, (parameters.text('op') ?? missing('op')).toUpperCase());
  const tokenAsName = access.isToken(name) ? name : undefined;
  const path = storePath({ store, tokenAsName }, pathBelow(WEBHDFS, c.req.url));
  const result = await operation({ c, store, path, parameters, tokenAsName });
  if (result instanceof Response) return result;
  return result === undefined ? c.body(null, 200, { 'Content-Length': '0' }) : c.json(result);
}

function operationNamed(method: string, name: string): Operations[string] {
  const operation = OPERATIONS[`${method} ${name}`];
  if (operation) return operation;
  const known = Object.keys(OPERATIONS).find((key) => key.endsWith(` ${name}`));
  const invalid = `Invalid value for webhdfs parameter "op": ${name}`;
  if (known) throw new SengiError('USAGE', `${invalid} needs the method ${known.split(' ')[0]}`);
  throw new SengiError('UNSUPPORTED', `${invalid} is not supported`);
}

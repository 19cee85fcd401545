// Requests of the WebHDFS REST API. A URL may hold a delegation token, so none is ever put in a message.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { errorCode, errorMessage, type SengiError } from '../../../base/errors.js';
import { PathError } from '../../path-error.js';
import { IDLE_TIMEOUT_MS, PassingFault, withRetries } from '../retry.js';

export type Method = 'GET' | 'PUT' | 'POST' | 'DELETE';
export type Query = { op: string } & Record<string, string | number | boolean | undefined>;

/** The NameNode's own, since Hadoop 3. */
const DEFAULT_PORTS = { 'http:': 9870, 'https:': 9871 };

const CODES_OF_EXCEPTIONS: Record<string, string> = {
  FileNotFoundException: 'NO_SUCH_FILE',
  FileAlreadyExistsException: 'FILE_EXISTS',
  ParentNotDirectoryException: 'NOT_A_DIRECTORY',
  PathIsNotEmptyDirectoryException: 'NOT_EMPTY',
};

/** The last two are met while HDFS takes a file back from a writer whose connection broke. */
const PASSING_EXCEPTIONS = /^(Retriable|Standby|SafeMode|AlreadyBeingCreated|RecoveryInProgress)Exception$/;

export class WebHdfsClient {
  private readonly base: string;
  private readonly token = process.env.SENGI_WEBHDFS_TOKEN || undefined;

  constructor(private readonly origin: string) {
    const [scheme, host] = origin.split('://') as [string, string];
    const protocol = scheme === 'swebhdfs' ? 'https:' : 'http:';
    this.base = `${protocol}//${/:\d+$/.test(host) ? host : `${host}:${DEFAULT_PORTS[protocol]}`}/webhdfs/v1`;
  }

  /** Retried, so only for what may be done twice. */
  call<T>(method: Method, path: string, query: Query): Promise<T> {
    return withRetries(() => this.callOnce(method, path, query));
  }

  async callOnce<T>(method: Method, path: string, query: Query, body?: Buffer): Promise<T> {
    const answer = await this.textOf(await this.send(method, path, query, body), path);
    try {
      return answer && JSON.parse(answer);
    } catch {
      throw this.notWebHdfs(path, 'with something other than JSON');
    }
  }

  /** The NameNode is asked first, without the body, and may name a DataNode to ask in its place. */
  async send(method: Method, path: string, query: Query, body?: Buffer): Promise<IncomingMessage> {
    const identity = this.token
      ? { delegation: this.token }
      : { 'user.name': process.env.HADOOP_USER_NAME || userInfo().username };
    const pairs = Object.entries({ ...query, ...identity }).filter(([, value]) => value !== undefined);
    const search = pairs.map(([name, value]) => `${name}=${encodeURIComponent(value!)}`).join('&');
    const url = new URL(`${this.base}${path.split('/').map(encodeURIComponent).join('/')}?${search}`);
    let response = await this.exchange(method, url, path);
    const { location } = response.headers;
    if (response.statusCode === 307 && location) {
      response.resume();
      const next = new URL(location, url);
      if (next.protocol !== url.protocol && next.protocol !== 'https:') {
        throw new PathError('REMOTE_FAILED', this.origin + path, { reason: 'Is served by an unencrypted DataNode' });
      }
      response = await this.exchange(method, next, path, body);
    } else if (body && response.statusCode! < 300) {
      response.resume();
      throw this.notWebHdfs(path, 'without naming a DataNode');
    }
    if (response.statusCode! >= 300) throw this.explain(response.statusCode!, await this.textOf(response, path), path);
    return response;
  }

  private exchange(method: Method, url: URL, path: string, body?: Buffer): Promise<IncomingMessage> {
    // A cluster that guards against forged requests wants the first, and HttpFS wants the second.
    const headers = { 'X-XSRF-HEADER': 'sengi', ...(body && { 'Content-Type': 'application/octet-stream' }) };
    return new Promise((resolve, reject) => {
      const transport = url.protocol === 'https:' ? https : http;
      const request = transport.request(url, { method, headers, timeout: IDLE_TIMEOUT_MS }, resolve);
      request.on('timeout', () => request.destroy(new Error('timed out')));
      request.on('error', (error) => {
        const cause = errorMessage(error) || errorCode(error);
        const remedy = "The port is the NameNode's HTTP port, usually 9870. Its DataNodes must be reachable too.";
        reject(new PassingFault(`${this.origin}${path}: Cannot reach ${url.host}: ${cause}`, remedy));
      });
      request.end(body);
    });
  }

  private textOf(response: IncomingMessage, path: string): Promise<string> {
    return text(response).catch((error) =>
      Promise.reject(new PassingFault(`${this.origin}${path}: The answer broke off: ${errorMessage(error)}`)),
    );
  }

  private explain(status: number, answer: string, path: string): SengiError {
    const shown = this.origin + path;
    const { exception = '', message = `HTTP ${status}` } = remoteExceptionIn(answer);
    const line = message.split('\n')[0]!;
    const reason = this.token ? line.replaceAll(this.token, '…') : line;
    const code = CODES_OF_EXCEPTIONS[exception];
    if (code) return new PathError(code, shown);
    if (PASSING_EXCEPTIONS.test(exception) || status >= 500 || status === 429)
      return new PassingFault(`${shown}: ${reason}`);
    if (status === 401 || /^(AccessControl|Security)Exception$|^InvalidToken$/.test(exception)) {
      const remedy = 'Name the user in HADOOP_USER_NAME, or put a delegation token in SENGI_WEBHDFS_TOKEN.';
      return new PathError('PERMISSION_DENIED', shown, { reason, remedy });
    }
    return exception ? new PathError('REMOTE_FAILED', shown, { reason }) : this.notWebHdfs(path, `HTTP ${status}`);
  }

  private notWebHdfs(path: string, how: string): SengiError {
    return new PathError('REMOTE_FAILED', this.origin + path, {
      reason: `The server answered ${how}, which is not WebHDFS`,
      remedy: "Use the NameNode's HTTP port, usually 9870, and not its RPC port.",
    });
  }
}

function remoteExceptionIn(answer: string): { exception?: string; message?: string } {
  try {
    const { exception, message } = JSON.parse(answer).RemoteException;
    return { exception, message: message ?? exception };
  } catch {
    return {};
  }
}

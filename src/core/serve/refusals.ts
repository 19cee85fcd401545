// How a failure is told: by its status in plain HTTP, and by its Java exception in WebHDFS.
import type { ContentfulStatusCode as Status } from 'hono/utils/http-status';
import { errorCode, SengiError } from '../base/errors.js';
import type { Exchange } from './http.js';

const HTTP_STATUSES: Record<string, Status> = {
  USAGE: 400,
  INVALID_PATH: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  READ_ONLY: 403,
  HAS_SNAPSHOTS: 403,
  NO_SUCH_FILE: 404,
  NO_SUCH_JOB: 404,
  NO_SUCH_TABLE: 404,
  FILE_EXISTS: 405,
  IS_A_DIRECTORY: 405,
  UNSUPPORTED: 405,
  NO_PARENT: 409,
  NOT_A_DIRECTORY: 409,
  PRECONDITION: 412,
  TOO_LARGE: 413,
  ELSEWHERE: 502,
  NO_MAJORITY: 503,
  TOO_FEW_REPLICAS: 507,
};

const EXCEPTIONS: Record<string, [Status, string]> = {
  USAGE: [400, 'java.lang.IllegalArgumentException'],
  INVALID_PATH: [400, 'org.apache.hadoop.fs.InvalidPathException'],
  UNSUPPORTED: [400, 'java.lang.UnsupportedOperationException'],
  UNAUTHORIZED: [401, 'java.lang.SecurityException'],
  FORBIDDEN: [403, 'org.apache.hadoop.security.AccessControlException'],
  READ_ONLY: [403, 'org.apache.hadoop.hdfs.protocol.SnapshotAccessControlException'],
  FILE_EXISTS: [403, 'org.apache.hadoop.fs.FileAlreadyExistsException'],
  IS_A_DIRECTORY: [403, 'org.apache.hadoop.fs.FileAlreadyExistsException'],
  NOT_A_DIRECTORY: [403, 'org.apache.hadoop.fs.ParentNotDirectoryException'],
  NOT_EMPTY: [403, 'org.apache.hadoop.fs.PathIsNotEmptyDirectoryException'],
  NO_SUCH_FILE: [404, 'java.io.FileNotFoundException'],
};

export function plainRefusal(c: Exchange, error: Error): Response {
  return c.text(`${describe(error)}\n`, HTTP_STATUSES[errorCode(error) ?? ''] ?? 500);
}

export function remoteException(c: Exchange, error: Error): Response {
  const code = errorCode(error);
  const [status, javaClassName] =
    code === undefined
      ? [500 as const, 'java.lang.RuntimeException']
      : (EXCEPTIONS[code] ?? [403, 'java.io.IOException']);
  const exception = javaClassName.split('.').at(-1);
  return c.json({ RemoteException: { exception, javaClassName, message: describe(error) } }, status);
}

function describe(error: Error): string {
  return error instanceof SengiError && error.remedy ? `${error.message}. ${error.remedy}` : error.message;
}

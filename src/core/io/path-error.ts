// Refusals that concern one path. They spell it as the user did and use Hadoop's words, which scripts look for.
import { getSystemErrorMap } from 'node:util';
import { errorCode, SengiError } from '../base/errors.js';

const REASONS = {
  NO_SUCH_FILE: 'No such file or directory',
  FILE_EXISTS: 'File exists',
  IS_A_DIRECTORY: 'Is a directory',
  NOT_A_DIRECTORY: 'Is not a directory',
  NOT_EMPTY: 'Directory is not empty',
};

const CODES_OF_SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'NO_SUCH_FILE',
  EEXIST: 'FILE_EXISTS',
  EISDIR: 'IS_A_DIRECTORY',
  ENOTDIR: 'NOT_A_DIRECTORY',
  ENOTEMPTY: 'NOT_EMPTY',
};

export class PathError extends SengiError {
  /** `reason` is needed unless the code is one of the five common ones. */
  constructor(code: string, shown: string, options: { reason?: string; remedy?: string; cause?: unknown } = {}) {
    super(code, `${shown}: ${options.reason ?? REASONS[code as keyof typeof REASONS]}`, options);
  }
}

/** Restates a file system's refusal as being about `shown`. Any other error is returned as it is. */
export function asPathError(error: unknown, shown: string): unknown {
  const given = errorCode(error);
  if (error instanceof PathError || given === undefined || given === 'EPIPE') return error;
  const code = CODES_OF_SYSTEM_ERRORS[given] ?? given;
  if (code in REASONS) return new PathError(code, shown, { cause: error });
  const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return reason
    ? new PathError(code, shown, { reason: reason[0]!.toUpperCase() + reason.slice(1), cause: error })
    : error;
}

/** Waits for `work`, restating a refusal as being about `place`. */
export function concerning<T>(place: { shown: string }, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => Promise.reject(asPathError(error, place.shown)));
}

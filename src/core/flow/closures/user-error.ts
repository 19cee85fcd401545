import { inspect } from 'node:util';
import { isSystemError, SengiError } from '../../base/errors.js';
import { BadValueError } from '../codec/bad-value.js';
import type { SourcePlace } from './script.js';

const FRAME = /^\s+at (?:async )?(?:(.*?) \()?(.*):(\d+):(\d+)\)?$/gm;

/** Takes a frame's file, line and column as a stack trace has them. Undefined if the frame is not the user's. */
export type Locate = (file: string, line: number, column: number) => SourcePlace | undefined;

/** What the user's code threw, with the lines of their own that led to it. Faults of anything else pass unchanged. */
export function asUserError(error: unknown, locate: Locate): unknown {
  if (error instanceof SengiError) return error;
  if (!(error instanceof Error)) return new SengiError('USER_CODE_FAILED', `the job's code threw ${inspect(error)}`);
  if (error.name === 'SengiError') {
    const { code, message, remedy } = error as SengiError; // From the copy of sengi that the job's code imported.
    return new SengiError(code, message, { remedy });
  }
  const frames = [...String(error.stack).matchAll(FRAME)].flatMap(([, name, file, line, column]) => {
    const place = locate(file!, Number(line), Number(column));
    const at = `${place?.file}:${place?.line}`;
    return place ? `\n    at ${name && !name.includes('<anon') ? `${name.replace(/^Object\./, '')} (${at})` : at}` : [];
  });
  if (frames.length === 0 && (isSystemError(error) || !(error instanceof BadValueError))) return error;
  return new SengiError('USER_CODE_FAILED', `${error.name}: ${error.message}${frames.join('')}`, { cause: error });
}

// A failed write does not say which disk was full, so those of a job's output are marked where they are made. Any other
// is then one of intermediate data.
import { errorCode, SengiError } from '../../base/errors.js';

export const isNoSpace = (error: unknown): boolean => errorCode(error) === 'ENOSPC' || errorCode(error) === 'EDQUOT';

/** Runs a write to the output that the user calls `shown`. */
export async function writingTo<T>(shown: string, write: () => T | Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (!isNoSpace(error)) throw error;
    throw new SengiError('OUTPUT_FULL', `no space left for the output, on the disk of ${shown}`, {
      remedy: 'Make room there, or write the output to another disk.',
      cause: error,
    });
  }
}

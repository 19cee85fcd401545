/** A fault of the input, the user's code or the machine. Broken invariants of sengi's own are assertions instead. */
export class SengiError extends Error {
  override readonly name = 'SengiError';
  /** A stable name for programs to match on, such as `NO_SUCH_FILE`. `USAGE` means the request itself was wrong. */
  readonly code: string;
  /** What to do next, as a sentence. */
  readonly remedy: string | undefined;

  constructor(code: string, message: string, options: { remedy?: string; cause?: unknown } = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.remedy = options.remedy;
  }
}

/** The `code` of a SengiError or of a system error (`ENOENT`), and undefined for anything else. */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether the operating system refused something, as opposed to a bug or a refusal of sengi's own. */
export function isSystemError(error: unknown): boolean {
  return error instanceof Error && 'syscall' in error;
}

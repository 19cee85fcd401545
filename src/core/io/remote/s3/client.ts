// The AWS SDK with its usual settings, and its errors in sengi's words.
import { S3Client, type S3ServiceException } from '@aws-sdk/client-s3';
import { errorCode, errorMessage, SengiError } from '../../../base/errors.js';
import { PathError } from '../../path-error.js';
import { IDLE_TIMEOUT_MS } from '../retry.js';

const DEFAULT_ATTEMPTS = 8;
const CONNECT_TIMEOUT_MS = 10_000;

export async function createClient(): Promise<S3Client> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'; // It is about later releases of the SDK.
  const usual = new S3Client({}).config;
  return new S3Client({
    // Any region will do to start with, since S3 names the bucket's own in its answer.
    region: await usual.region().catch(() => 'us-east-1'),
    followRegionRedirects: true,
    // Other servers than Amazon's seldom have a host name for each bucket.
    forcePathStyle: Boolean(await usual.serviceConfiguredEndpoint?.()),
    maxAttempts: Number(process.env.AWS_MAX_ATTEMPTS) || DEFAULT_ATTEMPTS,
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: IDLE_TIMEOUT_MS },
  });
}

/** The SDK's error is not kept as the cause, because it can hold the key id and the signed request. */
export function explain(error: unknown, shown: string): SengiError {
  if (error instanceof SengiError) return error;
  const { name, $metadata } = error as Partial<S3ServiceException>;
  const status = $metadata?.httpStatusCode;
  const refusal = (code: string, reason: string, remedy?: string) => new PathError(code, shown, { reason, remedy });
  if (name === 'CredentialsProviderError') {
    const remedy = 'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give the machine a role.';
    return refusal('NO_CREDENTIALS', 'No AWS credentials were found', remedy);
  }
  if (name === 'NoSuchBucket') return refusal('NO_SUCH_BUCKET', 'No such bucket');
  if (status === 404) return new PathError('NO_SUCH_FILE', shown);
  if (status === 412 || name === 'ConditionalRequestConflict') return new PathError('FILE_EXISTS', shown);
  if (status === 416) return refusal('INPUT_CHANGED', 'Is shorter than it was');
  // An answer to HEAD has no body, so the SDK knows no name for it.
  const detail = name?.startsWith('Unknown') ? `HTTP ${status}` : `${name}: ${errorMessage(error)}`;
  if (status === 401 || status === 403) {
    return refusal(
      'PERMISSION_DENIED',
      `Permission denied (${detail})`,
      "Check the credentials and the bucket's policy.",
    );
  }
  const tries = ($metadata?.attempts ?? 1) > 1 ? ` (tried ${$metadata!.attempts} times)` : '';
  if (status !== undefined) return refusal('REMOTE_FAILED', `S3 answered ${detail}${tries}`);
  const cause = errorMessage(error) || errorCode(error);
  return refusal('REMOTE_FAILED', `Cannot reach S3: ${cause}${tries}`, 'Check the network and AWS_ENDPOINT_URL.');
}

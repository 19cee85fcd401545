import { SengiError } from '../../base/errors.js';

const HOLDS_CREDENTIALS = [
  /\bs3[an]?:\/\/\w+:\S+@/i, // A secret key may hold slashes, and a bucket's name no colon.
  /\bs?webhdfs:\/\/(?:[^/\s]*:[^/\s]*@|\S*[?&]delegation=)/i,
  /fs\.s3[an]?\.[\w.-]*(?:secret\.key|session\.token|SecretAccessKey)=/,
  /(?:AWS_SECRET_ACCESS_KEY|AWS_SESSION_TOKEN|SENGI_WEBHDFS_TOKEN)=["']?[\w/+=-]/,
];

/** For a path, a query or an argument, all of which are shown and recorded. The message repeats nothing of `text`. */
export function refuseCredentials(text: string): void {
  if (!HOLDS_CREDENTIALS.some((pattern) => pattern.test(text))) return;
  throw new SengiError('USAGE', 'a path or an argument must not hold credentials, since it is shown and recorded', {
    remedy: 'Put AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or SENGI_WEBHDFS_TOKEN, in the environment.',
  });
}

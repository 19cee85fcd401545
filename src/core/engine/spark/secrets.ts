/** Settings whose value is a secret, as opposed to the name of a place that holds one. */
const SECRET_SETTING = /^(?!.*\.secretKeyRef\.)[^=]*(secret|password|token|(secret|access|account)[._]?key)=/i;

/** The name of the first `NAME=VALUE` that must not go on a command line. */
export function secretAmong(settings: readonly string[]): string | undefined {
  return settings.find((setting) => SECRET_SETTING.test(setting))?.split('=')[0];
}

import { execFileSync } from 'node:child_process';

/** The tests run the real binary, so it is built from the current source first. */
export default function build() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}

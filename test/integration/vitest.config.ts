// The tests that need other programs, such as a browser, Spark and rclone.
import base from '../../vitest.config.js';

export default {
  test: { ...base.test, include: ['test/integration/**/*.test.ts'], exclude: [], maxWorkers: 2, testTimeout: 300_000 },
};

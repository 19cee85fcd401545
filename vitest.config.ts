import { defineConfig } from 'vitest/config';
import { compileGrammar } from './scripts/grammar.js';

export default defineConfig({
  plugins: [{ name: 'grammars', load: (path) => (path.endsWith('.peggy') ? compileGrammar(path) : undefined) }],
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/integration/**'],
    globalSetup: ['test/support/build.ts'],
    maxWorkers: 3,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

// An esbuild plugin. Loading all of oclif takes longer than most commands do, and a command that is already chosen
// needs only its parser. So that much is bundled, and the rest is loaded from node_modules if it is ever touched.
import { dirname, join, relative } from 'node:path';

const LIBRARY = /node_modules[/]@oclif[/]core[/]lib/;
const BUNDLED =
  /^(\.\/(args|flags|command|cache|logger|settings|screen|(parser|errors|util)(\/.*)?)|debug|@oclif\/core\/package\.json|node:(fs|path|url|util))$/;

export const leanOclif = {
  name: 'lean-oclif',
  setup(build) {
    build.onLoad({ filter: /@oclif[/]core[/]lib[/]index\.js$/ }, () => ({
      contents: `
        exports.Args = require('./args');
        exports.Flags = require('./flags');
        exports.Parser = require('./parser');
        exports.Errors = require('./errors');
        exports.Command = require('./command').Command;`,
    }));
    build.onResolve({ filter: /./ }, ({ path, importer }) => {
      if (!LIBRARY.test(importer)) return undefined;
      const library = importer.slice(0, importer.search(LIBRARY)) + LIBRARY.exec(importer)[0];
      const name = path.startsWith('.') ? `./${relative(library, join(dirname(importer), path))}` : path;
      return BUNDLED.test(name) ? undefined : { path: name, namespace: 'on-demand' };
    });
    build.onLoad({ filter: /./, namespace: 'on-demand' }, ({ path }) => ({
      contents: `
        const { createRequire } = require('node:module');
        const load = () => createRequire(createRequire(__filename).resolve('@oclif/core'))(${JSON.stringify(path)});
        const get = (_, key) => key === '__esModule' || (key === 'default' ? (load().default ?? load()) : load()[key]);
        module.exports = new Proxy({}, { get });`,
    }));
  },
};

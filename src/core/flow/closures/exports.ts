// Finds the name under which a worker can get a value for itself: from Node, from a package, or as a global.
import { createRequire, isBuiltin } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Debugger } from './debugger.js';
import type { Script } from './script.js';
import type { Part } from './shipment.js';

type Export = Extract<Part, { kind: 'export' }>;
type Index = Map<unknown, Export>;

/** Loose, since a module counts only if it is loaded and holds the very value. */
const SPECIFIER = /\b(?:from|import|(?:__)?require)\s*\(?\s*["']([^"'.\n][^"'\n]*)["']/g;

export class Exports {
  private readonly indexes = new Map<string | undefined, Index>();
  private readonly imports = new Map<Script, string[]>();

  constructor(private readonly inspector: Debugger) {}

  /** Looks in the globals, in what the scripts import, and in those of them that are packages' files. */
  find(value: unknown, scripts: readonly Script[]): Export | undefined {
    for (const module of [...scripts.flatMap((script) => this.modulesOf(script)), undefined]) {
      const found = this.indexOf(module).get(value);
      if (found) return found;
    }
    return undefined;
  }

  private modulesOf(script: Script): string[] {
    if (!this.imports.has(script)) {
      const isFile = script.url.startsWith('file:');
      const { resolve } = createRequire(isFile ? script.url : `${process.cwd()}/`);
      const modules = Array.from(script.text.matchAll(SPECIFIER), (match) => match[1]!).flatMap((specifier) => {
        if (isBuiltin(specifier)) return specifier;
        try {
          const path = resolve(specifier.startsWith('file:') ? fileURLToPath(specifier) : specifier);
          return this.inspector.hasLoaded(pathToFileURL(path).href) ? path : [];
        } catch {
          return [];
        }
      });
      const own = isFile && script.isLibrary ? [fileURLToPath(script.url)] : [];
      this.imports.set(script, script.url.startsWith('node:') ? [] : [...new Set([...modules, ...own])]);
    }
    return this.imports.get(script)!;
  }

  private indexOf(module: string | undefined): Index {
    if (!this.indexes.has(module)) {
      const index: Index = new Map();
      let level: [unknown, string[]][] = [[module ? createRequire(import.meta.url)(module) : globalThis, []]];
      // Deep enough for `path.posix.join` and `Object.prototype.toString`.
      for (let depth = 0; depth <= (module ? 2 : 3); depth++) {
        level = level.flatMap(([value, path]) => {
          if (!isNamable(value) || index.has(value)) return [];
          index.set(value, { kind: 'export', module, path });
          const isOpen = depth < 2 || (!module && depth === 2 && path[1] === 'prototype');
          return isOpen ? membersOf(value, module !== undefined && depth === 0, path) : [];
        });
      }
      this.indexes.set(module, index);
    }
    return this.indexes.get(module)!;
  }
}

function isNamable(value: unknown): value is object {
  return typeof value === 'symbol' || (Object(value) === value && !Array.isArray(value) && !ArrayBuffer.isView(value));
}

/** Most getters of the global object load code, so only those of a module are called. */
function membersOf(holder: object, callsGetters: boolean, path: string[]): [unknown, string[]][] {
  return Object.entries(Object.getOwnPropertyDescriptors(holder))
    .filter(([, { enumerable }]) => holder !== globalThis || !enumerable) // The others may be the user's own.
    .map(([key, { value, enumerable }]) => [
      callsGetters && enumerable ? Reflect.get(holder, key) : value,
      [...path, key],
    ]);
}

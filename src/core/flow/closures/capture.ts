// The coordinator's side of a shipment. Whatever could not arrive as it is now is refused here, by name and line.

import { isAbsolute } from 'node:path';
import { types } from 'node:util';
import { serialize } from 'node:v8';
import { SengiError } from '../../base/errors.js';
import { formatSize, MIB } from '../../base/units.js';
import { type Analysis, analyzeFunction } from './analyze.js';
import { Debugger, type FunctionSite, variableOf } from './debugger.js';
import { Exports } from './exports.js';
import type { Script } from './script.js';
import { packageOf } from './set-ups.js';
import {
  CHANGE_REMEDY,
  type Origin,
  type Part,
  type Property,
  type Shipment,
  TRAVELS_AS,
  type Travel,
} from './shipment.js';
import { type Packed, Surroundings } from './surroundings.js';

const MAX_SHIPMENT_BYTES = 256 * MIB;

const MAKE_IT_THERE =
  "Have each worker make its own: import `lazy` from 'sengi', write `const thing = lazy(() => …)`, and use `thing()` where you had `thing`.";

/** A private static field that the class assigns to. Workers would get its first value. */
const CHANGING_PRIVATE_STATIC = /\bstatic\s+(#\w+)\b(?=.*\.\1\s*(?:\+\+|--|[-+*|&?]*=[^=]))/s;

/** How a value was reached, for messages and for finding exports. */
interface Route {
  name: string;
  place: string;
  script: Script | undefined;
  isGuarded: boolean;
  /** Within a function that a package made: the package, and the user's own way to that function. */
  maker?: { name: string; route: Route } | undefined;
}

/** Packs the functions of one job. */
export class Shipper {
  readonly inspector = new Debugger();
  readonly exports = new Exports(this.inspector);
  /** Variables that had no value when they were captured. */
  readonly unset: { fn: object; route: Route }[] = [];
  private readonly analyses = new Map<string, Analysis | undefined>();

  /** Where the job itself was written, whichever file's functions it hands over. */
  readonly ownFiles = new Set<string>();

  private readonly surroundings: Surroundings;

  /** `definers` are the functions that make up the job's definition, and `environment` is its first worker's. */
  constructor(definers: readonly unknown[], environment: NodeJS.ProcessEnv) {
    const sites = definers.flatMap((fn) => (typeof fn === 'function' && this.inspector.siteOf(fn)) || []);
    for (const { script, offset } of sites) this.ownFiles.add(script.placesOf([offset])[0]!.file);
    this.surroundings = new Surroundings(this.inspector, sites, environment, (values, script, place) =>
      this.pack(values, { name: 'a value', place, script, isGuarded: false }),
    );
  }

  /** `value` is a function, or an object of them. */
  ship(value: unknown): Shipment {
    const packed = this.pack(value, { name: 'this', place: '', script: undefined, isGuarded: true });
    const { modules, ...surroundings } = this.surroundings.of(packed);
    return { bytes: packed.bytes, place: packed.place, ...surroundings, filesToShip: modules.filter(isAbsolute) };
  }

  /** Call it before running what was shipped. A constant that is declared further down looks like one without a value. */
  checkUnset(): void {
    for (const { fn, route } of this.unset.splice(0)) {
      const scope = this.inspector.siteOf(fn)!.scopes.find((each) => route.name in each)!;
      if (variableOf(scope, route.name) === undefined) continue;
      throw refusal(route, 'had no value yet when the function was handed to sengi', 'Set it before that line.');
    }
  }

  analyze(source: string): Analysis | undefined {
    if (!this.analyses.has(source)) this.analyses.set(source, analyzeFunction(source));
    return this.analyses.get(source);
  }

  close(): void {
    this.inspector.close();
  }

  private pack(value: unknown, route: Route): Packed & { place: string } {
    const packing = new Packing(this);
    packing.add(value, route);
    const { parts, place, scripts } = packing;
    const bytes = serialize(parts);
    if (bytes.length > MAX_SHIPMENT_BYTES) {
      const message = `the outer variables of the function at ${place} hold more than ${formatSize(MAX_SHIPMENT_BYTES)}`;
      throw new SengiError('CANNOT_SHIP', message, { remedy: 'Keep the data in a dataset, and join with it.' });
    }
    const code = parts.flatMap((part) => (part.kind === 'function' ? part.source : [])).join('\n');
    return {
      bytes,
      place,
      scripts,
      code,
      modules: parts.flatMap((part) => (part.kind === 'export' && part.module) || []),
    };
  }
}

class Packing {
  readonly parts: Part[] = [];
  readonly scripts = new Map<Script, Record<string, unknown>>();
  /** Of the first function that was met, whose file also counts as the job's own. */
  place = '';
  private ownFile: string | undefined;
  private readonly numbers = new Map<unknown, number>();

  constructor(private readonly shipper: Shipper) {}

  add(value: unknown, route: Route): number {
    const travel: Travel | undefined = Object(value) === value ? Reflect.get(value!, TRAVELS_AS) : undefined;
    if (travel?.kind === 'other') return this.add(travel.value, route);
    let number = this.numbers.get(value);
    if (number === undefined) {
      number = this.parts.push({ kind: 'data', value: undefined }) - 1;
      if (!Object.is(value, 0) && !Object.is(value, -0)) this.numbers.set(value, number);
      Object.assign(this.parts[number]!, this.describe(value, travel, route));
    }
    if (route.isGuarded) this.parts[number]!.guardedAs ??= route.name;
    return number;
  }

  private describe(value: unknown, travel: Exclude<Travel, { kind: 'other' }> | undefined, route: Route): Part {
    if (travel?.kind === 'never') throw refusal(route, `is ${travel.what}, which workers cannot use`, travel.remedy);
    if (travel) return travel.kind === 'lazy' ? { kind: 'lazy', make: this.add(travel.make, route) } : travel;
    if (typeof value === 'function') return this.describeFunction(value, route);
    const exported = isData(value, new Set()) ? { kind: 'data' as const, value } : this.exported(value, route);
    if (exported) return exported;
    if (typeof value === 'symbol') {
      return { kind: 'symbol', description: value.description, isRegistered: Symbol.keyFor(value) !== undefined };
    }
    const members = (all: Iterable<unknown>): number[] => Array.from(all, (member) => this.add(member, route));
    const prototype = Object.getPrototypeOf(value);
    if (prototype === Array.prototype) return { kind: 'array', members: members(value as unknown[]) };
    if (prototype === Set.prototype) return { kind: 'set', members: members(value as Set<unknown>) };
    if (prototype === Map.prototype) return { kind: 'map', members: members([...(value as Map<0, 0>)].flat()) };
    const object = value as object;
    if (Object.hasOwn(object, 'constructor') && object.constructor?.prototype === object) {
      return {
        kind: 'prototype',
        of: this.add(object.constructor, route),
        properties: this.propertiesOf(object, route),
      };
    }
    if (!this.isCopyable(object)) {
      const what = types.isProxy(object) ? 'Proxy' : (object.constructor?.name ?? 'object');
      throw refusal(route, `holds a ${what}, which cannot be copied to the workers`, MAKE_IT_THERE);
    }
    const properties = this.propertiesOf(object, route, true);
    return { kind: 'object', prototype: this.add(prototype, route), properties };
  }

  private exported(value: unknown, { script }: Route, own?: Script): Part | undefined {
    return this.shipper.exports.find(value, [script ?? [], own ?? []].flat());
  }

  /** Whether all its state is in its properties: true of plain objects, and of the user's classes if nothing is private. */
  private isCopyable(object: object): boolean {
    let prototype = Object.getPrototypeOf(object);
    for (; prototype !== null && prototype !== Object.prototype; prototype = Object.getPrototypeOf(prototype)) {
      if (!Object.hasOwn(prototype, 'constructor')) continue;
      const site = this.shipper.inspector.siteOf(prototype.constructor);
      if (!site || site.script.isLibrary || /\.#\w/.test(String(prototype.constructor))) return false;
    }
    return (
      !types.isProxy(object) && !types.isGeneratorObject(object) && !(Symbol.iterator in object && 'next' in object)
    );
  }

  private propertiesOf(holder: object, route: Route, withHidden = false): Property[] {
    return Reflect.ownKeys(holder).flatMap((key) => {
      const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(holder, key)!;
      if (!enumerable && !withHidden) return [];
      const add = (member: unknown): number => this.add(member, route);
      return get || set ? { key: add(key), get: add(get), set: add(set) } : { key: add(key), value: add(value) };
    });
  }

  // biome-ignore lint/complexity/noBannedTypes: any function at all
  private describeFunction(fn: Function, route: Route): Part {
    const site = this.shipper.inspector.siteOf(fn);
    const exported = (!site || site.script.isLibrary) && this.exported(fn, route, site?.script);
    if (exported) return exported;
    const source = Function.prototype.toString.call(fn);
    const analysis = site && !site.script.url.startsWith('node:') && this.shipper.analyze(source);
    if (!analysis) {
      const problem = 'is a bound or built-in function, or uses `import.meta`, so it cannot be copied to the workers';
      throw refusal(route, problem, `Call it from an arrow function. ${MAKE_IT_THERE}`);
    }
    const origin = originOf(source, site, analysis);
    const place = `${origin.file}:${origin.lines[0]![1]}`;
    if (site.script.url !== import.meta.url) this.place ||= place; // A built-in has no line that users could look at.
    this.ownFile ??= origin.file;
    const { script, scopes } = site;
    const isGuarded = origin.file === this.ownFile || this.shipper.ownFiles.has(origin.file);
    const maker = script.isLibrary ? (route.maker ?? { name: packageOf(script.url) ?? script.url, route }) : undefined;
    const within = (name: string): Route => ({ name, place, script, isGuarded, maker });
    if (analysis.usesOuterThis) {
      throw refusal(
        within('this'),
        'cannot be copied to the workers',
        'Put what it needs in constants, and use those.',
      );
    }
    for (const [, name] of source.matchAll(/\bglobal(?:This)?\.([\w$]+)/g)) {
      const { enumerable, value = globalThis } = Object.getOwnPropertyDescriptor(globalThis, name!) ?? {};
      if (!enumerable || value === globalThis || typeof value === 'function') continue;
      throw refusal(within(`globalThis.${name}`), 'is not set in the workers', 'Put it in a constant, and use that.');
    }
    const [, hidden] = (analysis.form === 'class' && CHANGING_PRIVATE_STATIC.exec(source)) || [];
    if (hidden) throw refusal(route, `keeps state in \`static ${hidden}\`, which cannot be copied`, 'Drop the `#`.');
    const variables = analysis.uses.flatMap((name) => {
      const scope = scopes.find((each) => name in each);
      const isTopLevel = scope === scopes.at(-1);
      const assignedAt = analysis.assignments.get(name);
      if (assignedAt !== undefined && (isGuarded || !isTopLevel)) {
        if (maker) throw madeByPackage(maker);
        const line = origin.lines.findLast(([offset]) => offset <= assignedAt)![1];
        const message = `${origin.file}:${line}: the function assigns to the outer variable \`${name}\``;
        throw new SengiError('CANNOT_SHIP', message, { remedy: CHANGE_REMEDY });
      }
      if (scope === undefined && name === 'process' && /\b(env|argv)\b/.test(source)) {
        return { name, value: this.parts.push(processAsSeenBy(source)) - 1, isTopLevel: false };
      }
      if (scope === undefined) return []; // A global.
      const value = variableOf(scope, name);
      if (testsStatefully(source, name, value)) {
        const problem = 'has the flag g or y, so `test` would start where it stopped in the element before';
        throw refusal(within(name), problem, 'Drop the flag.');
      }
      if (value === undefined) this.shipper.unset.push({ fn, route: within(name) });
      return { name, value: this.add(value, within(name)), isTopLevel };
    });
    this.scripts.set(script, scopes.at(-1) ?? {});
    const outside = { ...route, script, maker: maker ?? route.maker, isGuarded: route.isGuarded && isGuarded };
    // Methods may have been added to the prototype afterwards.
    if (Object.keys(fn.prototype ?? {}).length > 0) this.add(fn.prototype, outside);
    const properties = this.propertiesOf(fn, outside);
    const { form } = analysis;
    const number = [...this.scripts.keys()].indexOf(script);
    return { kind: 'function', source, form, script: number, variables, properties, ...origin };
  }
}

/** Workers have their own arguments, and may have started before the program set a variable, as dotenv does. */
function processAsSeenBy(source: string): Part {
  const names = (source.match(/\w+/g) ?? []).filter((word) => Object.hasOwn(process.env, word));
  const env = Object.fromEntries(names.map((name) => [name, process.env[name]]));
  return { kind: 'process', env, argv: /\bargv\b/.test(source) ? process.argv : [] };
}

function testsStatefully(source: string, name: string, value: unknown): boolean {
  if (!types.isRegExp(value) || !/[gy]/.test(value.flags) || source.includes('lastIndex')) return false;
  return source.split(/[^\w$.]/).includes(`${name}.test`);
}

function originOf(source: string, { script, offset }: FunctionSite, { tokenOffsets }: Analysis): Origin {
  const start = script.text.lastIndexOf(source, offset);
  const places = script.placesOf(tokenOffsets.map((at) => start + at));
  const lines = places.flatMap(({ line }, i): Origin['lines'] =>
    line === places[i - 1]?.line ? [] : [[tokenOffsets[i]!, line]],
  );
  return { file: places.at(-1)!.file, lines };
}

/** Whether a structured clone of it is just like it. */
function isData(value: unknown, seen: Set<unknown>): boolean {
  if (typeof value !== 'object') return typeof value !== 'function' && typeof value !== 'symbol';
  if (value === null || seen.has(value) || ArrayBuffer.isView(value)) return true;
  seen.add(value);
  if (types.isProxy(value) || TRAVELS_AS in value) return false;
  const all = (members: Iterable<unknown>): boolean => {
    for (const member of members) if (!isData(member, seen)) return false;
    return true;
  };
  switch (Object.getPrototypeOf(value)) {
    case Object.prototype:
      return (
        value !== globalThis && Reflect.ownKeys(value).length === Object.keys(value).length && all(Object.values(value))
      );
    case Array.prototype:
    case Set.prototype:
      return all(value as unknown[]);
    case Map.prototype:
      return all((value as Map<0, 0>).keys()) && all((value as Map<0, 0>).values());
    default:
      return [Date, RegExp, ArrayBuffer].some((type) => value.constructor === type);
  }
}

/** What is wrong within a package is nothing that the user could mend, so this names the user's own variable. */
function madeByPackage({ name, route }: NonNullable<Route['maker']>): SengiError {
  const problem = `was made by the package ${name}, and has state that cannot be copied to the workers`;
  return refusal(route, problem, MAKE_IT_THERE);
}

function refusal({ name, place, maker }: Route, problem: string, remedy: string): SengiError {
  if (maker) return madeByPackage(maker);
  const subject = place ? `${place}: the function uses \`${name}\`, which` : 'what was given as a function';
  return new SengiError('CANNOT_SHIP', `${subject} ${problem}`, { remedy });
}

// Every step of a TypeScript job or flow, as a worker loads them. Their batches are arrays of the user's elements.
export { cacheElements, readCached } from './cache.js';
export { collect, count, fold, limit, readElements, readGiven, writeElements } from './elements.js';
export { cogroup, combinePairs, groupByKey, readKeys, reduceByKey, writeKeys, writePairs } from './groups.js';
export { broadcastJoin, join } from './join.js';
export { mapOnly, mapToShuffle, reduceGroups } from './map-reduce.js';
export { filter, flatMap, map, mapPartitions, mapValues, pipe } from './narrow.js';
export { read } from './read.js';
export { save, surveyRows } from './save.js';
export { readSorted, writeSorted } from './sort.js';

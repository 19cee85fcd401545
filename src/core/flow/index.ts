// What starts a job or flow. It is loaded only when one is to run.
export { isDefinition, loadDefinition } from './load.js';
export { runDefinition } from './run.js';
export { linesOfResult } from './steps/text.js';

export { SengiError } from './core/base/errors.js';

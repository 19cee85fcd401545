// Each different line or row, once.
import { flow } from '../api.js';

export default flow(({ read }) => read().distinct());

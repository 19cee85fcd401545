// These entry points leave out msgpackr's native addon, which takes longer to load than a command spends decoding.
export { pack } from 'msgpackr/pack';
export { unpack } from 'msgpackr/unpack';

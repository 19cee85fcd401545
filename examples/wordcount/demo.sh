#!/usr/bin/env bash
# Counts the words of the manual with awk scripts, over a store that is removed afterwards.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SENGI_HOME=$scratch/store

sengi() {
  echo "\$ sengi $*" >&2
  node bin/sengi.cjs "$@"
}

sengi dfs put docs/*.md /manual/
sengi mr run --input /manual --output /counts --reducers 2 \
  --mapper 'awk -f examples/wordcount/map.awk' --reducer 'awk -f examples/wordcount/reduce.awk'
sengi dfs ls /counts
sengi mr run top --input /counts --quiet

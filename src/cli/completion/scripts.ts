// What a shell loads. Both scripts hand the line so far to sengi, and fall back on local files when it offers nothing.

export const SHELLS = ['bash', 'zsh'] as const;
export type Shell = (typeof SHELLS)[number];

export const SCRIPTS: Record<Shell, string> = {
  bash: `_sengi() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
    case $candidate in */) compopt -o nospace 2>/dev/null ;; esac
  done < <(sengi autocomplete bash "--line=\${COMP_LINE:0:COMP_POINT}" "--replace=\${#2}" 2>/dev/null)
}
complete -o default -F _sengi sengi`,
  zsh: `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
_sengi() {
  local -a candidates
  candidates=(\${(f)"$(sengi autocomplete zsh "--line=\${words[1,CURRENT-1]} \${(q)\${(Q)PREFIX}}" 2>/dev/null)"})
  (( $#candidates )) || { _files; return }
  compadd -- \${candidates:#*/}
  compadd -S '' -- \${(M)candidates:#*/}
}
compdef _sengi sengi`,
};

/** The words of a command line, unquoted. The last is the one being typed, and may be empty. */
export function splitLine(line: string): { words: string[]; isQuoteOpen: boolean } {
  const words = [''];
  let isQuoteOpen = false;
  for (const [token, quoted, closer] of line.matchAll(/\s+|\\.?|["']((?<=")[^"]*|[^']*)(["']?)|[^\s\\"']+/gs)) {
    isQuoteOpen = closer === '';
    if (/^\s/.test(token)) words.push('');
    else words[words.length - 1] += quoted ?? token.replace(/^\\/, '');
  }
  return { words, isQuoteOpen };
}

/**
 * Bash inserts a reply as it is, in place of only what follows the last `:`, `=` or open quote. So each
 * candidate is cut to match and then quoted, lest a stored name run as a command.
 */
export function bashReplies(candidates: string[], line: string, replaced: number): string[] {
  const word = replaced === 0 ? '' : [...line].slice(-replaced).join('');
  const { words, isQuoteOpen } = splitLine(line);
  const kept = words.at(-1)!.length - (isQuoteOpen ? word : splitLine(word).words.at(-1)!).length;
  const tails = candidates.map((candidate) => candidate.slice(kept));
  if (isQuoteOpen) return tails.filter((tail) => !/["'`$\\!]/.test(tail));
  return tails.map((tail) => tail.replace(/[^\w./+,@%:=\u0080-\uffff-]/g, '\\$&'));
}

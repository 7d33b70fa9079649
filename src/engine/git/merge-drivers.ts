// A custom merge driver may report success after it has dropped one side's edit, as `merge=ours`
// does. Git runs drivers with `sh` on every platform, so the guard against that is a shell script.
// Git expands `%` in it, so that character appears only in git's own placeholders.
import type { Git } from './git';

/** The custom merge drivers that git's config defines: each one's key and command. */
export async function mergeDrivers(git: Git): Promise<Map<string, string>> {
  const found = await git.ask(['config', '-z', '--get-regexp', '^merge\\..*\\.driver$']);
  const settings = (found?.split('\0') ?? []).map((setting) => setting.split(/\n([^]*)/));
  return new Map(settings.flatMap(([key, command = '']) => (key ? [[key, command]] : [])));
}

/** A merge driver that does what git does without one. */
export const TEXT_MERGE = 'git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B';

/**
 * Prints the words and operators of its input, one to a line. It leaves out what a formatter
 * changes, which is spacing, letter case, quotes, brackets and separators.
 */
const WORDS = String.raw`(
  export LC_ALL=C
  tr -c 'A-Za-z0-9_\200-\377<>=!+*/&|-' '\n' | tr A-Z a-z |
    awk '{ gsub("[<>=!+*/&|-]", " & "); for (at = 1; at <= NF; at++) print $at }'
)`;

/**
 * Reads the words of four versions, each after a line with `:` and its name. It fails if the result
 * lacks a word that a side added, or still has one that a side removed. The exception is a result
 * that replaces both sides' words with about as many new ones, such as a checksum or a ciphertext.
 */
const KEEPS_EDITS = `LC_ALL=C awk '
function lost(own, other, got,  want) {
  want = own * other < 0 ? own + other : own
  return own > 0 && got < want ? want - got : own < 0 && got > want ? got - want : 0
}
/^:/ { version = $0; next }
{ n[version, $0]++; words[$0] }
END {
  for (word in words) {
    base = n[":base", word]; got = n[":result", word] - base
    a = n[":ours", word] - base; b = n[":theirs", word] - base
    ours += lost(a, b, got); theirs += lost(b, a, got)
    if (!base && !a && !b) fresh += got
  }
  allowed = ours && theirs ? 1.5 * fresh : 0
  exit (ours > allowed || theirs > allowed)
}'`;

/**
 * Wraps a driver so that it cannot drop an edit without a conflict. Git's own merge replaces a
 * result that, however it is formatted, is one version of the file, takes one side of each conflict,
 * or lacks the words of an edit.
 */
export const withoutDrops = (driver: string) => `cp %A %A.ours || exit 1
(
${driver || ':'}
); status=$?
words() ${WORDS}
words <%A >%A.words
is() { words | cmp -s - %A.words; }
favouring() { git merge-file -p "$1" %A.ours %O %B 2>/dev/null; }
version() { echo ":$1"; words; }
keeps_edits() {
  { version base <%O; version ours <%A.ours; version theirs <%B; version result <%A; } | ${KEEPS_EDITS}
}
if is <%A.ours || is <%O || is <%B || favouring --ours | is || favouring --theirs | is ||
  { [ $status = 0 ] && ! keeps_edits; }; then
  cp %A.ours %A && ${TEXT_MERGE} || status=1
fi
rm -f %A.ours %A.words
exit $status`;

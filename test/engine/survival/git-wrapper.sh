#!/bin/sh
# Stands before git on PATH, and strikes at a chosen moment: around a git call, or inside one.
# $TRAP is a folder. Its file `plan` sets: where, nth, only (a pattern for the calls that count),
# blow (a command), and git (what becomes of the git process).

strike() {
  case "$GIT_CALL" in $only) ;; *) return 1 ;; esac
  echo >>"$TRAP/$1"
  [ "$where" = "$1" ] && [ "$(wc -l <"$TRAP/$1")" -ge "$nth" ] || return 1
  mkdir "$TRAP/struck" 2>/dev/null || return 1
  echo "$GIT_CALL" >"$TRAP/struck/call"
  eval "$blow" 2>/dev/null
  return 0
}

strike_inside() {
  strike "$1" || return 0
  case "$git" in
  killed) kill -KILL "$GIT_PID" ;;
  # Only the resume ends it, unless the test is over first.
  hangs) while [ -d "$TRAP" ]; do sleep 0.1; done ;;
  esac
}

# An agent's own git.
if [ -n "$PLANLOOM_TASK_ID" ]; then
  [ "$1" = --smudge ] && exec cat
  exec "$REAL_GIT" "$@"
fi
. "$TRAP/plan"

case "$1" in
# As the smudge filter, this runs while git holds the index's lock and writes files.
--smudge)
  case "$GIT_CALL" in
  *' cherry-pick '*) strike_inside in-cherry-pick ;;
  *' checkout '*) strike_inside in-checkout ;;
  esac
  exec cat
  ;;
# As the reference-transaction hook, it runs while git holds the refs' locks.
prepared) strike_inside in-update-ref && exit ;;
committed | aborted | preparing) exit ;;
esac

export GIT_CALL="$*" GIT_PID=$$
if [ "$where" = after-git ]; then
  "$REAL_GIT" "$@"
  code=$?
  strike after-git
  exit $code
fi
strike before-git && [ "$git" = killed ] && exit 1

case "$GIT_CALL" in
*' update-ref '*)
  for arg; do
    shift
    case "$arg" in core.hooksPath=*) arg="core.hooksPath=$TRAP/hooks" ;; esac
    set -- "$@" "$arg"
  done
  ;;
# Its last line is held back until it has made a commit, and so has a pack half written.
*' fast-import '*)
  mkfifo "$TRAP/in-$$"
  "$REAL_GIT" "$@" <"$TRAP/in-$$" >"$TRAP/out-$$" &
  GIT_PID=$!
  (
    sed '$d'
    until [ -s "$TRAP/out-$$" ] || ! kill -0 $GIT_PID 2>/dev/null; do sleep 0.02; done
    strike_inside in-fast-import
    echo done
  ) >"$TRAP/in-$$"
  wait $GIT_PID
  code=$?
  cat "$TRAP/out-$$"
  exit $code
  ;;
esac
exec "$REAL_GIT" "$@"

#!/bin/sh
# Stands before git on PATH, and kills the engine at a chosen git call or inside a cherry-pick.
# $TRAP is a folder. Its file `plan` sets: engine (a pid), where, nth, and what becomes of git.

strike() {
  echo >>"$TRAP/$1"
  [ "$where" = "$1" ] && [ "$(wc -l <"$TRAP/$1")" -ge "$nth" ] || return 1
  mkdir "$TRAP/struck" 2>/dev/null || return 1
  echo "$GIT_CALL" >"$TRAP/struck/call"
  kill -KILL "$engine"
}

# As the smudge filter, this runs while git is writing files.
if [ "$1" = --smudge ]; then
  case "$GIT_CALL" in *' cherry-pick '*)
    . "$TRAP/plan"
    # Counts only once git is seen to hold the lock.
    if [ -e "$("$REAL_GIT" rev-parse --git-path index).lock" ] && strike in-cherry-pick; then
      case "$git" in
      killed) kill -KILL "$GIT_PID" ;;
      # Only the resume ends it, unless the test is over first.
      hangs) while [ -d "$TRAP" ]; do sleep 0.1; done ;;
      esac
    fi
    ;;
  esac
  exec cat
fi

# An agent's own git.
[ -n "$PLANLOOM_TASK_ID" ] && exec "$REAL_GIT" "$@"

export GIT_CALL="$*" GIT_PID=$$
. "$TRAP/plan"
if [ "$where" = after-git ]; then
  "$REAL_GIT" "$@"
  code=$?
  strike after-git
  exit $code
fi
strike before-git && [ "$git" = killed ] && exit 1
exec "$REAL_GIT" "$@"

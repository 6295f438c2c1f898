# shellcheck shell=bash
# The scenarios' assertions. A pattern is an extended regular expression over the whole output.

step() { printf '%4d s  %s\n' "$SECONDS" "$*"; }

# exits STATUS PATTERN COMMAND...
exits() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  printf '%s\n' "FAILED: ${*:3}" "wanted status $1 and: $2" "got status $status and: $output" >&2
  return 1
}

# says PATTERN COMMAND...
says() { exits 0 "$@"; }

# never_says PATTERN COMMAND...
never_says() {
  local output
  output=$("${@:2}" 2>&1)
  exits 1 '' grep -E -- "$1" <<<"$output"
}

# soon COMMAND...
# Waits for the command to succeed.
soon() {
  local deadline=$((SECONDS + 180))
  until "$@" &>/dev/null || ((SECONDS > deadline)); do sleep 0.5; done
  ((SECONDS <= deadline)) || "$@"
}

# property UNIT NAME
property() { systemctl show --value --property="$2" "$1"; }

# has UNIT NAME VALUE
has() { says "^$3\$" property "$1" "$2"; }

# logs UNIT PATTERN
logs() { soon says "$2" journalctl --output=cat --unit="$1"; }

# computes USER ENDPOINT [VARIABLE=VALUE...]
# Two jobs run there, and `nufft demo` finds that they match a direct sum.
computes() { says "server +$2"$'\n' as "$1" env "${@:3}" nufft demo --count 1000; }

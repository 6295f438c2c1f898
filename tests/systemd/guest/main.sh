#!/usr/bin/env bash
# In the guest, as root: runs the scenario's `first_boot` and then, if it has one, `second_boot`.
set -Eeuo pipefail
shopt -s inherit_errexit
cd /srv
# shellcheck source=tests/systemd/guest/checks.sh
source guest/checks.sh
# shellcheck source=/dev/null
source "guest/scenarios/$SCENARIO.sh"

trap 'echo "FAILED at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
trap '(($? == 0)) || journalctl --no-pager --lines=40 >&2' EXIT

if [[ -e rebooted ]]; then
  second_boot
else
  useradd --create-home --uid 1000 ada
  useradd --create-home --uid 1001 bob
  first_boot
  if declare -F second_boot >/dev/null; then
    touch rebooted
    exit # and scenario.service reboots
  fi
fi
echo "PASSED $SCENARIO in $(cut -d. -f1 /proc/uptime) s since the last boot"
systemctl poweroff
sleep infinity

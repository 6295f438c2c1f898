# shellcheck shell=bash
# Reloading, keys, metrics, the log, and accounting from the journal.
# shellcheck source=tests/systemd/guest/actions.sh
source guest/actions.sh

# used USER JQ_FILTER
used() { as "$1" nufft usage --json | jq --compact-output "$2"; }

first_boot() {
  start_serving
  computes ada "$socket"

  step "Keys and metrics work inside the sandbox"
  add_setting 'metrics = 127.0.0.1:9757'
  add_setting 'warm = nufft type=1 dim=2 modes=32x32 points=1000 tol=1e-4'
  admit_laptop
  computes bob "$tcp" "${remote[@]}"
  says 'nufft_jobs_done_total 2' curl --silent http://127.0.0.1:9757/metrics
  start_program current
  says '^set$' ask setpts
  local pid
  pid=$(property nufftd@0 MainPID)

  step "A reload changes a limit, and the refusal is logged with its priority"
  add_setting 'user-request = 100K'
  systemctl reload nufftd@0
  exits 1 'user-request, is 100 KiB' as ada nufft demo --count 1000
  soon says 'ada \(uid 1000\): refused a request' journalctl --unit=nufftd@0 --priority=warning
  never_says reloaded journalctl --unit=nufftd@0 --priority=notice

  step "A reload of a file that could not start the daemon fails, and changes nothing"
  sed -i '/^user-request/d' "$conf"
  add_setting 'cache = plenty'
  exits 1 failed systemctl reload nufftd@0
  logs nufftd@0 'cache is "plenty"'
  sed -i 's/^cache = plenty/cache = 1M/' "$conf"
  chown root /etc/nufft/server.key
  exits 1 failed systemctl reload nufftd@0
  logs nufftd@0 'server.key.*Permission denied'
  chown nufft /etc/nufft/server.key
  exits 1 'user-request, is 100 KiB' as ada nufft demo --count 1000

  step "A reload revokes a key, and names a change that needs a restart"
  sed -i '/^laptop/d' "$conf"
  systemctl reload nufftd@0
  logs nufftd@0 'the change to cache needs a restart'
  exits 1 'rejected the key' as bob env "${remote[@]}" nufft status
  computes ada "$socket"

  step "None of that disturbed a plan, but root can cancel it"
  has nufftd@0 MainPID "$pid"
  says '^right$' ask execute
  nufft cancel "$(nufft status --json | jq '.client_list[] | select(.handles > 0).number')"
  logs nufftd@0 'was cancelled by root'
  says '^StateError' ask execute

  step "Usage adds up across restarts, and takes no line from another program"
  as bob logger --tag nufftd "$(journalctl --output=cat --unit=nufftd@0 --grep='^usage: ' --lines=1)"
  systemctl restart nufftd@0
  journalctl --sync
  # A demo is two jobs, of 24 bytes for each of 1000 points, and 16 for each of 20000 modes. The
  # plan adds two jobs, with 500 points and 32 modes.
  local figures='.users | sort_by(.user) | map([.user, .uid, .jobs, .bytes_in, .bytes_out])'
  local wanted='[["ada",1000,6,108000,1280512],["laptop",-1,2,48000,640000]]'
  diff <(echo "$wanted") <(used root "$figures")
  sleep 3
  says 'no usage in that time' nufft usage --since 1s

  step "Only those who may read the system's journal get the figures"
  says 'no usage.*only root and the groups adm' as bob nufft usage
  usermod --append --groups adm bob
  diff <(echo "$wanted") <(used bob "$figures")
}

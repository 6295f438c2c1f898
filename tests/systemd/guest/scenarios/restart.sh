# shellcheck shell=bash
# The watchdog, at the unit's own 60 s, and other ways for the daemon to end.
# shellcheck source=tests/systemd/guest/actions.sh
source guest/actions.sh

first_boot() {
  start_serving
  start_program current
  says '^set$' ask setpts
  local pid
  pid=$(property nufftd@0 MainPID)

  step "An idle daemon outlives the watchdog's period, and logs its usage unasked"
  has nufftd@0 WatchdogUSec 1min
  sleep 80
  has nufftd@0 MainPID "$pid"
  says '^right$' ask execute
  says 'ada +1000 +[12] ' nufft usage

  step "A stopped daemon is killed and restarted"
  kill -STOP "$pid"
  exits 1 'result ' as ada nufft doctor
  logs nufftd@0 "Failed with result 'watchdog'"
  soon has nufftd@0 NRestarts 1
  soon has nufftd@0 SubState running
  test ! -e "/proc/$pid"

  step "The program goes on, and its plan needs its points again"
  says '^right$' ask one-shot
  says '^StateError' ask execute
  says '^set$' ask setpts
  says '^right$' ask execute

  step "A killed daemon is restarted, and a call waits for it"
  kill -KILL "$(property nufftd@0 MainPID)"
  says '^right$' ask one-shot
  has nufftd@0 NRestarts 2

  step "Stopping lets a job in flight finish"
  order long
  soon says '1 active' nufft status
  systemctl stop nufftd@0
  says '^right$' answer
  logs nufftd@0 'draining; jobs in flight: 1'
  has nufftd@0 Result success

  step "While it is stopped, that program gets an error, and a new one runs without it"
  says '^ServerError' ask one-shot
  computes ada embedded
}

# shellcheck shell=bash
# The unit for one user.
# shellcheck source=tests/systemd/guest/actions.sh
source guest/actions.sh

first_boot() {
  local own=ipc:///run/user/1001/nufft/nufftd.sock pid
  install_package current

  step "bob's programs find his own daemon, and ada's do not"
  loginctl enable-linger bob
  says '' as bob systemctl --user enable --now nufftd
  computes bob "$own"
  says "chosen by the user's daemon" as bob nufft doctor
  computes ada embedded

  step "It takes options as the unit's comment says, and reloads"
  as bob mkdir -p .config/nufft .config/systemd/user/nufftd.service.d
  as bob touch .config/nufft/nufftd.conf
  sed -n 's/^#   //p' /usr/lib/systemd/user/nufftd.service |
    as bob tee .config/systemd/user/nufftd.service.d/override.conf >/dev/null
  as bob systemctl --user daemon-reload
  as bob systemctl --user restart nufftd
  computes bob "$own"
  echo 'user-request = 1K' >/home/bob/.config/nufft/nufftd.conf
  as bob systemctl --user reload nufftd
  exits 1 'user-request, is 1 KiB' as bob nufft demo --count 1000
  echo 'user-request = plenty' >/home/bob/.config/nufft/nufftd.conf
  exits 1 failed as bob systemctl --user reload nufftd
  : >/home/bob/.config/nufft/nufftd.conf

  step "His usage is in his own journal"
  soon says 'bob +1001 +5 ' as bob nufft usage

  step "It is restarted if it is killed"
  pid=$(as bob systemctl --user show --value --property=MainPID nufftd)
  kill -KILL "$pid"
  soon says 'NRestarts=1.*SubState=running' as bob systemctl --user show nufftd
  computes bob "$own"
}

second_boot() {
  step "It starts at boot"
  soon test -S /run/user/1001/nufft/nufftd.sock
  computes bob ipc:///run/user/1001/nufft/nufftd.sock
}

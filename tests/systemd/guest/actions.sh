# shellcheck shell=bash
# What an administrator and the users do, as docs/operating.md and docs/access.md have it.

# shellcheck disable=SC2034 # for the scenarios
socket=ipc:///run/nufft/nufftd.sock tcp=tcp://127.0.0.1:5757 conf=/etc/nufft/gpu0.conf

# as USER COMMAND...
# Runs it in a new login.
as() {
  local words=("${@:2}")
  runuser --login "$1" --command "${words[*]@Q}"
}

# install_package current|release
install_package() { says 'Setting up nufftd' apt install --yes "./$1"/nufftd_*.deb; }

# edit_unit UNIT LINE...
# Writes what `systemctl edit`, which needs a terminal, would.
edit_unit() {
  mkdir -p "/etc/systemd/system/$1.service.d"
  printf '%s\n' '[Service]' "${@:2}" >"/etc/systemd/system/$1.service.d/override.conf"
  systemctl daemon-reload
}

# Serves ada, but not bob, from nufftd@0.
start_serving() {
  install_package current
  edit_unit nufftd@ Environment=NUFFTD_DEVICE=cpu
  says '' systemctl enable --now nufftd@0
  usermod --append --groups nufft ada
}

# add_setting LINE
add_setting() { sed -i "/^\[clients\]/i $1" "$conf"; }

# Admits bob over TCP under the name laptop. `remote` is then his environment.
admit_laptop() {
  local server client
  client=$(as bob nufft keygen .nufft.key)
  server=$(nufft keygen /etc/nufft/server.key)
  chown nufft /etc/nufft/server.key
  add_setting 'listen = tcp://*:5757'
  add_setting 'key = /etc/nufft/server.key'
  echo "laptop = $client" >>"$conf"
  systemctl restart nufftd@0
  logs nufftd@0 "NUFFT_SERVER_KEY=$server"
  remote=("NUFFT_SERVER=$tcp" "NUFFT_SERVER_KEY=$server" NUFFT_CLIENT_KEY=/home/bob/.nufft.key)
}

# start_program current|release
# Starts program.py as ada, with that version of the Python package.
start_program() {
  coproc program { as ada env PYTHONPATH="/srv/$1/python" python3 -u /srv/guest/program.py; }
  exec {orders}>&"${program[1]}" {answers}<&"${program[0]}"
  says "^$socket\$" answer
}
order() { echo "$1" >&"$orders"; }
answer() { timeout 300 head -n 1 <&"$answers"; }
ask() { order "$1" && answer; }

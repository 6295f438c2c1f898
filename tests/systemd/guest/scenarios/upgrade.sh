# shellcheck shell=bash
# From the last release to this tree, under a program that uses the release's client.
# shellcheck source=tests/systemd/guest/actions.sh
source guest/actions.sh

first_boot() {
  step "The release serves a local user and a remote one"
  install_package release
  edit_unit nufftd@ ExecStart= 'ExecStart=nufftd --config /etc/nufft/gpu%i.conf --device cpu'
  says '' systemctl enable --now nufftd@0
  usermod --append --groups nufft ada
  admit_laptop
  computes bob "$tcp" "${remote[@]}"
  start_program release
  says '^set$' ask setpts
  says '^right$' ask execute

  step "The upgrade restarts it, with the settings and keys that the release had"
  local before
  before=$(property nufftd@0 MainPID)
  sha256sum /etc/nufft/* /home/bob/.nufft.key >stored
  edit_unit nufftd@ Environment=NUFFTD_DEVICE=cpu
  install_package current
  has nufftd@0 ActiveState active
  never_says "^$before\$" property nufftd@0 MainPID
  says '' cmp /usr/bin/nufftd "/proc/$(property nufftd@0 MainPID)/exe"
  says '' sha256sum --check stored
  computes bob "$tcp" "${remote[@]}"
  says '' systemctl reload nufftd@0

  step "The release's client goes on"
  says '^right$' ask one-shot
  says '^StateError.*points again' ask execute
  says '^set$' ask setpts
  says '^right$' ask execute
}

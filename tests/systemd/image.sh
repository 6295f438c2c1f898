# shellcheck shell=bash
# Makes the guest: this system's Debian release, since the packages link to its libraries.

# make_image FOLDER PACKAGE...
# Leaves root.ext2, vmlinuz and initrd.img in the folder, and keeps them until their recipe changes.
# The guest has no network, so it is given what the packages depend on, but not the packages.
make_image() {
  local folder=$1 here=${BASH_SOURCE[0]%/*} suite depends recipe package
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  depends=$(for package in "${@:2}"; do dpkg-deb --field "$package" Depends; done | paste -sd,)
  recipe=$(echo "$suite $depends" | cat - "$here"/{image.sh,scenario.service} | sha256sum)
  [[ -f $folder/recipe && $(<"$folder/recipe") == "$recipe" ]] && return

  step "Making the guest in $folder"
  rm -rf "$folder"
  mkdir -p "$folder"
  # shellcheck disable=SC2016 # mmdebstrap gives its hooks the root as $1
  DEPENDS=$depends mmdebstrap --variant=apt \
    --include=linux-image-cloud-amd64,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd \
    --include=login,passwd,sudo,curl,jq,python3-numpy \
    --customize-hook='chroot "$1" apt-get -y satisfy "$DEPENDS"' \
    --customize-hook='echo guest >"$1/etc/hostname"; echo 127.0.0.1 localhost guest >"$1/etc/hosts"' \
    --customize-hook="upload '$here/scenario.service' /etc/systemd/system/scenario.service" \
    --customize-hook="download /vmlinuz '$folder/vmlinuz'" \
    --customize-hook="download /initrd.img '$folder/initrd.img'" \
    "$suite" "$folder/root.ext2"
  /sbin/resize2fs "$folder/root.ext2" 2G
  echo "$recipe" >"$folder/recipe"
}

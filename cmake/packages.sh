# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the project needs, and how to install the missing ones.

core_packages=(g++ cmake ninja-build pkgconf bubblewrap libcli11-dev libdw-dev libfmt-dev libicu-dev liblz4-dev
  libstb-dev libtbb-dev libtomlplusplus-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
  clang-19 libclc-19 opencl-c-headers opencl-clhpp-headers)
gui_packages=(libimgui-dev libglfw3-dev libglm-dev libfontconfig-dev libfreetype-dev libgl-dev libegl-dev
  libegl-mesa0 libgl1-mesa-dri libgif-dev python3-glad fonts-inter fonts-jetbrains-mono fonts-wqy-microhei)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev patch ocl-icd-opencl-dev pocl-opencl-icd python3-venv)
gui_test_packages=(xvfb xauth xdotool)
# ESLint cannot print without the three that it only recommends.
lint_packages=(git clang-format-19 shellcheck flake8 eslint node-chalk node-strip-ansi node-text-table python3-venv)
# Ubuntu has Chromium only as a snap. There, the tests of pages are skipped unless it has been installed.
! grep -qsx ID=debian /etc/os-release || test_packages+=(chromium chromium-driver python3-selenium)
sanitizer_packages=(clang-19 libclang-rt-19-dev llvm-19)

has_apt() { has apt-get && has dpkg-query; }

can_be_root() { ((EUID == 0)) || has sudo; }

as_root() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive "$@"
}

# A fresh machine is often busy with its own updates, so wait for their lock.
apt_get() { as_root apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@"; }

update_package_lists() {
  [[ -z ${lists_updated:-} ]] || return 0
  lists_updated=yes
  # One dead third-party source fails the update, though the distribution's lists did arrive.
  apt_get update || say "some package lists could not be updated; trying with those at hand"
}

missing_packages() {
  local installed package
  installed=$(dpkg-query -W -f '${db:Status-Status}:${Package} ' "$@" 2>/dev/null) || true
  for package; do
    [[ " $installed" == *" installed:$package "* ]] || echo "$package"
  done
}

apt_install() {
  update_package_lists
  apt_get install -y --no-install-recommends --no-remove "$@" >/dev/null
}

# Debian's CUDA packages take over the links to libGL, and do not make them if libGL is installed later.
mend_gl_links() {
  [[ -z $(missing_packages glx-alternative-nvidia libgl1) ]] || return 0
  compgen -G '/usr/lib/*-linux-gnu/libGL.so.1' >/dev/null ||
    as_root dpkg-reconfigure glx-alternative-nvidia >/dev/null ||
    say "libGL.so.1 is missing; as root, run: dpkg-reconfigure glx-alternative-nvidia"
}

install_packages() {
  if ! has_apt; then
    is_configured || say "this system has no apt; it needs its own equivalents of: $*"
    return
  fi
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  can_be_root || fail "packages are missing, and there is no sudo. As root, run:" \
    "apt-get update && apt-get install ${missing[*]}"
  say "installing ${missing[*]}"
  apt_install "${missing[@]}" || fail "could not install them. On Debian 12+ or Ubuntu 24.04+, run as root:" \
    "apt-get update && apt-get install ${missing[*]}"
  mend_gl_links
}

# shellcheck shell=bash
# What ./run, tests/run and the CI scripts share: install what is missing, configure and build.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build_dir=$(realpath --canonicalize-missing "${STRIDESCOPE_BUILD_DIR:-$root/build}")

say() { echo "stridescope: $*" >&2; }

# Each further argument is a line of advice. Status 2 is the program's "no verdict"; 1 would claim a finding.
fail() {
  say "$1"
  (($# == 1)) || printf '  %s\n' "${@:2}" >&2
  exit 2
}

has() { type -P "$1" >/dev/null; }

# shellcheck source=cmake/packages.sh
source "$root/cmake/packages.sh"
# shellcheck source=cmake/toolkit.sh
source "$root/cmake/toolkit.sh"

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt" 2>/dev/null || true; }

is_configured() { [[ -e $build_dir/build.ninja || -e $build_dir/Makefile ]] && ! has_moved; }

has_moved() { [[ -e $build_dir/CMakeCache.txt && ! $(cached CMAKE_HOME_DIRECTORY) -ef $root ]]; }

# The environment decides, else the build folder's last choice.
gui_setting() {
  local setting=${STRIDESCOPE_GUI:-$(cached STRIDESCOPE_GUI)}
  case ${setting^^} in OFF | NO | FALSE | 0) echo OFF ;; *) echo ON ;; esac
}

# A unity batch can take the compiler over a gigabyte, so memory limits the jobs as well as cores.
parallel_jobs() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 1500000) + 1 }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < cores ? by_memory : cores))}"
}

# install_needs product|tests [PACKAGE...]
install_needs() {
  local packages=("${core_packages[@]}" "${@:2}")
  [[ $1 == product ]] || packages+=("${test_packages[@]}")
  if [[ $(gui_setting) == ON ]]; then
    packages+=("${gui_packages[@]}")
    [[ $1 == product ]] || packages+=("${gui_test_packages[@]}")
  fi
  install_packages "${packages[@]}"
}

# What tests and lints the Python package, in an environment of its own. Debian lacks some, and has others too old.
python_tools=$build_dir/python-tools
provide_python_tools() {
  local wanted=$root/tests/python/requirements.txt
  ! cmp -s "$wanted" "$python_tools/requirements.txt" || return 0
  say "installing the tools of $wanted into $python_tools"
  { /usr/bin/python3 -m venv --clear "$python_tools" && "$python_tools/bin/pip" install --quiet -r "$wanted"; } ||
    fail "pip could not install them"
  cp "$wanted" "$python_tools/"
}

toolkit_is_current() {
  local chosen
  chosen=$(cached CUDAToolkit_ROOT)
  is_configured && [[ -x $(cached CUDAToolkit_NVCC_EXECUTABLE) ]] &&
    [[ -z ${CUDAToolkit_ROOT:-} || $CUDAToolkit_ROOT -ef $chosen ]]
}

# configure NAME=VALUE... runs CMake only if something changed, and keeps the folder's other settings.
configure() {
  local setting log toolkit flags=()
  if has_moved || [[ ! -e $build_dir/CMakeCache.txt ]]; then
    flags+=(--fresh -G Ninja -DCMAKE_UNITY_BUILD=ON -DSTRIDESCOPE_TESTS=OFF)
  fi
  if ! toolkit_is_current; then
    provide_toolkit
    flags+=(-U 'CUDA*' "-DCUDAToolkit_ROOT=$toolkit")
  fi
  for setting; do
    [[ ${#flags[@]} == 0 && $(cached "${setting%%=*}") == "${setting#*=}" ]] || flags+=("-D$setting")
  done
  ((${#flags[@]} > 0)) || return 0
  log=$(cmake -S "$root" -B "$build_dir" --no-warn-unused-cli "${flags[@]}" 2>&1) || {
    echo "$log" >&2
    fail "CMake could not configure $build_dir"
  }
}

# configure_with_sanitizers NAME=VALUE... The deprecations are within the standard library of g++ 12.
configure_with_sanitizers() {
  install_needs tests "${sanitizer_packages[@]}"
  CC=clang-19 CXX=clang++-19 CXXFLAGS=-Wno-deprecated-declarations \
    configure "STRIDESCOPE_GUI=$(gui_setting)" STRIDESCOPE_TESTS=ON "$@"
}

# Passes on what the compilers say. Ninja's steps become one counter, shown only on a terminal.
show_progress() {
  local line started='' erase=''
  [[ ! -t 2 ]] || erase=$'\r\e[K'
  while IFS= read -r line; do
    case $line in
      *'Re-checking globbed directories'* | 'ninja: no work to do.' | '-- '*) ;;
      '<step '*)
        [[ -n $started ]] || say "building in $build_dir"
        started=yes
        line=${line#<step }
        [[ -z $erase ]] || printf '%s  step %s' "$erase" "${line%%>*}"
        ;;
      *) printf '%s%s\n' "$erase" "$line" ;;
    esac
  done >&2
  [[ -z $started ]] || printf '%s' "$erase" >&2
}

build() {
  local keep_going=()
  # With warnings as errors, one run should list them all.
  [[ $(cached STRIDESCOPE_WERROR) != ON || ! -e $build_dir/build.ninja ]] || keep_going=(-- -k 0)
  NINJA_STATUS='<step %f of %t> ' cmake --build "$build_dir" --parallel "$(parallel_jobs)" --target "$@" \
    "${keep_going[@]}" 2>&1 | show_progress || fail "the build failed"
}

# Runs a set-up function with the build folder to itself, and away from the program's input and output.
exclusively() (
  exec </dev/null >&2
  mkdir -p "$build_dir" || fail "cannot make $build_dir; STRIDESCOPE_BUILD_DIR names another place"
  exec {lock}<"$build_dir"
  flock --nonblock "$lock" || {
    say "waiting for another build in $build_dir"
    flock "$lock"
  }
  # Closed for the children, so that a compiler cache's daemon cannot keep the lock.
  "$@" {lock}<&-
)

# shellcheck shell=bash
# Sourced by the scripts that build with clang's sanitizers.
# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

need_sanitizers() {
  local packages
  mapfile -t packages < <(
    missing clang++-22=clang-22
    missing_packages libclang-rt-22-dev llvm-22
  )
  need_compiler && install "${packages[@]}"
}

# configure_sanitized address|thread: in build-address or build-thread.
configure_sanitized() {
  need_sanitizers || return
  [[ -e $root/build-$1/build.ninja ]] ||
    CXX=clang++-22 cmake -S "$root" -B "$root/build-$1" -G Ninja -DCMAKE_BUILD_TYPE=None -DKLOG_SANITIZE="$1" >/dev/null
}

# build_sanitized address|thread TARGET...
build_sanitized() {
  configure_sanitized "$1" && cmake --build "$root/build-$1" --parallel "$(nproc)" --target "${@:2}" >&2
}

export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}

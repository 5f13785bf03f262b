# shellcheck shell=bash
# Sourced by the scripts to find the tools that they need. On Debian 12 what is missing is installed; elsewhere it is
# named. Messages go to stderr, and the standard input is left for the program that the script runs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/klog
venv=$cache/venv

libraries=(libcli11-dev catch2 libfmt-dev libisal-dev liblz4-dev libzstd-dev libsnappy-dev zlib1g-dev
  libcurl4-openssl-dev libssl-dev libcpp-httplib-dev)
go_version=1.26.8
biome_version=2.6.12
biome=$cache/biome-$biome_version/node_modules/.bin/biome

say() { echo "klog: $*" >&2; }
have() { command -v "$1" >/dev/null; }
is_debian_12() { grep -qsx ID=debian /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

# clang 22 is only in the security archive, which a tree from debootstrap does not list. This writes a list that has it
# beside the system's mirror, and fails if there is no need.
list_security_archive() {
  local sources mirror
  # shellcheck disable=SC2016  # These are apt's variables.
  sources=$(apt-get indextargets --format '$(CODENAME) $(REPO_URI)')
  mirror=$(awk '$1 == "bookworm" { print $2; exit }' <<<"$sources")
  [[ -n $mirror && $sources != *bookworm-security* ]] && mkdir -p "$cache" || return
  { cat /etc/apt/sources.list 2>/dev/null || true; } >"$cache/sources.list"
  printf '\ndeb %s-security bookworm-security main\n' "${mirror%/}" >>"$cache/sources.list"
}

# install PACKAGE...: fails on other systems.
install() {
  (($#)) || return 0
  if ! is_debian_12; then
    say "please install what Debian calls: $*"
    return 1
  fi
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    have sudo || { say "sudo is missing, so please run as root: apt-get install $*" && return 1; }
    apt=(sudo "${apt[@]}")
  fi
  say "installing with apt-get: $*"
  # One broken source fails the update, though Debian's own lists have arrived.
  "${apt[@]}" update </dev/null >&2 || true
  if ! apt-get -qq install --simulate "$@" &>/dev/null && list_security_archive; then
    say "also looking in Debian's security archive, for this once"
    apt+=(-o "Dir::Etc::SourceList=$cache/sources.list")
    "${apt[@]}" update </dev/null >&2 || true
  fi
  "${apt[@]}" install --yes --no-install-recommends "$@" </dev/null >&2
}

# missing PROGRAM[=PACKAGE]...: prints the packages of the programs that are not on the PATH.
missing() {
  local entry
  for entry; do have "${entry%=*}" || echo "${entry#*=}"; done
}

# missing_packages PACKAGE...: prints nothing on other systems, where the packages have other names.
missing_packages() {
  is_debian_12 || return 0
  local installed package
  installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package}\n' "$@" 2>/dev/null || true)
  for package; do grep -qxF "installed:$package" <<<"$installed" || echo "$package"; done
}

# need PROGRAM[=PACKAGE]...
need() {
  local packages
  mapfile -t packages < <(missing "$@" | sort -u)
  install "${packages[@]}"
}

need_compiler() {
  local packages
  mapfile -t packages < <(
    missing "${CXX:-g++}=g++" cmake ninja=ninja-build pkg-config
    missing_packages ccache mold "${libraries[@]}"
  )
  install "${packages[@]}"
}

need_packagers() { need dpkg-shlibdeps=dpkg-dev file objdump=binutils; }

# What tests/install uses: it makes the packages, opens the man pages and presses Tab in each shell.
need_installers() {
  local packages
  mapfile -t packages < <(
    missing git zsh fish mandb=man-db
    missing_packages bash-completion
  )
  need_packagers && install "${packages[@]}"
}

need_librdkafka() { need pkg-config && { pkg-config --exists rdkafka || install librdkafka-dev; }; }

need_java() { need javac=default-jdk-headless mvn=maven; }

# Debian 12's Go is too old for the clients, but it can download a newer one as a module.
use_downloaded_go() {
  if [[ -x $cache/go-$go_version/bin/go ]]; then
    export GOROOT=$cache/go-$go_version PATH=$cache/go-$go_version/bin:$PATH
  fi
}

need_go() {
  need go=golang-go && use_downloaded_go || return
  local found module packages
  found=$(cd / && go env GOVERSION)
  printf '%s\n' "go${go_version%.*}" "$found" | sort --check=quiet --version-sort && return
  say "$found is too old; downloading Go $go_version into $cache"
  mapfile -t packages < <(missing_packages ca-certificates)
  install "${packages[@]}" || return
  module=golang.org/toolchain@v0.0.1-go$go_version.$(go env GOHOSTOS)-$(go env GOHOSTARCH)
  (cd / && go mod download "$module") || return
  # A module has no file modes, and holds its go.mod files under another name.
  local copy=$cache/go-$go_version.partial
  mkdir -p "$cache" && rm -rf "$copy" && cp -R "$(go env GOMODCACHE)/$module" "$copy" && chmod -R u+w "$copy" &&
    chmod -R +x "$copy/bin" "$copy/pkg/tool" &&
    find "$copy" -name _go.mod -execdir cp _go.mod go.mod ';' &&
    mv "$copy" "${copy%.partial}" && use_downloaded_go
}

need_python() {
  need python3 && { python3 -c 'import ensurepip' 2>/dev/null || install python3-venv; }
}

# Makes $venv hold tests/requirements.txt. The lock is for ctest, which starts several runs of pytest at once.
need_venv() (
  mkdir -p "$cache" && exec 9>"$venv.lock" && flock 9 || return
  cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" && return
  say "installing tests/requirements.txt into $venv"
  python3 -m venv "$venv" && "$venv/bin/pip" install --quiet --requirement "$root/tests/requirements.txt" >&2 &&
    cp "$root/tests/requirements.txt" "$venv/requirements.txt"
)

need_biome() {
  need node=nodejs npm || return
  [[ -x $biome ]] && return
  say "installing Biome $biome_version into $cache"
  npm install --silent --ignore-scripts --prefix "${biome%/node_modules/*}" "@biomejs/biome@$biome_version" </dev/null >&2
}

# MinIO, for the tests and the benchmark of tiered storage. Debian has no S3 server that checks signatures.
need_s3_server() {
  need curl openssl || return
  [[ -x $cache/s3-server/bin/minio ]] && return
  have micromamba || { say "micromamba is missing, so conda-forge's minio-server cannot be installed" && return 1; }
  say "installing minio-server into $cache/s3-server"
  mkdir -p "$cache" && micromamba create --quiet --yes --prefix "$cache/s3-server" \
    --override-channels --channel conda-forge minio-server </dev/null >&2
}

# Debian's Prometheus, only unpacked: installing it would start a service.
need_prometheus() {
  [[ -x $cache/prometheus/usr/bin/promtool ]] && return
  is_debian_12 || { have promtool; return; }
  say "unpacking Debian's prometheus into $cache/prometheus"
  mkdir -p "$cache/prometheus" && (
    cd "$cache/prometheus" || exit
    apt-get -qq download prometheus >&2 || { apt-get -qq update && apt-get -qq download prometheus; } >&2 || exit
    dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb
  )
}

#!/usr/bin/env bash
# Installs the system libraries and .venv, and fills the cache. It is quick when all is in place.
#   --run      leaves out what `run` does not need with its default settings
#   --lint     leaves the cache alone
#   --browser  adds Chromium
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3} purpose=${1:-}
# Many containers forbid Python to keep bytecode, without which each start takes seconds longer.
unset _ROS_WHEELS_BOOTSTRAP_COMPLETE PYTHONDONTWRITEBYTECODE

# step TITLE COMMAND...: shows a row of dots in place of the command's output, unless it fails.
step() {
  local log dots status=0 began=$SECONDS
  log=$(mktemp -t awsim_py-setup-XXXXXX.log)
  printf '%s ' "$1"
  while sleep 2 >/dev/null 2>&1 && kill -0 $$ 2>/dev/null; do printf .; done &
  dots=$!
  "${@:2}" >"$log" 2>&1 || status=$?
  kill "$dots"
  if ((status)); then
    echo " failed"
    tail -n 40 "$log" >&2
    echo "error: that step failed. Its whole output is in $log" >&2
    exit 1
  fi
  rm "$log"
  echo " $((SECONDS - began)) s"
}

# is_done NAME KEY: has a step been done with this key?
is_done() { [[ $(cat ".venv/$1" 2>/dev/null) == "$2" ]]; }

if ! "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'; then
  echo "error: awsim_py needs Python 3.10 to 3.12. Name one: make PYTHON=python3.12 ..." >&2
  exit 1
fi

missing=()
libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
for pair in libusb-1.0.so.0=libusb-1.0-0 libEGL.so.1=libegl1 libGL.so.1=libgl1 \
  libX11.so.6=libx11-6 libidn2.so.0=libidn2-0; do
  [[ $libraries == *"${pair%=*}"* ]] || missing+=("${pair#*=}")
done
# The tests open the cockpit in it.
if [[ $purpose == --browser ]]; then
  [[ -n $(type -P "${CHROMIUM:-chromium}" chromium-browser google-chrome) ]] || missing+=(chromium)
fi
command -v g++ >/dev/null || missing+=(g++)
[[ -z ${ROS_DISTRO:-} ]] || command -v ninja >/dev/null || missing+=(ninja-build)
release=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
[[ -e $headers/Python.h ]] || missing+=("python$release-dev")
"$python" -c 'import ensurepip' 2>/dev/null || missing+=("python$release-venv")

if ((${#missing[@]})); then
  install="apt-get update && apt-get install -y --no-install-recommends ${missing[*]}"
  if ! command -v apt-get >/dev/null; then
    echo "error: install your system's equivalents of these Debian packages: ${missing[*]}" >&2
    exit 1
  elif ((EUID == 0)); then
    step "Installing ${missing[*]}" env DEBIAN_FRONTEND=noninteractive sh -c "$install"
  elif sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; then
    step "Installing ${missing[*]}" sudo env DEBIAN_FRONTEND=noninteractive sh -c "$install"
  else
    echo "error: system packages are missing. Run this, then try again:" >&2
    echo "  sudo sh -c '$install'" >&2
    exit 1
  fi
fi

if [[ -n ${ROS_DISTRO:-} ]]; then
  options=(--system-site-packages) extras=viewer tools=dev pins=constraints/sourced-ros.txt
else
  options=() extras=standalone,viewer tools=dev,colcon pins=constraints/standalone.txt
fi

# The ROS wheels would shadow a sourced ROS, so an environment of the other kind is replaced.
kind="${ROS_DISTRO:-standalone} $release $PWD"
if ! is_done kind "$kind"; then
  step "Making .venv" "$python" -m venv --clear "${options[@]}" .venv
  echo "$kind" >.venv/kind
fi

install=(.venv/bin/python scripts/install_packages.py "$pins" --editable)
packages=$(cat setup.py "$pins" | sha256sum)
if [[ $purpose != --run ]] && ! is_done installed-tools "$packages"; then
  step "Installing Python packages, with the test tools" "${install[@]}" ".[$extras,$tools]"
  # Some packages hold files that are not meant to compile.
  step "Compiling them to bytecode" sh -c '.venv/bin/python -m compileall -qq -j 0 .venv/lib || true'
  echo "$packages" | tee .venv/installed >.venv/installed-tools
elif ! is_done installed "$packages"; then
  step "Installing Python packages" "${install[@]}" ".[$extras]"
  echo "$packages" >.venv/installed
fi
[[ $purpose != --lint ]] || exit 0

# After an edit or the cache's removal too, or each test worker would do the same work.
sources="$packages $(find awsim_py -type f ! -name '*.pyc' -exec sha256sum {} + | sort | sha256sum)"
[[ $purpose == --run || -d ${XDG_CACHE_HOME:-$HOME/.cache}/awsim_py ]] || rm -f .venv/prepared-all
if ! is_done prepared-all "$sources"; then
  if [[ $purpose != --run ]]; then
    .venv/bin/python -m compileall -q awsim_py
    .venv/bin/awsim_py setup
    echo "$sources" >.venv/prepared-all
  elif ! is_done prepared-run "$sources"; then
    .venv/bin/awsim_py setup --for-run
    echo "$sources" >.venv/prepared-run
  fi
fi

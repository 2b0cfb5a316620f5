#!/usr/bin/env bash
# Installs the system libraries, .venv and the message types. It is quick when all is in place.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
unset _ROS_WHEELS_BOOTSTRAP_COMPLETE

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
if [[ ${1:-} == --browser ]]; then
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
    DEBIAN_FRONTEND=noninteractive sh -c "$install"
  elif sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; then
    sudo sh -c "$install"
  else
    echo "error: system packages are missing. Run this, then try again:" >&2
    echo "  sudo sh -c '$install'" >&2
    exit 1
  fi
fi

if [[ -n ${ROS_DISTRO:-} ]]; then
  options=(--system-site-packages) extras=dev,viewer pins=constraints/sourced-ros.txt
else
  options=() extras=standalone,dev,viewer,colcon pins=constraints/standalone.txt
fi

# The ROS wheels would shadow a sourced ROS, so an environment of the other kind is replaced.
kind="${ROS_DISTRO:-standalone} $release $PWD"
if [[ $(cat .venv/kind 2>/dev/null) != "$kind" ]]; then
  "$python" -m venv --clear "${options[@]}" .venv
  echo "$kind" >.venv/kind
fi
wanted=$(cat setup.py "$pins" | sha256sum)
if [[ $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
  echo "Installing Python packages into .venv. The first time takes a few minutes."
  .venv/bin/python -m pip install --quiet --constraint "$pins" --editable ".[$extras]"
  .venv/bin/awsim_py setup
  echo "$wanted" >.venv/installed
fi
# pip leaves an editable package uncompiled, and many containers forbid Python to do it as it goes.
.venv/bin/python -m compileall -q awsim_py

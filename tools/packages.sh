# shellcheck shell=bash
# The system packages that Heed needs, and how to install them. Sourced by the other scripts.

# Group, name on Debian and Ubuntu, and the program, header or folder that shows its presence on other systems.
heed_packages='
build  g++                    c++
build  cmake                  cmake
build  ninja-build            ninja
build  pkg-config             pkg-config
build  libblis-openmp-dev     blis.h
build  libhwy-dev             hwy/highway.h
build  libfmt-dev             fmt/core.h
build  libhdf5-dev            hdf5.h
build  zlib1g-dev             zlib.h
build  libutf8proc-dev        utf8proc.h
build  libarchive-dev         archive.h
build  libexpat1-dev          expat.h
build  libpcre2-dev           pcre2.h
build  nlohmann-json3-dev     nlohmann/json.hpp
build  libcli11-dev           CLI/CLI.hpp
run    curl                   curl
run    ca-certificates        curl
run    hdf5-tools             h5dump
extra  libsentencepiece-dev   sentencepiece_processor.h
extra  libsndfile1-dev        sndfile.h
extra  libkissfft-dev         kiss_fftr.h
mpi    libopenmpi-dev         mpicc
mpi    openmpi-bin            mpiexec
test   dataset-fashion-mnist  /usr/share/datasets/fashion-mnist
test   libboost-test-dev      boost/test/unit_test.hpp
test   python3-h5py           python3
python python3-dev            python3
python python3-venv           python3
wheel  xz-utils               xz
pack   git                    git
pack   dpkg-dev               dpkg-shlibdeps
pack   file                   file
ci     clang-19               clang++-19
ci     libclang-rt-19-dev     clang++-19
ci     libomp-19-dev          clang++-19
ci     llvm-19                llvm-symbolizer-19
mold   mold                   mold
root   debootstrap            debootstrap
arm    mmdebstrap             mmdebstrap
arm    g++-aarch64-linux-gnu  aarch64-linux-gnu-g++
arm    qemu-user              qemu-aarch64
arm    numdiff                numdiff
hosts  iproute2               ip
lint   git                    git
lint   clang-format-19        clang-format-19
lint   clang-tidy-22          clang-tidy-22
lint   shellcheck             shellcheck
lint   python3-venv           python3
'

# Where other systems are unpacked, to build and test in.
# shellcheck disable=SC2034  # read by the scripts that source this
heed_roots=${HEED_ROOTS:-/var/cache/heed}

has_apt() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Prints the address from which this machine's apt takes Debian's packages.
debian_mirror() {
  local attempt mirror
  for attempt in first updated; do
    if [[ $attempt == updated ]]; then apt-get -qq update >&2 || true; fi
    # shellcheck disable=SC2016  # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
    if [[ -n $mirror ]]; then echo "${mirror%/}" && return; fi
  done
  echo "apt knows of no Debian mirror on this machine" >&2
  return 1
}

# is_installed PACKAGE SIGN
is_installed() {
  if has_apt; then
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
  elif [[ $2 == *.h || $2 == *.hpp ]]; then
    local prefix
    for prefix in /usr /usr/local "${CONDA_PREFIX:-/usr}"; do
      if [[ -e $prefix/include/$2 ]] || compgen -G "$prefix/include/*/$2" >/dev/null; then return 0; fi
    done
    return 1
  elif [[ $2 == /* ]]; then
    [[ -e $2 ]]
  else
    command -v "$2" >/dev/null
  fi
}

# install_packages GROUP...: installs what is missing, and says what that is. Without apt it only names them
# and goes on, because they may be somewhere that CMake knows of.
install_packages() {
  local group package sign missing=() signs=()
  while read -r group package sign; do
    if [[ -n $group && " $* " == *" $group "* ]] && ! is_installed "$package" "$sign"; then
      missing+=("$package")
      signs+=("  $sign (Debian calls the package $package)")
    fi
  done <<<"$heed_packages"
  if ((${#missing[@]} == 0)); then return 0; fi

  if ! has_apt; then
    printf '%s\n' "These were not found. Install them with your system's package manager:" "${signs[@]}" >&2
    return 0
  fi

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing: ${missing[*]}" >&2
  # One dead repository fails the update, while the others may still have all that we need.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

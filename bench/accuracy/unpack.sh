# shellcheck shell=bash
# Debian's source packages, for the benchmarks that build real programs.
corpus=${CORPUS:-${TMPDIR:-/tmp}/dwtype-corpus}

# Usage: unpack PACKAGE. Fetches it unless it is there, and enters its folder.
unpack() {
  local state=$corpus/apt mirror
  local apt=(apt-get -qq -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts=-
             -o Dir::State::lists="$state/lists" -o APT::Sandbox::User="$(id -un)")
  if [[ ! -e $state/ready ]]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    mkdir -p "$state/lists/partial"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main" \
      >"$state/sources.list"
    "${apt[@]}" update && touch "$state/ready"
  fi
  mkdir -p "$corpus/src/$1" && cd "$corpus/src/$1" || return
  compgen -G '*/' >/dev/null || "${apt[@]}" source "$1" >/dev/null
  cd ./*/ || return
}

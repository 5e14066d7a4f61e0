# shellcheck shell=bash
# What the scripts share: installing Debian packages, and configuring the build tree.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${BUILD_DIR:-$top/build}")
# shellcheck disable=SC2034
build_packages=(gcc make libc6-dev autoconf automake libtool pkg-config:pkg-config
	libdw-dev libelf-dev libzstd-dev zlib1g-dev liblzma-dev libbz2-dev
	libdeflate-dev libzydis-dev libjson-c-dev)

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Usage: is_present PACKAGE[:COMMAND]
# With a COMMAND, a program of that name from anywhere else will do.
is_present() {
	[[ $1 == *:* ]] && command -v "${1#*:}" >/dev/null && return
	dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null | grep -qx installed
}

# Prints the names of those packages that are not present.
missing_packages() {
	local package
	for package; do
		is_present "$package" || echo "${package%:*}"
	done
}

# Prints those packages that this release has.
available_packages() {
	(($#)) || return 0
	LC_ALL=C apt-cache policy "$@" 2>/dev/null |
		awk '/^[^ ]/ { sub(/:.*/, ""); name = $0 } $1 == "Candidate:" && $2 != "(none)" { print name }'
}

apt_get() {
	local sudo=()
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "run this as root, or install these first: ${*:2}"
		sudo=(sudo)
	fi
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends \
		-o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 -o Dpkg::Use-Pty=0 "$@" >/dev/null
}

# Usage: install_packages PACKAGE[:COMMAND]...
# Installs those that are missing. One that this release lacks is named and left out: configure
# stops if the build needs it, and a test skips.
install_packages() {
	local missing available
	if ! command -v apt-get >/dev/null; then
		echo "Without apt-get, nothing is installed. Debian calls what is needed: ${*%:*}" >&2
		return
	fi
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	# Package lists that know none of them are believed, so that a second run needs no root.
	if [[ -z $(apt-get indextargets) || $(available_packages "${missing[@]}") ]]; then
		echo "Installing ${missing[*]}"
		apt_get update || echo 'apt-get update failed; trying the package lists at hand' >&2
		mapfile -t available < <(available_packages "${missing[@]}")
		((${#available[@]} == 0)) || apt_get install "${available[@]}" ||
			die "could not install ${available[*]}"
		mapfile -t missing < <(missing_packages "${missing[@]}")
	fi
	((${#missing[@]} == 0)) || echo "apt-get has no package of these names: ${missing[*]}" >&2
}

# Usage: configure_build [CONFIGURE-OPTION...]
configure_build() {
	echo "Configuring $build"
	[[ -x $top/configure ]] || autoreconf --install "$top"
	mkdir -p "$build"
	(cd "$build" && "$(realpath --relative-to=. "$top")/configure" --quiet "$@")
}

# Usage: make_in FOLDER [TARGET...]
make_in() {
	make -C "$1" -s --no-print-directory -j"$(nproc)" "${@:2}"
}

# Usage: run_tests FOLDER [VARIABLE=VALUE...]
# Automake keeps each suite's output in a log: this shows the totals, and all of a failed one.
run_tests() {
	local status=0
	rm -f "$1"/tests/*.log
	make_in "$1" check VERBOSE=1 "${@:2}" || status=$?
	(cd "$1" && grep -sa 'Synthesis:' tests/*.log) | sed -E 's/^(.*)\.log:(.*)/\2 (\1)/' || status=1
	return "$status"
}

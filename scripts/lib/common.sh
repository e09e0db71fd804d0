# shellcheck shell=bash
# Shared by the scripts. Source it after `set -euo pipefail`.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
jars=/usr/share/java
# Where .ci/run keeps the JDKs that the distribution lacks.
jdk_cache=/var/cache/cpuwarden-ci

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# jdk_version HOME: prints 8, 11, 17 and so on.
jdk_version() {
    if [[ -f $1/release ]]; then
        cat "$1/release"
    else
        "$1/bin/java" -version 2>&1
    fi | sed -nE 's/^(JAVA_VERSION=|.* version )"(1\.)?([0-9]+).*/\3/p'
}

# Prints "VERSION HOME" for one JDK of each version, oldest first. The first one found wins.
find_jdks() {
    local javac home
    for javac in "${JAVA_HOME:-/nonexistent}/bin/javac" "$(command -v javac)" \
        /usr/lib/jvm/*/bin/javac "$jdk_cache"/jdk*/bin/javac; do
        [[ -x $javac ]] || continue
        home=$(dirname "$(dirname "$(realpath "$javac")")")
        if [[ -f $home/include/jvmti.h ]]; then
            echo "$(jdk_version "$home") $home"
        fi
    done | sort --stable --unique --numeric-sort --key=1,1
}

# jdk_from VERSION: prints the home of the oldest JDK that is at least VERSION, or nothing.
jdk_from() {
    find_jdks | awk -v least="$1" '$1 >= least && !found++ { sub(/^[0-9]+ /, ""); print }'
}

# chosen_jdks VERSIONS: the lines of find_jdks for a list such as 8,17, or all for an empty one.
chosen_jdks() {
    local found version
    found=$(find_jdks)
    [[ -n $1 ]] || echo "$found"
    for version in ${1//,/ }; do
        grep "^$version " <<<"$found" || die "JDK $version is not installed"
    done
}

# count_for OPTION VALUE: prints VALUE if it is a whole number above 0.
count_for() {
    [[ $2 =~ ^[1-9][0-9]{0,5}$ ]] || die "$1 needs a whole number from 1 to 999999, not '$2'"
    echo "$2"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# build_project FOLDER [MESON_OPTION...]: the options apply when the folder is first set up.
build_project() {
    [[ -f $1/build.ninja ]] || quietly meson setup "${@:2}" "$1" "$root"
    quietly ninja -C "$1"
}

# compile_java RELEASE OUT CLASS_PATH SOURCE_FOLDER...: does nothing if OUT is up to date.
compile_java() {
    local release=$1 out=$2 class_path=$3 home sources digest
    shift 3
    mapfile -t sources < <(find "$@" -name '*.java' | sort)
    digest=$(find "$@" "$root/agent" -name '*.java' -exec cksum {} + | sort | cksum)
    [[ -f $out/.digest && $(<"$out/.digest") == "$digest" ]] && return
    home=$(jdk_from $((release > 17 ? release : 17)))
    [[ -n $home ]] || die "compiling $1 needs a newer JDK; run scripts/setup"
    rm -rf "$out"
    mkdir -p "$out"
    # path: Debian's jars name optional jars that may be absent. options: release 8 is "obsolete".
    "$home/bin/javac" -J-XX:TieredStopAtLevel=1 --release "$release" -encoding UTF-8 -g -proc:none \
        -Xlint:all,-path,-options -Werror -cp "$class_path" -d "$out" "${sources[@]}"
    echo "$digest" >"$out/.digest"
}

# Prints a class path of Debian's jars, given their names.
debian_jars() {
    printf "$jars/%s.jar:" "$@" | sed 's/:$//'
}

# Prints the class path of the launcher and the suites.
suite_libraries() {
    debian_jars junit-jupiter-{api,engine,params} junit-platform-launcher commons-csv asm
}

# compile_java_tests BUILD: fills BUILD/java-tests/.
compile_java_tests() {
    local out=$1/java-tests tests=$root/java-tests libraries example
    libraries=$1/agent/cpuwarden.jar:$(debian_jars asm h2 js robocode):$(suite_libraries)
    compile_java 8 "$out/programs" "$libraries" "$tests/programs"
    if [[ -d $tests/programs21 && -n $(jdk_from 21) ]]; then
        compile_java 21 "$out/programs21" "$libraries:$out/programs" "$tests/programs21"
    fi
    for example in "$root"/docs/examples/*/; do
        if [[ -n $(find "$example" -name '*.java' 2>/dev/null) ]]; then
            compile_java 8 "$out/examples/$(basename "$example")" "$libraries" "$example"
        fi
    done
    compile_java 17 "$out/suites" "$(suite_libraries)" "$tests/launcher" "$tests/suites"
}

# harness_libraries BUILD: prints the class path of the benchmarks' and the soak's programs.
harness_libraries() {
    echo "$1/agent/cpuwarden.jar:$(debian_jars h2 js eclipse-jdt-core)"
}

# compile_harness BUILD bench|soak: fills BUILD/java-tests/NAME/programs and driver.
compile_harness() {
    local out=$1/java-tests/$2 tests=$root/java-tests
    compile_java 8 "$out/programs" "$(harness_libraries "$1")" "$tests/programs/common" "$tests/$2/programs"
    compile_java 17 "$out/driver" "$(suite_libraries)" "$tests/launcher" "$tests/$2/driver"
}

# run_driver BUILD JDKS CLASSES ARGUMENT...: runs code that starts child JVMs through the launcher.
run_driver() {
    LC_ALL=C.UTF-8 "$(jdk_from 17)/bin/java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
        -cp "$3:$(suite_libraries)" -Dcpuwarden.root="$root" -Dcpuwarden.build="$1" \
        -Dcpuwarden.jdks="$2" -Dcpuwarden.suites="$3" "${@:4}"
}

# shellcheck shell=bash
# For building the agent against another libc than the system's.

# link_portable_headers FOLDER: the system's headers that do not belong to its libc.
link_portable_headers() {
    mkdir -p "$1"
    ln -s /usr/include/{uthash.h,utlist.h,linux,asm-generic} "$1"
    ln -s "/usr/include/$(gcc -print-multiarch)/asm" "$1"
}

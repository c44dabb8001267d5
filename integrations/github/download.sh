#!/bin/sh
# Installs the binary of the release that the workflow names, if it names one that can be read.
set -eu
own=$RUNNER_TEMP/omh
mkdir -p "$own/bin"
cd "$own"

case $ACTION_REF in v[0-9]*) ;; *) exit 0 ;; esac
case $RUNNER_ARCH in X64) cpu=x86_64 ;; ARM64) cpu=aarch64 ;; *) exit 0 ;; esac
case $RUNNER_OS in Linux) system=unknown-linux-gnu ;; macOS) system=apple-darwin ;; *) exit 0 ;; esac
name=omh-$ACTION_REF-$cpu-$system

if ! gh release download "$ACTION_REF" --repo "$ACTION_REPOSITORY" --clobber \
    --pattern "$name.tar.gz" --pattern SHA256SUMS || [ ! -f "$name.tar.gz" ]; then
    echo "The release has no archive that this workflow can read, so omh is built from its source."
    exit 0
fi
if ! grep -qxF "$(shasum -a 256 "$name.tar.gz")" SHA256SUMS; then
    echo "::error title=omh check::The archive does not have the checksum that its release gives."
    exit 2
fi
tar -xzf "$name.tar.gz" -C bin --strip-components 1 "$name/omh"
echo "installed=true" >>"$GITHUB_OUTPUT"

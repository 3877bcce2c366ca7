#!/bin/sh
# npm run package [-- FOLDER]: writes the tarball to FOLDER, or to dist/js.
set -eu

library=$PWD
out=${1:-$library/dist/js}

# npm starts a script in the package's folder; a relative FOLDER is the caller's.
cd "$INIT_CWD"
mkdir -p "$out"
npm pack --loglevel warn --pack-destination "$out" "$library"

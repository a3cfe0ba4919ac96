#!/bin/sh
# Generates configure and Makefile.in.
set -eu
cd "$(dirname "$0")"
mkdir -p config/autotools
exec autoreconf --install --warnings=all,no-portability "$@"

#!/usr/bin/env bash
# Runs a command in each Go module that has some of the packages, and fails if any run fails.
# Packages are paths from the repository's root, and ./... means all of both modules.
#
#   modules.sh go vet -- ./store ./e2e/chaos
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

command=()
while [[ $1 != -- ]]; do
  command+=("$1")
  shift
done
shift

product=() e2e=()
for package; do
  case $package in
    ./...) product+=(./...) e2e+=(./...) ;;
    ./e2e | ./e2e/*) e2e+=(".${package#./e2e}") ;;
    *) product+=("$package") ;;
  esac
done

status=0
((${#product[@]} == 0)) || "${command[@]}" "${product[@]}" || status=1
((${#e2e[@]} == 0)) || (cd e2e && "${command[@]}" "${e2e[@]}") || status=1
exit $status

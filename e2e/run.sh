#!/usr/bin/env bash
# Runs the tests that need real servers, and none that `make test` has run.
#
#   run.sh PATTERN PACKAGE...   An empty PATTERN runs them all.
set -euo pipefail
pattern=$1
shift

# A package with a mysql_test.go runs its whole suite again, on MySQL. Of any other, only the tests behind the tag run.
suites=() parts=() deployments=() names=()
while read -r dir; do
  mapfile -t tagged < <(grep -ls '^//go:build e2e' "$dir"/*_test.go)
  if [[ -f $dir/mysql_test.go ]]; then
    suites+=("$dir")
  elif ((${#tagged[@]} > 0)); then
    if [[ $dir == "$PWD"/e2e* ]]; then deployments+=("$dir"); else parts+=("$dir"); fi
    mapfile -t -O "${#names[@]}" names < <(sed -nE 's/^func (Test\w+)\(.*/\1/p' "${tagged[@]}")
  fi
done < <(e2e/modules.sh go list -tags e2e -f '{{.Dir}}' -- "$@")

if ((${#suites[@]} + ${#parts[@]} + ${#deployments[@]} == 0)); then
  echo "no package of $* has e2e tests" >&2
  exit 1
fi

status=0 tagged_pattern=${pattern:-"^($(IFS='|' && echo "${names[*]}"))\$"}
run() { e2e/modules.sh go test -tags e2e -count 1 -timeout 20m "$@" || status=1; }
((${#suites[@]} == 0)) || run -p 2 -run "$pattern" -- "${suites[@]/#"$PWD"/.}"
# These mostly wait for their servers.
((${#parts[@]} == 0)) || run -p 3 -run "$tagged_pattern" -- "${parts[@]/#"$PWD"/.}"
# These start whole deployments and time them, so one package runs at a time.
((${#deployments[@]} == 0)) || run -p 1 -run "$tagged_pattern" -- "${deployments[@]/#"$PWD"/.}"
exit $status

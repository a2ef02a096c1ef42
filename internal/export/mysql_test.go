//go:build e2e

package export

// With this file here, `make e2e` runs the package's tests on MySQL.

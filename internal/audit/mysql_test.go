//go:build e2e

package audit_test

// With this file here, `make e2e` runs the package's tests on MySQL.

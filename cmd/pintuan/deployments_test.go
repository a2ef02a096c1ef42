package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	deployedVariable = regexp.MustCompile(`PINTUAN_[A-Z0-9_]+`)
	// The deployment files give the binary's arguments as a list on one line.
	deployedArguments = regexp.MustCompile(`(?m)(?:args: |^CMD|\*pintuan\n\s+command:)\s*(.*)$`)
	deployedWord      = regexp.MustCompile(`[\w=.:/-]+`)
)

func TestDeploymentFilesUseOnlyWhatTheBinaryHas(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../deployments/kubernetes/*/*.yaml")
	paths = append(paths, "../../deployments/compose.yaml", "../../deployments/Dockerfile", "../../docs/deployment.md")
	known := deployedVariable.FindAllString(pintuan(t, 0, "serve", "--help"), -1)
	var lines []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range deployedVariable.FindAllString(string(text), -1) {
			if !slices.Contains(known, name) {
				t.Errorf("%s uses %s, which serve does not read", path, name)
			}
		}
		for _, found := range deployedArguments.FindAllStringSubmatch(string(text), -1) {
			lines = append(lines, found[1])
			expectDeployedFlags(t, path, deployedWord.FindAllString(found[1], -1))
		}
	}
	if len(lines) != 6 {
		t.Errorf("Compose has two command lines, Kubernetes three and the image one, but these were found: %q", lines)
	}
}

func expectDeployedFlags(t *testing.T, path string, args []string) {
	t.Helper()
	help := pintuan(t, 0, args[0], "--help")
	contains(t, help, "Usage: pintuan "+args[0])
	for _, arg := range args[1:] {
		flag, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(flag, "-") && !regexp.MustCompile(`(?m)^ {2,6}`+regexp.QuoteMeta(flag)+`[= ]`).MatchString(help) {
			t.Errorf("%s gives %s the flag %s, which it does not have", path, args[0], flag)
		}
	}
}

func TestTheImageIsBuiltThroughTheModuleProxyThatIsGiven(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"Dockerfile":   `(?s)AS build\n.*\nARG GOPROXY\n.*\nRUN go mod download`,
		"compose.yaml": `Dockerfile\n +args:\n +GOPROXY: \$\{GOPROXY:-\}`,
	} {
		if text, err := os.ReadFile("../../deployments/" + name); err != nil || !regexp.MustCompile(want).Match(text) {
			t.Errorf("%s does not pass GOPROXY on to the download: %v", name, err)
		}
	}
}

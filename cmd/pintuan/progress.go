package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// unknownTotal makes a progress bar a spinner with a count.
const unknownTotal = -1

func isTerminal(out io.Writer) bool {
	file, is := out.(*os.File)
	return is && term.IsTerminal(int(file.Fd()))
}

// progress is a line on a terminal that is gone at the end. On anything else it writes nothing. A failure to draw it fails no command.
type progress struct{ bar *progressbar.ProgressBar }

func newProgress(stderr io.Writer, title string, total int, options ...progressbar.Option) progress {
	if !isTerminal(stderr) {
		return progress{}
	}
	return progress{progressbar.NewOptions(total, append(options,
		progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription(title), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
	)...)}
}

func (p progress) add(steps int) {
	if p.bar != nil {
		_ = p.bar.Add(steps)
	}
}

// clear makes room for other output, until the next add.
func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// shareWith returns a writer for results that may share the terminal with p.
func (p progress) shareWith(out io.Writer) io.Writer {
	return watchedWriter{out, func(int) { p.clear() }}
}

// watchedWriter calls a function before each write.
type watchedWriter struct {
	out   io.Writer
	watch func(bytes int)
}

func (w watchedWriter) Write(text []byte) (int, error) {
	w.watch(len(text))
	return w.out.Write(text)
}

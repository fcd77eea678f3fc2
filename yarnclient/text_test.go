package yarnclient

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

const launchFailure = `[2026-01-02 03:04:05.678]Exception from container-launch.
Container id: container_1_0001_01_000002
Exit code: 1

[2026-01-02 03:04:05.679]Container exited with a non-zero exit code 1. Error file: prelaunch.err.
Last 4096 bytes of prelaunch.err :
Last 4096 bytes of stderr :
`

var gists = map[string]string{
	"": "",
	"[Fri Jan 02 03:04:05 +0000 2026] Queue is full.\nDetails": "Queue is full.",
	launchFailure:         "Exception from container-launch.",
	launchFailure + " \n": "Exception from container-launch.",
	launchFailure + "starting\nno Java [8]\r\n\n\n[2026-01-02 03:04:05.680]Container exited": "no Java [8]",
	"x" + strings.Repeat("é", maxGist): "x" + strings.Repeat("é", maxGist/2-1),
	"cut \xff":                         "cut",
}

func TestGist(t *testing.T) {
	for diagnostics, want := range gists {
		if got := Gist(diagnostics); got != want {
			t.Errorf("%q: got %q, want %q", diagnostics, got, want)
		}
	}
}

func FuzzGist(f *testing.F) {
	for diagnostics := range gists {
		f.Add(diagnostics)
	}
	f.Fuzz(func(t *testing.T, diagnostics string) {
		if gist := Gist(diagnostics); len(gist) > maxGist || strings.Contains(gist, "\n") || !utf8.ValidString(gist) || gist != strings.TrimSpace(gist) {
			t.Errorf("%q is not one short, clean line", gist)
		}
	})
}

func TestExplainQuotesDiagnosticsOnlyWhereTheySayMore(t *testing.T) {
	for status, want := range map[int]string{
		1:                      "exited with code 1: why",
		ExitOverPhysicalMemory: "killed for exceeding its physical memory limit: why",
		ExitPreempted:          "preempted by the scheduler",
		137:                    "killed by SIGKILL (exit code 137)",
	} {
		if got := (Exit{Status: status, Diagnostics: "why\nand more"}).Explain(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const (
	logHeader  = "Container: container_1_0001_01_000002 on host:1\nLogType:a.log\nLogLength:1\nLogContents:\n"
	logTrailer = "End of LogType:a.log.This log file belongs to a running container (container_1_0001_01_000002) and so may not be complete.\n*****\n\n"
)

func FuzzCopyLog(f *testing.F) {
	for _, padding := range []uint16{0, 2048, 4095 - uint16(len(logTrailer)), 4096, 60000} {
		f.Add("", padding)
		f.Add(logHeader+logTrailer, padding)
	}
	f.Fuzz(func(t *testing.T, text string, padding uint16) {
		log := strings.Repeat("x", int(padding)) + text
		var got strings.Builder
		if err := CopyLog(&got, iotest.HalfReader(strings.NewReader(logHeader+log+logTrailer)), "a.log"); err != nil || got.String() != log {
			t.Errorf("a log of %d bytes was copied as %d: %v", len(log), got.Len(), err)
		}
		if err := CopyLog(io.Discard, strings.NewReader(log), "a.log"); err == nil && !strings.Contains(log, "LogContents:\n") {
			t.Error("an answer with no frame passed for a log")
		}
	})
}

func TestCopyLogReportsABrokenAnswer(t *testing.T) {
	broken := errors.New("broken")
	for sent, want := range map[string]error{"": broken, logHeader + "some": broken, strings.Repeat("x", 9999): io.ErrUnexpectedEOF} {
		if err := CopyLog(io.Discard, io.MultiReader(strings.NewReader(sent), iotest.ErrReader(broken)), "a.log"); !errors.Is(err, want) {
			t.Errorf("after %d bytes: got %v, want %v", len(sent), err, want)
		}
	}
}

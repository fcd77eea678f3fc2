package transfer

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/leader"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t failer, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func newInbox(t *testing.T) *Inbox {
	in := &Inbox{Dir: t.TempDir(), Idle: time.Minute, Kept: time.Hour}
	t.Cleanup(func() { in.Expire(time.Now().Add(2 * in.Kept)) })
	return in
}

func begin(t failer, in *Inbox) string {
	location, err := in.Begin()
	check(t, err)
	return location
}

// finished uploads an empty jar.
func finished(t failer, in *Inbox) string {
	var jar bytes.Buffer
	location := begin(t, in)
	check(t, errors.Join(zip.NewWriter(&jar).Close(), in.Append(JarPath(location), jar.Bytes()), in.Finish(JarPath(location))))
	return location
}

func use(in *Inbox, location string) (upload *leader.Upload, err error) {
	err = in.Use(location, func(u *leader.Upload) error { upload = u; return nil })
	return upload, err
}

func TestChunksArriveWholeAndHashed(t *testing.T) {
	in := newInbox(t)
	rapid.Check(t, func(t *rapid.T) {
		chunks, location := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "chunks"), finished(t, in)
		lib := location + "/lib/my lib.jar"
		// A lib that is begun again starts empty, and one that is not finished is left out.
		check(t, errors.Join(in.BeginLib(lib), in.Append(lib, []byte("lost")), in.BeginLib(lib), in.BeginLib(location+"/lib/open.jar")))
		for _, chunk := range chunks {
			check(t, in.Append(lib, chunk))
		}
		check(t, in.Finish(lib))
		upload, err := use(in, location)
		check(t, err)
		got, want := upload.Libs["my lib.jar"], bytes.Join(chunks, nil)
		file, err := got.Open()
		check(t, err)
		data, err := io.ReadAll(file)
		if err != nil || len(upload.Libs) != 1 || !bytes.Equal(data, want) || got.SHA256 != blobs.Bytes(want).SHA256 || got.Size != int64(len(want)) {
			t.Fatalf("got %+v with %q, %v", upload.Libs, data, err)
		}
	})
	if named, _ := os.ReadDir(in.Dir); len(named) > 0 {
		t.Errorf("%d files would outlive the process", len(named))
	}
}

func TestOnlyTheClientsOwnPathsAreTaken(t *testing.T) {
	in := newInbox(t)
	location := begin(t, in)
	for _, below := range []string{"/../x", "/other.jar", "/lib/", "/lib/..", "/lib/../x", "/lib/a/b", "/lib/a:b", "/lib/*", "/lib/a\x00", "/lib/" + strings.Repeat("a", maxLibName+1)} {
		wantError(t, in.BeginLib(location+below), "outside the upload area")
	}
	wantError(t, in.Append("relative.jar", nil), "outside the upload area")
	wantError(t, in.Append(inboxPrefix+"unknown", nil), ErrNoSession.Error())
	wantError(t, in.Append(location+"/lib/unbegun.jar", nil), ErrNoSession.Error())
}

func TestOnlyAFinishedJarIsHandedOn(t *testing.T) {
	in := newInbox(t)
	location := begin(t, in)
	check(t, in.Append(JarPath(location), []byte("text")))
	if upload, err := use(in, location); upload != nil || err != nil {
		t.Errorf("got %v, %v", upload, err)
	}
	_, err := in.Content(JarPath(location))
	wantError(t, err, "not finished")
	check(t, in.Finish(JarPath(location)))
	wantError(t, in.Append(JarPath(location), []byte("more")), "already finished")
	_, err = use(in, location)
	wantError(t, err, "it is not a jar")
}

func TestAFileOverTheLimitStaysRefused(t *testing.T) {
	spool, err := NewSpool(t.TempDir())
	check(t, err)
	defer spool.Close()
	spool.size = MaxFileBytes - 1
	check(t, spool.Append([]byte("x")))
	wantError(t, spool.Append([]byte("x")), "over the limit of 4.0 GiB")
	wantError(t, spool.Finish(), "over the limit")
}

func TestIdleUploadsExpireUnlessInUse(t *testing.T) {
	in := newInbox(t)
	open, done := begin(t, in), finished(t, in)
	in.Expire(time.Now().Add(in.Idle / 2))
	check(t, in.Append(open, nil))
	in.Expire(time.Now().Add(2 * in.Idle))
	wantError(t, in.Append(open, nil), ErrNoSession.Error())

	check(t, in.Use(done, func(*leader.Upload) error {
		in.Expire(time.Now().Add(2 * in.Kept))
		return nil
	}))
	content, err := in.Content(JarPath(done))
	check(t, err)
	in.Expire(time.Now().Add(2 * in.Kept))
	file, _ := content.Open()
	if _, err := io.ReadAll(file); !errors.Is(err, os.ErrClosed) {
		t.Errorf("the file of an expired upload is still open: %v", err)
	}
}

func TestOnlyTheLatestUsedUploadsStay(t *testing.T) {
	in := newInbox(t)
	unused := finished(t, in)
	var used []string
	for i := range keptAfterUse + 1 {
		used = append(used, finished(t, in))
		_, err := use(in, used[i])
		check(t, err)
	}
	for location, want := range map[string]error{used[0]: ErrNoSession, used[1]: nil, unused: nil} {
		if _, err := in.Content(location); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestOpenTransfersAreLimited(t *testing.T) {
	in := newInbox(t)
	for range MaxSessions {
		begin(t, in)
	}
	_, err := in.Begin()
	wantError(t, err, "which is the limit")
	in.Expire(time.Now().Add(2 * in.Idle))
	begin(t, in)
}

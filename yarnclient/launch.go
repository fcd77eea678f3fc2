package yarnclient

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

// LaunchContext says how to start a container's process.
//
// The NodeManager pastes Command and the values of Env, unescaped, between double
// quotes in a bash script, after rewriting <LOG_DIR>, <CPS> and {{NAME}}. It also
// copies that script to the logs. Pass free text as a file, and secrets in Credentials.
type LaunchContext struct {
	// Resources are downloaded first, and linked into the working directory by their keys.
	Resources map[string]LocalResource
	Env       map[string]string
	Command   string
	// Credentials become the file that credentials.FileVariable names.
	Credentials credentials.Credentials
}

// LocalResource is a file that a NodeManager downloads, and caches for the application's user.
type LocalResource struct {
	// URL is absolute and escaped, as url.URL.String writes it.
	URL  string
	Size int64
	// ModTimeMillis must equal the file's modification time, or the download is refused.
	ModTimeMillis int64
	// Archive unpacks a file whose name ends in .tar.gz, .tgz, .tar, .zip or .jar.
	Archive bool
}

func (l LaunchContext) encode() (*pb.LaunchContext, error) {
	resources := make(map[string]*pb.LocalResource, len(l.Resources))
	for name, resource := range l.Resources {
		var err error
		if resources[name], err = resource.encode(); err != nil {
			return nil, fmt.Errorf("local resource %q: %w", name, err)
		}
	}
	return &pb.LaunchContext{Resources: resources, Env: l.Env, Command: []string{l.Command}, TokenFile: l.Credentials.Marshal()}, nil
}

func (r LocalResource) encode() (*pb.LocalResource, error) {
	u, err := url.Parse(r.URL)
	if err != nil {
		return nil, err
	}
	// Java's URI takes -1 for no port.
	port, err := strconv.ParseInt(cmp.Or(u.Port(), "-1"), 10, 32)
	if err != nil || u.Scheme == "" || u.Path == "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%q is not an escaped file URL such as hdfs://namenode:8020/path", r.URL)
	}
	kind := pb.LocalResource_FILE
	if r.Archive {
		kind = pb.LocalResource_ARCHIVE
	}
	return &pb.LocalResource{
		Url:           &pb.LocalResource_Url{Scheme: u.Scheme, Host: u.Hostname(), Port: int32(port), Path: u.Path},
		Size:          r.Size,
		ModTimeMillis: r.ModTimeMillis,
		Type:          kind,
		Visibility:    pb.LocalResource_PRIVATE,
	}, nil
}

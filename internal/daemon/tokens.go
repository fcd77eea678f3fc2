package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/appmaster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/hadooplogin"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// tokenPatience leaves a launch the time to go ahead without a new token.
const tokenPatience = 4 * time.Second

// freshTokens starts each container with an HDFS token of its own, since the
// one that the master came with may have ended long ago.
type freshTokens struct {
	appmaster.YARN
	conf *hadoopconf.Conf
	as   ipc.Identity
	log  *slog.Logger
}

func (f freshTokens) Start(ctx context.Context, c yarnclient.Container, launch yarnclient.LaunchContext) (err error) {
	tokenCtx, cancel := context.WithTimeout(ctx, tokenPatience)
	defer cancel()
	if launch.Credentials, err = hadooplogin.WithNewToken(tokenCtx, f.conf, f.as, launch.Credentials); err != nil {
		f.log.Warn("launching with the old token, which serves a node that has the files already", "container", c.ID, "error", err)
	}
	return f.YARN.Start(ctx, c, launch)
}

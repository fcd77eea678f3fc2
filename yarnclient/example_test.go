package yarnclient_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

// An application master that runs one command in a second container.
func ExampleMaster() {
	ctx := context.Background()
	conf, err := hadoopconf.FromEnvironment()
	exitOn(err)
	own, err := yarnclient.ParseContainerID(os.Getenv("CONTAINER_ID"))
	exitOn(err)
	tokens, err := credentials.ReadFile(os.Getenv(credentials.FileVariable))
	exitOn(err)
	token, _ := tokens.OfKind(credentials.KindAMRM)

	master, err := yarnclient.NewMaster(conf, yarnclient.MasterSession{Attempt: own.Attempt(), Token: token})
	exitOn(err)
	defer master.Close()
	_, err = master.Register(ctx, yarnclient.Registration{Host: os.Getenv("NM_HOST")})
	exitOn(err)

	request := yarnclient.AllocateRequest{Asks: []yarnclient.Ask{{ID: 1, Resource: yarnclient.Resource{MemoryMiB: 1024, VCores: 1}}}}
	for range time.Tick(time.Second) {
		reply, err := master.Allocate(ctx, request)
		exitOn(err)
		request = yarnclient.AllocateRequest{}
		for _, container := range reply.Granted {
			exitOn(master.Start(ctx, container, yarnclient.LaunchContext{
				Command:     "hostname > <LOG_DIR>/stdout",
				Credentials: tokens.Without(credentials.KindAMRM),
			}))
		}
		if len(reply.Exits) > 0 {
			exit := reply.Exits[0]
			exitOn(master.Finish(ctx, exit.Status == yarnclient.ExitSuccess, exit.Cause()))
			return
		}
	}
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

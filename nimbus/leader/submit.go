package leader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jstorm-yarn/jstorm-yarn/internal/blobs"
	"github.com/jstorm-yarn/jstorm-yarn/internal/definition"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/scheduler"
	"github.com/jstorm-yarn/jstorm-yarn/nimbus/topology"
)

// Submit names a new topology to the hooks.
const Submit topology.Action = "submit"

// Upload is the jars that a client has sent.
type Upload struct {
	Jar  blobs.Content
	Libs map[string]blobs.Content
}

// Submission is a new topology.
type Submission struct {
	Name       string
	Definition definition.Definition
	Upload     Upload
	Inactive   bool
}

// NameInUseError refuses a second topology of one name.
type NameInUseError struct{ Topology *state.Topology }

func (e *NameInUseError) Error() string {
	return fmt.Sprintf("topology %q is already there, and %s; kill it and wait until it is gone, or set topology.hot.deploy.enable to replace it",
		e.Topology.Name, e.Topology.Status)
}

// Submit stores and places a topology, whole or not at all, and returns its id.
func (l *Leader) Submit(s Submission) (string, error) {
	if err := topology.CheckName(s.Name); err != nil {
		return "", err
	}
	t := &state.Topology{ID: l.newID(s.Name), Name: s.Name, Submitted: l.config.Now(), Status: state.Active}
	if s.Inactive {
		t.Status = state.Inactive
	}
	t.Monitored, _ = l.config.Conf.Bool("topology.performance.metrics")
	hotDeploy, _ := s.Definition.Conf.Bool("topology.hot.deploy.enable")
	var err error
	if t.Plan, err = topology.Prepare(t.ID, &s.Definition, l.config.Conf, nil); err != nil {
		return "", err
	}
	// A rehearsal first, so that a refusal costs no upload and leaves no file.
	draft := l.draft(t)
	var rehearsed *state.Topology
	err = l.plan(func() (err error) {
		_, rehearsed, err = l.admit(t, hotDeploy, draft)
		return err
	})
	if err == nil {
		err = l.checkSize(rehearsed)
	}
	if err == nil {
		err = l.config.Validate(Submit, t, s.Definition.Conf)
	}
	if err != nil {
		return "", err
	}
	return t.ID, l.withFiles(&t.Files, s.Definition, &s.Upload, "", func(change *zkstate.Change) error {
		old, placed, err := l.admit(t, hotDeploy, draft)
		if err == nil {
			err = l.commit(change, old, placed)
		}
		if err != nil {
			return err
		}
		l.announce(Submit, placed, "submitted as %s, %s", t.ID, cmp.Or(placed.Waiting, fmt.Sprintf("with %d workers", len(placed.Workers))))
		return nil
	})
}

// newID has the shape from which JStorm recovers the name. The epoch in the
// counter keeps two leaders from making the same id within one second.
func (l *Leader) newID(name string) string {
	const perEpoch = 1000
	return fmt.Sprintf("%s-%d-%d", name, int64(l.term.Epoch-1)*perEpoch+int64(l.serial.Add(1)), l.config.Now().Unix())
}

func (l *Leader) announce(action topology.Action, t *state.Topology, format string, args ...any) {
	l.config.Record.Say(state.TopologyEvent, t.Name, format, args...)
	l.config.Notify(action, t)
}

// checkSize says whether ZooKeeper would take a topology.
func (l *Leader) checkSize(t *state.Topology) error {
	rehearsal := l.term.Begin()
	rehearsal.PutTopology(t, nil)
	return rehearsal.Check()
}

func (l *Leader) firstPlacement(t *state.Topology) scheduler.Request {
	request := scheduler.Request{Components: t.Components, Rules: t.Rules}
	if t.Rules.KeepOld {
		request.Previous = l.retired[t.Name]
	}
	return request
}

// draft places a new topology outside the locks, so that no other request waits
// for the scheduler. It gives nil on any failure, which admit then meets too.
func (l *Leader) draft(t *state.Topology) []state.Worker {
	var request scheduler.Request
	var offers []scheduler.Offer
	if l.plan(func() error {
		request, offers = l.firstPlacement(t), l.offers(nil, false)
		return nil
	}) != nil {
		return nil
	}
	workers, _ := scheduler.Place(request, offers)
	return workers
}

// admit places a new topology, as in the draft if that still fits. Old is the
// one that a hot deploy replaces.
func (l *Leader) admit(t *state.Topology, hotDeploy bool, draft []state.Worker) (old, placed *state.Topology, err error) {
	old, err = l.View().lookUp(t.Name)
	free := old == nil && err == nil
	switch {
	case l.View().Wanted.Stopping:
		return nil, nil, errors.New("the cluster is stopping; start it, and submit again")
	case old != nil && !hotDeploy:
		return nil, nil, &NameInUseError{old}
	case free && hotDeploy:
		return nil, nil, topology.Invalid("topology.hot.deploy.enable is set, but %v", l.View().notFound(t.Name))
	case free && draft != nil && l.stillFit(draft):
		return nil, t.Placed(draft), nil
	case free:
		workers, err := scheduler.Place(l.firstPlacement(t), l.offers(nil, false))
		if err != nil && l.growthWouldPlace(t) {
			waiting := *t
			waiting.Waiting = waitingForGrowth(err)
			return nil, &waiting, nil
		}
		return nil, t.Placed(workers), err
	case err != nil:
		return nil, nil, err
	}
	if _, err := topology.Next(old, topology.HotDeploy); err != nil {
		return nil, nil, err
	}
	placed, err = l.succeed(old, t)
	return old, placed, err
}

// succeed places a topology in the room of the one that it replaces.
func (l *Leader) succeed(old, t *state.Topology) (*state.Topology, error) {
	request := scheduler.Request{Components: t.Components, Rules: t.Rules}
	if t.Rules.KeepOld {
		request.Previous = old.Workers
	}
	workers, err := scheduler.Place(request, l.offers(old.Workers, true))
	next := *t
	next.Workers, next.Past, next.Replaces = old.Workers, old.Past, old.ID
	return next.Placed(workers), err
}

// maxParallelPuts bounds the HDFS connections of one request.
const maxParallelPuts = 8

// withFiles stores a definition, and the jars if there is an upload, names them
// in files, and then runs a request that may record them.
func (l *Leader) withFiles(files *state.Files, def definition.Definition, upload *Upload, request string, do func(*zkstate.Change) error) (err error) {
	encoded, err := def.Encode()
	if err != nil {
		return topology.Invalid("%v", err)
	}
	contents := map[*state.Blob]blobs.Content{&files.Definition: blobs.Bytes(encoded)}
	if upload != nil {
		if upload.Jar.Size > 0 || files.Jar.Key == "" {
			contents[&files.Jar] = upload.Jar
		}
		if files.Libs, err = libsOf(def, upload, files.Libs); err != nil {
			return err
		}
		for i, lib := range files.Libs {
			if content, sent := upload.Libs[lib.Name]; sent {
				contents[&files.Libs[i].Blob] = content
			}
		}
	}
	defer func() {
		if err != nil {
			l.config.Sweep()
		}
	}()
	var puts errgroup.Group
	puts.SetLimit(maxParallelPuts)
	for blob, content := range contents {
		defer l.ledger.Hold(content.SHA256)()
		puts.Go(func() (err error) {
			*blob, err = l.ledger.Put(content)
			return err
		})
	}
	if err := puts.Wait(); err != nil {
		return fmt.Errorf("cannot store the topology's files: %w", err)
	}
	return l.request(request, do)
}

// libsOf lists the lib jars that a conf names. One that was not sent again
// stays as it is.
func libsOf(def definition.Definition, upload *Upload, present []state.Lib) (libs []state.Lib, err error) {
	for _, name := range def.Conf.Strings(topology.LibNamesKey) {
		named := func(lib state.Lib) bool { return lib.Name == name }
		_, sent := upload.Libs[name]
		switch kept := slices.IndexFunc(present, named); {
		case slices.ContainsFunc(libs, named):
		case sent:
			libs = append(libs, state.Lib{Name: name})
		case kept >= 0:
			libs = append(libs, present[kept])
		default:
			return nil, topology.Invalid("%s names %.200q, which was not uploaded; pass the jar to StormSubmitter or with -libjars", topology.LibNamesKey, name)
		}
	}
	return libs, nil
}

// Definition reads a topology's graph and conf from the file store.
func (l *Leader) Definition(t *state.Topology) (definition.Definition, error) {
	data, err := l.config.Blobs.Read(t.Files.Definition)
	if err != nil {
		return definition.Definition{}, fmt.Errorf("cannot read the definition of topology %q: %w", t.Name, err)
	}
	return definition.Decode(data)
}

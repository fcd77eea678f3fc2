package scheduler

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

const (
	keyWorkers    = "topology.workers"
	keyHeap       = "worker.memory.size"
	keyOverhead   = "worker.memory.overhead"
	keyVCores     = "worker.cpu.slot.num"
	keyOwnMaster  = "topology.master.single.worker"
	keyMasterHeap = "topology.master.worker.memory.size"
	keyHosts      = "isolation.scheduler.machines"
	keyPinned     = "use.userdefine.assignment"
	keyKeepOld    = "use.old.assignment"
	keyStrategy   = "topology.scheduler.strategy"
	keyApart      = "task.on.differ.node"

	// stockStrategy is the value in JStorm's defaults.yaml, which JStorm never reads.
	stockStrategy = "backtype.storm.scheduler.resource.strategies.scheduling.DefaultResourceAwareStrategy"

	defaultHeap = 2 << 30
	// A size below minSize is a count of MiB or GiB that lacks its unit.
	minSize = footprint.MiB
	maxSize = 16 << 40
	// ownMasterFrom is the worker count at which the topology master gets its own.
	ownMasterFrom = 10
)

// RulesFrom reads the scheduling options of a topology's effective conf.
func RulesFrom(conf stock.Conf, components []state.Component) (state.Rules, error) {
	read := &reader{conf: conf}
	rules := state.Rules{
		Workers:  read.number(keyWorkers, 1, 1),
		Hosts:    read.list(keyHosts),
		Strategy: read.text(keyStrategy),
		KeepOld:  read.flag(keyKeepOld, false),
	}
	if rules.Strategy == stockStrategy {
		rules.Strategy = ""
	}

	// On the command line these follow the -Xmx that is made from the memory size.
	optionsKey, _ := jvm.WorkerOptions(conf)
	forcedHeap := read.heapOption(optionsKey, strings.Join(read.list(optionsKey), " "))
	rules.Size = state.WorkerSize{
		HeapBytes:   cmp.Or(forcedHeap, read.size(keyHeap), defaultHeap),
		OverheadMiB: ceilMiB(read.size(keyOverhead)),
		VCores:      max(1, read.number(keyVCores, 1, 0)),
	}
	master := rules.Size
	master.HeapBytes = cmp.Or(forcedHeap, read.size(keyMasterHeap), master.HeapBytes)
	if read.flag(keyOwnMaster, workerCount(components, rules.Workers) >= ownMasterFrom) {
		rules.OwnMaster = &master
	}
	for i, text := range read.list(keyPinned) {
		pin, err := parsePinned(text, rules.Size, forcedHeap)
		if err != nil {
			return state.Rules{}, fmt.Errorf("%s: worker %d: %w", keyPinned, i+1, err)
		}
		rules.Pinned = append(rules.Pinned, pin)
	}
	if read.err != nil {
		return state.Rules{}, read.err
	}
	if _, err := newRoster(components, rules); err != nil {
		return state.Rules{}, err
	}
	return rules, nil
}

// parsePinned reads what WorkerAssignment.toJSONString writes: an object of
// strings, one of which holds JSON again. Zero and null stand for unset.
func parsePinned(text string, size state.WorkerSize, forcedHeap int64) (state.PinnedWorker, error) {
	const tasksKey = "componentToNum"
	var fields, counts map[string]any
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		return state.PinnedWorker{}, fmt.Errorf("it is not a JSON object (%w); set it with ConfigExtension.setUserDefineAssignment", err)
	}
	read := &reader{conf: fields}
	if err := json.Unmarshal([]byte(read.text(tasksKey)), &counts); err != nil {
		return state.PinnedWorker{}, errors.New(tasksKey + ` must be a string that holds a JSON object, such as "{\"spout\":1}"`)
	}
	size.JVMOptions = read.text("jvm")
	size.HeapBytes = cmp.Or(read.heapOption("jvm", size.JVMOptions), forcedHeap, read.size("mem"), size.HeapBytes)
	size.VCores = cmp.Or(read.number("cpu", 0, 0), size.VCores)
	pin := state.PinnedWorker{
		Host:       read.text("hostName"),
		Supervisor: read.text("nodeId"),
		Port:       read.number("port", 0, 0),
		Size:       size,
		Tasks:      map[string]int{},
	}
	read.conf = counts
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		pin.Tasks[name] = read.number(name, 0, 0)
	}
	return pin, read.err
}

// reader reads values that may be absent or null, and keeps the first complaint.
type reader struct {
	conf stock.Conf
	err  error
}

func (r *reader) refuse(key string, value any, want string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s is %.80q; use %s", key, fmt.Sprint(value), want)
	}
}

func (r *reader) text(key string) string {
	text, ok := r.conf.String(key)
	if !ok && r.conf[key] != nil {
		r.refuse(key, r.conf[key], "a string")
	}
	return text
}

func (r *reader) list(key string) []string {
	texts := r.conf.Strings(key)
	items, isList := r.conf[key].([]any)
	if _, isMap := r.conf[key].(map[string]any); isMap || isList && len(items) != len(texts) {
		r.refuse(key, r.conf[key], "a list of strings")
	}
	return texts
}

func (r *reader) flag(key string, unset bool) bool {
	value, ok := r.conf.Bool(key)
	if !ok && r.conf[key] != nil {
		r.refuse(key, r.conf[key], "true or false")
	}
	return value || !ok && unset
}

func (r *reader) number(key string, unset, least int) int {
	n, ok := r.conf.Int(key)
	if ok && int64(least) <= n && n <= math.MaxInt32 {
		return int(n)
	}
	if r.conf[key] != nil {
		r.refuse(key, r.conf[key], fmt.Sprintf("a whole number of at least %d", least))
	}
	return unset
}

// size gives zero if the key is unset or zero.
func (r *reader) size(key string) int64 {
	if r.conf[key] == nil {
		return 0
	}
	if n, ok := r.conf.Int(key); ok {
		return r.parseSize(key, strconv.FormatInt(n, 10))
	}
	return r.parseSize(key, r.text(key))
}

// heapOption gives the last heap size among JVM options, or zero.
func (r *reader) heapOption(key, options string) (heap int64) {
	for option := range strings.FieldsSeq(options) {
		for _, prefix := range []string{"-Xmx", "-XX:MaxHeapSize="} {
			if size, ok := strings.CutPrefix(option, prefix); ok {
				heap = r.parseSize(prefix+" in "+key, size)
			}
		}
	}
	return heap
}

// Every unit is a power of 1024, as it is for the JVM.
var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b)?)?$`)

func (r *reader) parseSize(key, text string) int64 {
	if match := sizePattern.FindStringSubmatch(strings.ToLower(text)); match != nil {
		number, err := strconv.ParseFloat(match[1], 64)
		size := math.Ldexp(number, 10*strings.Index(" kmgt", match[2]))
		if err == nil && (size == 0 || minSize <= size && size <= maxSize) {
			return int64(size)
		}
	}
	r.refuse(key, text, "a size from 1m to 16t, in bytes or with a unit as in 512m and 2g")
	return 0
}

func ceilMiB(bytes int64) int64 { return (bytes + footprint.MiB - 1) / footprint.MiB }

package keeper

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	portsVariable = "JSTORM_YARN_PORTS"
	noticeFD      = 3
)

// Notice tells a daemon of an exit that only the keeper could see.
type Notice struct {
	// Daemon marks the exit of the previous daemon. Otherwise PID is an orphan's.
	Daemon bool   `json:"daemon,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Exit   string `json:"exit"`
}

// noticePipe outlives each daemon, so what is sent between two reaches the next.
type noticePipe struct{ read, write *os.File }

func newNoticePipe() (*noticePipe, error) {
	read, write, err := os.Pipe()
	return &noticePipe{read, write}, err
}

func (p *noticePipe) daemonEnd() uintptr { return p.read.Fd() }

// send drops the notice if nobody reads. A supervisor finds a missing worker
// without it, and only the exit code is lost.
func (p *noticePipe) send(notice Notice) {
	_ = p.write.SetWriteDeadline(time.Now().Add(time.Millisecond))
	_ = json.NewEncoder(p.write).Encode(notice)
}

func exportPorts(ports []int) error {
	numbers := make([]string, len(ports))
	for i, port := range ports {
		numbers[i] = strconv.Itoa(port)
	}
	return os.Setenv(portsVariable, strings.Join(numbers, " "))
}

// Ports are those that this daemon's keeper holds for it.
func Ports() (ports []int) {
	for number := range strings.FieldsSeq(os.Getenv(portsVariable)) {
		if port, err := strconv.Atoi(number); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

// Listen passes on the notices of this daemon's keeper, and calls gone when the
// keeper has died. Call it before starting any child.
func Listen(deliver func(Notice), gone func()) {
	syscall.CloseOnExec(noticeFD)
	go func() {
		defer gone()
		decoder := json.NewDecoder(os.NewFile(noticeFD, "keeper"))
		for {
			var notice Notice
			if decoder.Decode(&notice) != nil {
				return
			}
			deliver(notice)
		}
	}()
}

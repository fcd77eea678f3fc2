package yarnclient

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
)

type (
	// ApplicationID is an id such as application_1700000000000_0007.
	ApplicationID string
	// AttemptID is an id such as appattempt_1700000000000_0007_000002.
	AttemptID string
	// ContainerID is an id such as container_e03_1700000000000_0007_02_000005.
	// The part that starts with e appears once the ResourceManager has restarted.
	ContainerID string
)

// epochShift places the count of ResourceManager restarts within a container's number.
const epochShift = 40

// The digit counts keep each number within its field on the wire.
var (
	applicationPattern = regexp.MustCompile(`^application_(\d{1,18})_(\d{1,9})$`)
	attemptPattern     = regexp.MustCompile(`^appattempt_(\d{1,18})_(\d{1,9})_(\d{1,9})$`)
	containerPattern   = regexp.MustCompile(`^container_(?:e(\d{1,6})_)?(\d{1,18})_(\d{1,9})_(\d{1,9})_(\d{1,12})$`)
)

// ParseContainerID checks an id, such as the value of CONTAINER_ID, and returns it as YARN prints it.
func ParseContainerID(text string) (ContainerID, error) {
	id, err := ContainerID(text).encode()
	return decodeContainerID(id), err
}

// Attempt returns the attempt that was granted the container, or "" if id is malformed.
func (id ContainerID) Attempt() AttemptID {
	container, _ := id.encode()
	return decodeAttemptID(container.GetAttempt())
}

// Application returns the attempt's application, or "" if id is malformed.
func (id AttemptID) Application() ApplicationID {
	attempt, _ := id.encode()
	return decodeApplicationID(attempt.GetApplication())
}

// Number counts an application's attempts from 1. It is 0 if id is malformed.
func (id AttemptID) Number() int {
	attempt, _ := id.encode()
	return int(attempt.GetNumber())
}

func (id ApplicationID) encode() (*pb.ApplicationId, error) {
	n := numbers(applicationPattern, string(id))
	if n == nil {
		return nil, fmt.Errorf("%q is not an application id such as application_1700000000000_0001", id)
	}
	return &pb.ApplicationId{ClusterTime: n[0], Number: int32(n[1])}, nil
}

func (id AttemptID) encode() (*pb.AttemptId, error) {
	n := numbers(attemptPattern, string(id))
	if n == nil {
		return nil, fmt.Errorf("%q is not an attempt id such as appattempt_1700000000000_0001_000001", id)
	}
	return attemptOf(n[0], n[1], n[2]), nil
}

func (id ContainerID) encode() (*pb.ContainerId, error) {
	n := numbers(containerPattern, string(id))
	if n == nil {
		return nil, fmt.Errorf("%q is not a container id such as container_1700000000000_0001_01_000002", id)
	}
	return &pb.ContainerId{Attempt: attemptOf(n[1], n[2], n[3]), Number: n[0]<<epochShift | n[4]}, nil
}

func attemptOf(clusterTime, application, attempt int64) *pb.AttemptId {
	return &pb.AttemptId{
		Application: &pb.ApplicationId{ClusterTime: clusterTime, Number: int32(application)},
		Number:      int32(attempt),
	}
}

// numbers returns the groups of a match, with 0 for one that is absent, or nil for no match.
func numbers(pattern *regexp.Regexp, text string) []int64 {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return nil
	}
	values := make([]int64, len(groups)-1)
	for i := range values {
		values[i], _ = strconv.ParseInt(groups[i+1], 10, 64)
	}
	return values
}

func decodeApplicationID(id *pb.ApplicationId) ApplicationID {
	if id == nil {
		return ""
	}
	return ApplicationID("application_" + applicationPart(id))
}

func decodeAttemptID(id *pb.AttemptId) AttemptID {
	// Before the first attempt, reports carry a placeholder with a negative number.
	if id == nil || id.Number < 0 {
		return ""
	}
	return AttemptID(fmt.Sprintf("appattempt_%s_%06d", applicationPart(id.Application), id.Number))
}

func decodeContainerID(id *pb.ContainerId) ContainerID {
	if id == nil {
		return ""
	}
	prefix := "container_"
	if epoch := id.Number >> epochShift; epoch > 0 {
		prefix += fmt.Sprintf("e%02d_", epoch)
	}
	return ContainerID(fmt.Sprintf("%s%s_%02d_%06d",
		prefix, applicationPart(id.Attempt.GetApplication()), id.Attempt.GetNumber(), id.Number&(1<<epochShift-1)))
}

func applicationPart(id *pb.ApplicationId) string {
	return fmt.Sprintf("%d_%04d", id.GetClusterTime(), id.GetNumber())
}

package localrelease

import (
	"context"
	"strconv"

	"github.com/injector/injector/internal/testbed/process"
)

// Replica is one of the release's pods, as a process.
type Replica struct {
	*process.Process
	Health, Metrics process.Port
}

// StartServer runs the server's Deployment on Port, and returns once it is ready.
func (r Release) StartServer(ctx context.Context, binary string) (*Replica, error) {
	args, env, err := r.Container(ctx)
	if err != nil {
		return nil, err
	}
	return startReplica(ctx, binary, append(args, "--listen=127.0.0.1:"+strconv.Itoa(r.Port)), env)
}

// StartController runs the controller's Deployment, and returns once it is ready.
func (r Release) StartController(ctx context.Context, binary string) (*Replica, error) {
	args, env, err := r.Controller(ctx)
	if err != nil {
		return nil, err
	}
	return startReplica(ctx, binary, args, env)
}

func startReplica(ctx context.Context, binary string, args, env []string) (*Replica, error) {
	health, err := process.ReservePort()
	if err != nil {
		return nil, err
	}
	metrics, err := process.ReservePort()
	if err != nil {
		health.Release()
		return nil, err
	}
	replica := &Replica{Health: health, Metrics: metrics}
	replica.Process, err = process.Start(binary, append(args, "--health-listen="+health.Addr(), "--metrics-listen="+metrics.Addr()), env)
	if err == nil {
		err = replica.Await(ctx, process.Answers("http://"+health.Addr()+"/readyz"))
	}
	if err != nil {
		replica.Stop()
		return nil, err
	}
	return replica, nil
}

// Stop kills the process and frees its ports.
func (r *Replica) Stop() {
	if r.Process != nil {
		r.Kill()
	}
	r.Health.Release()
	r.Metrics.Release()
}

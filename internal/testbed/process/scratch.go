package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// sweeper removes a folder when its input closes. Without a line first, we
// have died, and it gives the servers that write there a moment to die too.
const sweeper = `trap '' HUP INT TERM; read -r _ || sleep 1; rm -rf -- "$1"`

// Scratch makes a temporary folder that goes when remove is called or this
// program ends, whichever comes first.
func Scratch(prefix string) (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", prefix)
	if err != nil {
		return "", nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	cmd := exec.Command("sh", "-c", sweeper, "sh", dir)
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, errors.Join(fmt.Errorf("watch %s: %w", dir, err), os.Remove(dir))
	}
	return dir, func() {
		// A folder left in the system's temporary space is no reason to fail.
		_, _ = fmt.Fprintln(lifeline)
		_ = cmd.Wait()
	}, nil
}

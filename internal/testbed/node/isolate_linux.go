package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runAgain runs this program in new namespaces, with one more variable.
//
// The first process there is a shell, which collects the orphans that
// containerd's shims become. When it ends, the kernel kills all the others,
// and it ends when the program does, or when we do.
func runAgain(ctx context.Context, variable string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", `"$@"; exit $?`, "sh", self}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), variable, "NO_PROXY=*", "no_proxy=*")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	// The kernel sends Pdeathsig when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the test node needs a root that may make namespaces, which in a container takes --privileged: %w", err)
	}
	return cmd.Wait()
}

// isolate arranges the mounts of the new namespace so that nothing that the node writes reaches the machine.
func isolate() error {
	if os.Getppid() != 1 {
		return fmt.Errorf("%s is set, but this is not the node's namespace: unset it", builtVariable)
	}
	for _, step := range []func() error{detachMounts, hideFolders, protectCgroups, protectSettings} {
		if err := step(); err != nil {
			return err
		}
	}
	return unix.Sethostname([]byte(Name))
}

// detachMounts cuts our copies of the mounts off from the machine's. The
// kubelet wants them shared, which they then are with its containers alone.
func detachMounts() error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE); err != nil {
		return err
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SHARED); err != nil {
		return err
	}
	return mount("proc", "/proc", "proc", 0)
}

// hideFolders puts memory over the folders that the kubelet and containerd write to whatever their flags say.
func hideFolders() error {
	for _, folder := range []string{"/run", "/var/lib", "/var/log"} {
		if err := mount("tmpfs", folder, "tmpfs", 0); err != nil {
			return err
		}
	}
	return os.MkdirAll(home, 0o755)
}

func protectCgroups() error {
	// crun refuses a machine that has both versions of cgroups mounted. Most have no such mount.
	err := unix.Unmount("/sys/fs/cgroup/unified", 0)
	if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("unmount the second version of cgroups: %w", err)
	}
	return makeReadOnly("/sys", unix.AT_RECURSIVE)
}

// kubeletSettings are the kernel settings that the kubelet changes unless they have these values.
var kubeletSettings = map[string]string{
	"kernel/keys/root_maxbytes": "25000000",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
}

// protectSettings leaves only the network's settings writable, of which each
// network namespace has its own. The kubelet is shown files with the values that it wants.
func protectSettings() error {
	for _, folder := range []string{"/proc/sys", "/proc/sys/net"} {
		if err := mount(folder, folder, "", unix.MS_BIND); err != nil {
			return err
		}
	}
	if err := makeReadOnly("/proc/sys", 0); err != nil {
		return err
	}
	for setting, value := range kubeletSettings {
		file := filepath.Join(home, filepath.Base(setting))
		if err := os.WriteFile(file, []byte(value+"\n"), 0o600); err != nil {
			return err
		}
		err := mount(file, filepath.Join("/proc/sys", setting), "", unix.MS_BIND)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr) error {
	if err := unix.Mount(source, target, kind, flags, ""); err != nil {
		return fmt.Errorf("mount %s: %w", target, err)
	}
	return nil
}

func makeReadOnly(target string, flags uint) error {
	if err := unix.MountSetattr(unix.AT_FDCWD, target, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("make %s read-only, which needs Linux 5.12: %w", target, err)
	}
	return nil
}

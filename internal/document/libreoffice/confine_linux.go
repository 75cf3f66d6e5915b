package libreoffice

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// systemFolders hold programs, fonts and settings, and nothing of the user's.
var systemFolders = []string{"/bin", "/dev", "/etc", "/lib", "/lib64", "/nix/store", "/proc", "/sys", "/usr", "/var/cache/fontconfig", "/var/lib/libreoffice"}

// start starts a command that can read only the system's files, its own and those
// in its working folder, and can open no TCP connection, if the kernel has Landlock.
// No setting keeps LibreOffice from loading a picture that a document links to.
func (p Program) start(cmd *exec.Cmd) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the confined thread ends here
		err := confineThread(append([]string{cmd.Dir, installation(string(p))}, systemFolders...))
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	return <-started
}

// installation returns the folder that holds LibreOffice's "program" and "share".
func installation(program string) string {
	target, _ := filepath.EvalSymlinks(program) // if it has gone, starting it fails
	dir := filepath.Dir(target)
	if filepath.Base(dir) == "program" {
		return filepath.Dir(dir)
	}
	return dir
}

func confineThread(readable []string) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_READ_FILE}
	const withNetwork = 4 // a version of Landlock
	if version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); int(version) >= withNetwork {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP | unix.LANDLOCK_ACCESS_NET_BIND_TCP
	}
	rules, _, failure := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if failure != 0 {
		return nil // there is no Landlock
	}
	defer unix.Close(int(rules))
	for _, folder := range readable {
		fd, err := unix.Open(folder, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // not every system has it
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: handled.Handled_access_fs, Parent_fd: int32(fd)}
		_, _, failure = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rules, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		if unix.Close(fd); failure != 0 {
			return fmt.Errorf("let it read %s: %w", folder, failure)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, failure = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); failure != 0 {
		return fmt.Errorf("confine it: %w", failure)
	}
	return nil
}

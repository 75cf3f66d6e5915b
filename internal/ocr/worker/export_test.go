package worker

import "time"

// SetTimes changes how long the child may idle, and how long a call may take.
func (w *Worker) SetTimes(idle, call time.Duration) { w.idleTime, w.callTime = idle, call }

// PID returns the child's process id, or 0 while none runs.
func (w *Worker) PID() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.child == nil || w.child.ended() {
		return 0
	}
	return w.child.cmd.Process.Pid
}

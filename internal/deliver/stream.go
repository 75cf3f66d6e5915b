package deliver

import (
	"errors"
	"io"
	"time"

	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wire"
)

// A stream is an answer whose opening is watched, because an error can follow
// a 200. What was read ahead is served first, so no byte is lost or repeated.
type stream struct {
	body    io.ReadCloser
	opening *wire.Opening // nil once content or an error has come
	finish  func()
	// mask takes keys out of an error's bytes, and onError hears of the error.
	mask    func([]byte)
	onError func(event []byte)

	ahead   []byte
	err     error      // that reading ahead met
	pending chan chunk // a read that is still under way
}

type chunk struct {
	data []byte
	err  error
}

// readAside begins a read whose caller may stop waiting for it.
func readAside(r io.Reader, buf []byte) chan chunk {
	pending := make(chan chunk, 1)
	go func() {
		var n int
		err := task.Guard(func() (err error) {
			n, err = r.Read(buf)
			return err
		})
		pending <- chunk{buf[:n], err}
	}()
	return pending
}

// hold reads ahead until content or an error comes, or for at most wait. It
// calls heard at the first byte, and fails if the stream breaks before content.
func (s *stream) hold(wait time.Duration, heard func() bool) (failure []byte, err error) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for s.opening != nil && s.err == nil {
		pending := readAside(s.body, make([]byte, 8<<10))
		select {
		case c := <-pending:
			heard()
			failure = s.take(c)
		case <-timer.C:
			s.pending = pending
			return nil, nil
		}
	}
	if s.opening != nil && !errors.Is(s.err, io.EOF) {
		return nil, s.err
	}
	return failure, nil
}

// drain reads an answer whose length is known. It is complete at the provider, so
// this delays nothing, and one that breaks off can still go to another target.
func (s *stream) drain() (failure []byte, err error) {
	data, err := io.ReadAll(s.body)
	return s.take(chunk{data: data}), err
}

// endedEmpty reports whether reading ahead met the end before any content.
func (s *stream) endedEmpty() bool { return s.opening != nil && errors.Is(s.err, io.EOF) }

// take adds to what was read ahead.
func (s *stream) take(c chunk) (failure []byte) {
	s.ahead, s.err = append(s.ahead, c.data...), c.err
	return s.watch(c.data, s.ahead)
}

// watch looks at new bytes, which are the end of those still unsent.
func (s *stream) watch(data, unsent []byte) (failure []byte) {
	if s.opening == nil {
		return nil
	}
	decided, failure := s.opening.Feed(data)
	if decided {
		s.opening = nil
	}
	if failure != nil {
		s.mask(unsent)
		s.onError(failure)
	}
	return failure
}

func (s *stream) Read(p []byte) (n int, err error) {
	if len(s.ahead) == 0 && s.pending != nil {
		s.take(<-s.pending)
		s.pending = nil
	}
	if len(s.ahead) > 0 {
		n = copy(p, s.ahead)
		s.ahead = s.ahead[n:]
		return n, nil
	}
	if s.err != nil {
		return 0, s.err
	}
	n, err = s.body.Read(p)
	s.watch(p[:n], p[:n])
	return n, err
}

func (s *stream) Close() error {
	defer s.finish()
	return s.body.Close()
}

package pdfium

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf16"

	"github.com/tetratelabs/wazero/api"
)

// A sandbox calls PDFium's C functions. After a failure it keeps the error and
// every call returns zero, so callers check once.
type sandbox struct {
	ctx       context.Context
	instance  api.Module
	memory    api.Memory
	functions map[string]api.Function
	stack     [8]uint64
	scratch   uint64 // the address at which C functions leave their results
	err       error
}

const scratchSize = 64

func newSandbox(ctx context.Context, instance api.Module) *sandbox {
	s := &sandbox{ctx: ctx, instance: instance, memory: instance.Memory(), functions: map[string]api.Function{}}
	s.scratch = s.alloc(scratchSize)
	return s
}

// call returns a handle, an address or a truth value.
func (s *sandbox) call(name string, args ...uint64) uint64 {
	if s.err != nil {
		return 0
	}
	fn, ok := s.functions[name]
	if !ok {
		fn = s.instance.ExportedFunction(name)
		s.functions[name] = fn
	}
	copy(s.stack[:], args)
	if err := fn.CallWithStack(s.ctx, s.stack[:]); err != nil {
		s.err = fmt.Errorf("%w in %s", ErrEngine, name)
		// PDFium aborts when it cannot double a buffer.
		if s.memory.Size() > MemoryLimit/3 {
			s.err = ErrMemory
		}
		s.err = cmp.Or(s.ctx.Err(), s.err)
		return 0
	}
	return uint64(uint32(s.stack[0]))
}

func (s *sandbox) int(name string, args ...uint64) int {
	return int(int32(s.call(name, args...)))
}

func (s *sandbox) float(name string, args ...uint64) float64 {
	return float64(api.DecodeF32(s.call(name, args...)))
}

// string calls a function whose last two parameters are a buffer for UTF-16 and its size.
func (s *sandbox) string(name string, args ...uint64) string {
	size := s.call(name, append(args, 0, 0)...)
	if size <= 2 {
		return ""
	}
	buffer := s.alloc(size)
	defer s.call("free", buffer)
	s.call(name, append(args, buffer, size)...)
	return string(utf16.Decode(s.units(buffer, int(size/2-1))))
}

func (s *sandbox) alloc(size uint64) uint64 {
	address := s.call("malloc", size)
	if address == 0 && s.err == nil {
		s.err = ErrMemory
	}
	return address
}

// key puts a C string in the scratch space.
func (s *sandbox) key(name string) uint64 {
	s.memory.WriteString(uint32(s.scratch), name+"\x00")
	return s.scratch
}

func (s *sandbox) units(address uint64, n int) []uint16 {
	raw, _ := s.memory.Read(uint32(address), uint32(2*n))
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(raw[2*i:])
	}
	return units
}

// result returns the i'th float that the last call left in the scratch space.
func (s *sandbox) result(i uint32) float64 {
	f, _ := s.memory.ReadFloat32Le(uint32(s.scratch) + 4*i)
	if math.IsNaN(float64(f)) {
		return 0
	}
	return max(-1e6, min(float64(f), 1e6))
}

// whole returns the i'th integer that the last call left in the scratch space.
func (s *sandbox) whole(i uint32) uint32 {
	n, _ := s.memory.ReadUint32Le(uint32(s.scratch) + 4*i)
	return n
}

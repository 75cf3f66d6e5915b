// Package onnx calls ONNX Runtime's C API without cgo. A program that imports it is
// linked dynamically, so only the OCR worker does.
package onnx

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// apiVersion is that of ONNX Runtime 1.20, the oldest that the models were run on.
const apiVersion = 20

// A handle points to one of the runtime's objects. A status is nil or points to an error.
type (
	handle unsafe.Pointer
	status unsafe.Pointer
)

type api struct {
	getErrorMessage        func(status) string
	createEnv              func(logLevel int32, name string, env *handle) status
	disableTelemetry       func(env handle) status
	createSessionFromArray func(env handle, model *byte, size uintptr, options handle, session *handle) status
	run                    func(session, options handle, inputNames **byte, inputs *handle, inputCount uintptr, outputNames **byte, outputCount uintptr, outputs *handle) status
	createSessionOptions   func(options *handle) status
	disableMemPattern      func(options handle) status
	setIntraOpNumThreads   func(options handle, threads int32) status
	getInputName           func(session handle, index uintptr, allocator handle, name **byte) status
	getOutputName          func(session handle, index uintptr, allocator handle, name **byte) status
	createTensorWithData   func(memory handle, data *float32, size uintptr, shape *int64, rank uintptr, elementType int32, tensor *handle) status
	getTensorData          func(tensor handle, data **float32) status
	getElementCount        func(info handle, count *uintptr) status
	getTensorInfo          func(tensor handle, info *handle) status
	createCPUMemoryInfo    func(allocatorType, memoryType int32, memory *handle) status
	getDefaultAllocator    func(allocator *handle) status
	releaseStatus          func(status)
	releaseValue           func(handle)
	releaseTensorInfo      func(handle)
}

// bind finds each function by its place in the struct OrtApi, which only ever grows.
func (a *api) bind(table *[100]uintptr) {
	for place, function := range map[int]any{
		2: &a.getErrorMessage, 3: &a.createEnv, 6: &a.disableTelemetry, 8: &a.createSessionFromArray, 9: &a.run,
		10: &a.createSessionOptions, 17: &a.disableMemPattern, 24: &a.setIntraOpNumThreads,
		36: &a.getInputName, 37: &a.getOutputName, 49: &a.createTensorWithData, 51: &a.getTensorData,
		64: &a.getElementCount, 65: &a.getTensorInfo, 69: &a.createCPUMemoryInfo, 78: &a.getDefaultAllocator,
		93: &a.releaseStatus, 96: &a.releaseValue, 99: &a.releaseTensorInfo,
	} {
		purego.RegisterFunc(function, table[place])
	}
}

// do makes calls in order, until one fails.
func (a *api) do(calls ...func() status) error {
	for _, call := range calls {
		if s := call(); s != nil {
			defer a.releaseStatus(s)
			return errors.New(a.getErrorMessage(s))
		}
	}
	return nil
}

// A Runtime is the loaded library. It and its sessions last as long as the process.
type Runtime struct {
	Version string

	api                             api
	env, options, memory, allocator handle
}

// Open loads the library at path, and turns its telemetry off.
func Open(path string) (*Runtime, error) {
	entry, err := lookUp(path, "OrtGetApiBase")
	if err != nil {
		return nil, fmt.Errorf("%s is not an ONNX Runtime for this machine: %w", path, err)
	}
	var (
		getBase    func() *[2]uintptr
		getAPI     func(version uint32) *[100]uintptr
		getVersion func() string
	)
	purego.RegisterFunc(&getBase, entry)
	purego.RegisterFunc(&getAPI, getBase()[0])
	purego.RegisterFunc(&getVersion, getBase()[1])
	r := &Runtime{Version: getVersion()}
	table := getAPI(apiVersion)
	if table == nil {
		return nil, fmt.Errorf("%s is ONNX Runtime %s, and 1.%d or later is needed", path, r.Version, apiVersion)
	}
	a := &r.api
	a.bind(table)
	const logOnlyFatal, deviceAllocator, defaultMemory = 4, 0, 0
	return r, a.do(
		func() status { return a.createEnv(logOnlyFatal, "lendeye", &r.env) },
		func() status { return a.disableTelemetry(r.env) },
		func() status { return a.createSessionOptions(&r.options) },
		// Runs side by side use the cores better than threads within one, and never spin.
		func() status { return a.setIntraOpNumThreads(r.options, 1) },
		// A memory pattern is kept for each shape of input, and those are many.
		func() status { return a.disableMemPattern(r.options) },
		func() status { return a.createCPUMemoryInfo(deviceAllocator, defaultMemory, &r.memory) },
		func() status { return a.getDefaultAllocator(&r.allocator) },
	)
}

// A Session is a model with one input and one output. It is safe for concurrent use.
type Session struct {
	runtime       *Runtime
	session       handle
	input, output *byte // their names
}

// Load reads a model, which must not be empty.
func (r *Runtime) Load(model []byte) (*Session, error) {
	a, s := &r.api, &Session{runtime: r}
	return s, a.do(
		func() status {
			return a.createSessionFromArray(r.env, &model[0], uintptr(len(model)), r.options, &s.session)
		},
		func() status { return a.getInputName(s.session, 0, r.allocator, &s.input) },
		func() status { return a.getOutputName(s.session, 0, r.allocator, &s.output) },
	)
}

// Run calls use with the model's output, which use must not keep.
func (s *Session) Run(input []float32, shape []int64, use func(output []float32)) error {
	const float32Type = 1
	var (
		a             = &s.runtime.api
		in, out, info handle
		data          *float32
		count         uintptr
		pinner        runtime.Pinner
	)
	pinner.Pin(&input[0])
	defer func() {
		a.releaseTensorInfo(info)
		a.releaseValue(out)
		a.releaseValue(in)
		pinner.Unpin()
	}()
	err := a.do(
		func() status {
			return a.createTensorWithData(s.runtime.memory, &input[0], uintptr(4*len(input)), &shape[0], uintptr(len(shape)), float32Type, &in)
		},
		func() status { return a.run(s.session, nil, &s.input, &in, 1, &s.output, 1, &out) },
		func() status { return a.getTensorInfo(out, &info) },
		func() status { return a.getElementCount(info, &count) },
		func() status { return a.getTensorData(out, &data) },
	)
	if err == nil {
		use(unsafe.Slice(data, count))
	}
	return err
}

package pdfium

import (
	"context"
	"errors"
	"runtime"
	_ "unsafe" // for go:linkname

	_ "github.com/klippa-app/go-pdfium/webassembly" // links in the module below
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// module is go-pdfium's build of PDFium. It does not export the bytes, which
// [meter] needs.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

// A machine is PDFium compiled for this processor.
type machine struct {
	cache   wazero.CompilationCache
	runtime wazero.Runtime
	code    wazero.CompiledModule
}

// Compile puts the compiled PDFium in cacheDir, unless it is there, so that an [Engine] starts quickly.
func Compile(cacheDir string) error {
	if cacheDir == "" {
		return errors.New("there is no cache folder")
	}
	metered, err := meter(module)
	if err != nil {
		return err
	}
	m, err := compileCached(metered, cacheDir)
	if err == nil {
		m.close()
	}
	return err
}

// newMachine compiles PDFium, or loads it from cacheDir.
func newMachine(cacheDir string) (*machine, error) {
	metered, err := meter(module)
	if err != nil {
		return nil, err
	}
	if cacheDir != "" {
		if m, err := compileCached(metered, cacheDir); err == nil {
			return m, nil
		}
	}
	return compile(metered, wazero.NewCompilationCache()) // a broken cache only costs time
}

func compileCached(wasm []byte, cacheDir string) (*machine, error) {
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	return compile(wasm, cache)
}

func compile(wasm []byte, cache wazero.CompilationCache) (*machine, error) {
	const pageSize = 64 << 10
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	m := &machine{cache: cache, runtime: wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2|experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(MemoryLimit/pageSize).
		WithCompilationCache(cache))}
	if err := m.load(ctx, wasm); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *machine) load(ctx context.Context, wasm []byte) (err error) {
	if m.code, err = m.runtime.CompileModule(ctx, wasm); err != nil {
		return err
	}
	if _, err = wasi_snapshot_preview1.Instantiate(ctx, m.runtime); err != nil {
		return err
	}
	// We hand PDFium no callbacks, so the host's only task is to notice the deadline.
	host := m.runtime.NewHostModuleBuilder("env")
	for _, f := range m.code.ImportedFunctions() {
		if from, name, _ := f.Import(); from == "env" {
			host.NewFunctionBuilder().WithGoFunction(api.GoFunc(stopIfDone), f.ParamTypes(), f.ResultTypes()).Export(name)
		}
	}
	_, err = host.Instantiate(ctx)
	return err
}

// stopIfDone ends the call in progress: wazero turns the panic into its error.
func stopIfDone(ctx context.Context, results []uint64) {
	if err := ctx.Err(); err != nil {
		panic(err)
	}
	clear(results)
}

// instantiate starts a PDFium of its own. wazero's defaults give it no files, no
// output, a fixed clock and the same random numbers every time.
func (m *machine) instantiate(ctx context.Context, memory *heap) (api.Module, error) {
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory }))
	return m.runtime.InstantiateModule(ctx, m.code, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize", "FPDF_InitLibrary"))
}

func (m *machine) close() {
	// Neither holds anything but memory, so neither can fail.
	_ = m.runtime.Close(context.Background())
	_ = m.cache.Close(context.Background())
}

//go:build !windows

package onnx

import "github.com/ebitengine/purego"

func lookUp(path, symbol string) (uintptr, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(library, symbol)
}

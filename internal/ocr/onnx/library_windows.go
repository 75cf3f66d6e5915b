package onnx

import "golang.org/x/sys/windows"

func lookUp(path, symbol string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(path, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	if err != nil {
		return 0, err
	}
	return windows.GetProcAddress(library, symbol)
}

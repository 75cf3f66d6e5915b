// Package heif lets package picture decode HEIC and AVIF, by being imported.
//
// Only the command imports it, because the HEIC decoder holds code under the
// LGPL. Both decoders are WebAssembly, compiled on first use. Without the
// build tag nodynamic they also look for the system's libraries at start-up,
// and the program is linked dynamically.
package heif

import (
	_ "github.com/gen2brain/avif" // registers with package image
	_ "github.com/gen2brain/heic" // likewise
)

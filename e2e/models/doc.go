// Package models runs lendeye with real weights on real servers, and between real neighbours.
// Its tests skip unless run.sh, or `make test-models`, has started them.
package models

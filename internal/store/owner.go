package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
)

type ownerKey struct{}

// WithOwner returns a context whose work is done for an owner.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// OwnerOf returns the context's owner, or "".
func OwnerOf(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return owner
}

// OwnerOfToken returns the owner of an access token's records, which does not reveal the token.
func OwnerOfToken(token string) string {
	hash := sha256.Sum256([]byte("lendeye owner\x00" + token))
	return hex.EncodeToString(hash[:12])
}

package store

import (
	"context"
	"crypto/rand"
	"slices"
)

// Every deletion leaves a new mark. Other processes watch it, or their copies in
// memory would bring the records back after an outage.
const (
	marks        Kind   = "mark"
	deletionMark string = "deletion"
)

const recheckBatch = 200

func (s *Store) markDeletion(ctx context.Context) {
	s.Put(ctx, Space{Kind: marks}, Record{Name: deletionMark, Value: []byte(rand.Text())})
}

// checkDeletions checks the copy in memory against the backend if anything has been deleted.
func (s *Store) checkDeletions(ctx context.Context, b backend) error {
	mark, err := b.get(ctx, Space{Kind: marks}, []string{deletionMark})
	if err != nil || string(mark[0].Value) == s.lastDeletion {
		return err
	}
	for sp, all := range s.memory.names() {
		for names := range slices.Chunk(all, recheckBatch) {
			asked := s.memory.tick()
			records, err := b.get(ctx, sp, names)
			if err != nil {
				return err
			}
			s.memory.reconcile(sp, names, records, asked)
		}
	}
	s.lastDeletion = string(mark[0].Value)
	return nil
}

package certs

import (
	"context"
	"errors"
	"slices"

	"certwait/internal/job"
	"certwait/internal/marks"
)

// Successor returns the newest certificate of the lineage that began with first, or "". Without a name to go by, it reads only the region's newest few.
func (c Client) Successor(ctx context.Context, first string) (string, error) {
	const newestFew = 25
	all, err := c.List(ctx, RegionOf(first))
	slices.SortFunc(all, func(a, b Summary) int { return b.Created.Compare(a.Created) })
	for _, s := range all[:min(len(all), newestFew)] {
		if tags, err := c.Tags(ctx, s.ARN); err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		} else if marks.Read(tags).Lineage == first {
			return s.ARN, nil
		}
	}
	return "", err
}

// Lineage returns what is left of the certificates that e's resource has
// requested in turn, starting with first. The newest comes last.
func (c Client) Lineage(ctx context.Context, e job.Event, first, mainName string) ([]Marked, error) {
	found, err := c.Find(ctx, RegionOf(first), mainName)
	if err != nil {
		return nil, err
	}
	members := found.Certificates
	if !slices.ContainsFunc(members, func(m Marked) bool { return m.ARN == first }) {
		// It may be too new for the list, or have another name than the properties now say.
		tags, err := c.Tags(ctx, first)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		members = slices.Insert(members, 0, Marked{Summary{ARN: first}, marks.Read(tags)})
	}
	return slices.DeleteFunc(members, func(m Marked) bool {
		return !m.Marks.BelongTo(e) || (m.ARN != first && m.Marks.Lineage != first)
	}), nil
}

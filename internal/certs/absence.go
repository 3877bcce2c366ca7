package certs

import "time"

// Absence tells a stale "not found" from something that is gone. The zero value has seen no absence.
type Absence struct {
	Since time.Time `json:"since,omitzero"`
	Looks int       `json:"looks,omitempty"`
}

// Lasts notes one more look that found nothing, and reports whether several in a row have spanned d.
func (a *Absence) Lasts(now time.Time, d time.Duration) bool {
	if a.Looks == 0 {
		a.Since = now
	}
	a.Looks++
	return a.Looks >= 4 && now.Sub(a.Since) >= d
}

package request

import (
	"cmp"
	"time"

	"certwait/internal/certs"
	"certwait/internal/validation"
)

// holdup is why a dead certificate is not requested again yet. Every request counts against a yearly quota.
type holdup struct {
	// Missing and Banned are what DNS last showed for certain.
	Missing bool `json:"missing,omitempty"`
	Banned  bool `json:"banned,omitempty"`
	// BanLifted is set once CAA has been seen to change its mind.
	BanLifted bool      `json:"banLifted,omitempty"`
	DeadSince time.Time `json:"deadSince,omitzero"`
	// Refusals counts the certificates in a row that ended in CAA_ERROR.
	Refusals int `json:"refusals,omitempty"`
}

func (h *holdup) note(d validation.Diagnosis) {
	if len(d.Invisible) > 0 || len(d.Unsure) == 0 {
		h.Missing = len(d.Invisible) > 0
	}
	if d.Banned || !d.UnsureOfBan {
		h.BanLifted = !d.Banned && (h.Banned || h.BanLifted)
		h.Banned = d.Banned
	}
}

// over reports whether it is time to request the dead certificate again.
func (h *holdup) over(dead certs.Certificate, now time.Time) bool {
	h.DeadSince = cmp.Or(h.DeadSince, now)
	waited := now.Sub(h.DeadSince)
	switch {
	case waited >= week:
		// Our view of DNS may be wrong.
		return true
	case h.Missing || h.Banned:
		return false
	case dead.RefusedByCAA() && !h.BanLifted:
		// ACM sees a ban that we do not, and would refuse again within minutes.
		return waited >= time.Hour<<min(h.Refusals, 8)
	}
	return true
}

// next returns the holdup for the successor of a certificate with that status.
func (h holdup) next(status certs.Status) holdup {
	next := holdup{Missing: h.Missing, Banned: h.Banned}
	if status == certs.Failed {
		next.Refusals = h.Refusals + 1
	}
	return next
}

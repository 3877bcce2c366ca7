package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"certwait/internal/dnsname"
)

var amazonIssuers = []string{"amazon.com", "amazontrust.com", "awstrust.com", "amazonaws.com"}

// Ban is a set of CAA records that keeps Amazon from issuing.
type Ban struct {
	// Owner is the name that has the records.
	Owner string
	// Tag is the property that needs an entry for Amazon: issue or issuewild.
	Tag string
}

// Ban returns what forbids Amazon to issue for name, or nil. The nearest name with CAA records decides (RFC 8659, section 3).
func (r *Resolver) Ban(ctx context.Context, name string) (*Ban, error) {
	for _, domain := range dnsname.Ancestry(dnsname.Base(name)) {
		answer, err := r.ask(ctx, domain, dns.TypeCAA)
		if err != nil {
			return nil, err
		}
		owner, issuers := "", map[string][]string{}
		for _, record := range answer {
			if caa, ok := record.(*dns.CAA); ok {
				// Behind a CNAME, the owner is the CNAME's target.
				owner = dnsname.Canonical(caa.Hdr.Name)
				issuer, _, _ := strings.Cut(caa.Value, ";")
				tag := strings.ToLower(caa.Tag)
				issuers[tag] = append(issuers[tag], strings.ToLower(strings.TrimSpace(issuer)))
			}
		}
		if owner != "" {
			return judge(owner, issuers, name != dnsname.Base(name)), nil
		}
	}
	return nil, nil
}

func judge(owner string, issuers map[string][]string, wildcard bool) *Ban {
	tag := "issue"
	if wildcard && len(issuers["issuewild"]) > 0 {
		tag = "issuewild"
	}
	isAmazon := func(issuer string) bool { return slices.Contains(amazonIssuers, issuer) }
	if len(issuers[tag]) == 0 || slices.ContainsFunc(issuers[tag], isAmazon) {
		return nil
	}
	return &Ban{owner, tag}
}

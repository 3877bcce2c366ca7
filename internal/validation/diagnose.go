package validation

import (
	"context"
	"strings"

	"certwait/internal/dnsname"
	"certwait/internal/job"
	"certwait/internal/lookup"
	"certwait/internal/phrase"
	"certwait/internal/reply"
	"certwait/internal/zones"
)

// ACM follows at most this many CNAMEs (its guide to DNS validation).
const longestChain = 5

// Diagnosis is what public DNS shows. What could not be looked up is in no finding.
type Diagnosis struct {
	// Findings say what is wrong and how to mend it, the likeliest cause first.
	Findings []*job.Fault
	// Invisible are the records that DNS does not show as they should be, and Unsure those that it did not answer for.
	Invisible []dnsname.Record
	Unsure    []dnsname.Record
	// Misdelegated is proof that a record was written to a zone that nobody asks.
	Misdelegated bool
	Banned       bool
	UnsureOfBan  bool
	// Complete is set when every look-up was answered.
	Complete bool
}

// ZoneFinder returns the hosted zone, with its name servers, that a record was written to; it is the zero Zone if none or unknown.
type ZoneFinder func(dnsname.Record) zones.Zone

// Diagnose looks up the records, and whether CAA lets Amazon issue for the names.
func Diagnose(ctx context.Context, dns *lookup.Resolver, names []string, records []dnsname.Record, zoneOf ZoneFinder) Diagnosis {
	var d Diagnosis
	var absent []dnsname.Record
	for _, record := range records {
		target, err := follow(ctx, dns, record)
		if err != nil {
			d.Unsure = append(d.Unsure, record)
			continue
		} else if target == dnsname.Canonical(record.Value) {
			continue
		}
		d.Invisible = append(d.Invisible, record)
		zone := zoneOf(record)
		if finding := misdelegation(ctx, dns, record, zone); finding != nil {
			d.Findings, d.Misdelegated = append(d.Findings, finding), true
		} else if finding := mistyping(ctx, dns, record, target); finding != nil {
			d.Findings = append(d.Findings, finding)
		} else if zone.ID != "" {
			d.Findings = append(d.Findings, job.Faultf("Public DNS does not show the validation record for %s, which belongs in hosted zone %s.", record.Domain(), zone.ID).
				Fixf("A new record takes a minute or more to appear; otherwise check that the zone still has %s", lines([]dnsname.Record{record})))
		} else {
			absent = append(absent, record)
		}
	}
	d.Findings = append(d.Findings, absences(ctx, dns, absent)...)
	d.checkCAA(ctx, dns, names)
	d.Complete = !dns.HasFailed()
	return d
}

// follow returns the record's value if a chain of CNAMEs leads there, and otherwise the first link, or "".
func follow(ctx context.Context, dns *lookup.Resolver, record dnsname.Record) (string, error) {
	first, err := dns.Target(ctx, record.Name)
	target := first
	for range longestChain {
		if err != nil || target == "" {
			break
		} else if target == dnsname.Canonical(record.Value) {
			return target, nil
		}
		target, err = dns.Target(ctx, target)
	}
	return first, err
}

func misdelegation(ctx context.Context, dns *lookup.Resolver, record dnsname.Record, zone zones.Zone) *job.Fault {
	if len(zone.NameServers) == 0 {
		return nil
	}
	public, err := dns.Delegation(ctx, record.Domain())
	if err != nil || public.Shares(zone.NameServers) {
		return nil
	}
	return job.Faultf("Public DNS does not use hosted zone %s (%s), where the record is: it asks %s for %s, but the zone's name servers are %s.",
		zone.ID, zone.Name, phrase.List(public.NameServers, 4), public.Zone, phrase.List(zone.NameServers, 4)).
		Fixf("Point %s at the zone's name servers, at the registrar or in the parent zone, or set ExternalDns: true and add the record where the domain is served.", zone.Name)
}

// mistyping finds the slips of a DNS editor that appends its zone to whatever is typed.
func mistyping(ctx context.Context, dns *lookup.Resolver, record dnsname.Record, target string) *job.Fault {
	name, value := dnsname.Canonical(record.Name), dnsname.Canonical(record.Value)
	for _, zone := range dnsname.Domains(record.Domain()) {
		if doubled, _ := dns.Target(ctx, name+"."+zone); strings.HasPrefix(doubled, value) {
			return job.Faultf("The zone's name was appended twice: the record is at %s.%s instead of %s.", name, zone, name).
				Fixf("Enter only %s as its name in the DNS editor.", strings.TrimSuffix(name, "."+zone))
		}
	}
	switch {
	case target == "":
		return nil
	case strings.HasPrefix(target, value+"."):
		return job.Faultf("The zone's name was appended to the value of %s, which points to %s.", name, target).
			Fixf("Enter the value with its final dot: %s", record.Value)
	}
	return job.Faultf("In public DNS, %s points to %s, which is the wrong value.", name, target).
		Fixf("Make it a CNAME to %s", record.Value)
}

// absences has a finding for each zone that lacks records, since each has its own owner to ask.
func absences(ctx context.Context, dns *lookup.Resolver, absent []dnsname.Record) []*job.Fault {
	var hosts []string
	byHost := map[string][]dnsname.Record{}
	for _, record := range absent {
		host := ""
		if public, err := dns.Delegation(ctx, record.Domain()); err == nil {
			host = " (" + public.Zone + " is served by " + phrase.List(public.NameServers, 2) + ")"
		}
		if byHost[host] == nil {
			hosts = append(hosts, host)
		}
		byHost[host] = append(byHost[host], record)
	}
	var findings []*job.Fault
	for _, host := range hosts {
		var domains []string
		for _, record := range byHost[host] {
			domains = append(domains, record.Domain())
		}
		findings = append(findings, job.Faultf("Public DNS has no validation record for %s%s.", phrase.List(domains, 3), host).Fixf("Add %s", lines(byHost[host])))
	}
	return findings
}

// lines shows the first few records whole, so that they can be copied.
func lines(records []dnsname.Record) string {
	const most = 3
	shown := make([]string, len(records))
	for i, record := range records {
		shown[i] = "[" + record.Name + " CNAME " + record.Value + "]"
	}
	if len(records) > most {
		return phrase.List(shown, most) + "." + reply.CutShort
	}
	return phrase.List(shown, most) + "."
}

func (d *Diagnosis) checkCAA(ctx context.Context, dns *lookup.Resolver, names []string) {
	for _, name := range names {
		ban, err := dns.Ban(ctx, name)
		if err != nil {
			d.UnsureOfBan = true
		} else if ban != nil {
			d.Banned = true
			d.Findings = append(d.Findings, job.Faultf("The CAA records of %s do not allow Amazon to issue.", ban.Owner).
				Fixf(`Add [%s. CAA 0 %s "amazon.com"].`, ban.Owner, ban.Tag))
		}
	}
}

// Fault words the findings, or what could not be looked up. It is nil when DNS is fine.
func (d Diagnosis) Fault() *job.Fault {
	switch {
	case len(d.Findings) > 0:
		return merge(d.Findings)
	case len(d.Unsure) > 0:
		return job.Faultf("certwait could not look up the validation records in public DNS.").
			Fixf("Check that the domain resolves, and that it has %s", lines(d.Unsure))
	}
	return nil
}

package sim

import (
	"cmp"
	"errors"
	"strings"

	"certwait/internal/sim/cloudformation"
	"certwait/internal/sim/route53"
)

func (w *World) serviceHook(c cloudformation.Change) (cloudformation.Result, error) {
	arn := c.PhysicalID
	switch c.Action {
	case cloudformation.Create:
		arn = w.AppRunner.CreateService(c.Stack.Account, c.Stack.Region, cmp.Or(Text(c.Properties, "ServiceName"), c.LogicalID))
	case cloudformation.Delete:
		w.AppRunner.DeleteService(arn)
	}
	return cloudformation.Result{Ref: arn, Attributes: map[string]any{"ServiceArn": arn, "ServiceUrl": w.AppRunner.DNSTarget(arn)}}, nil
}

// zoneHook creates a zone that is delegated at once, and never removes it.
func (w *World) zoneHook(c cloudformation.Change) (cloudformation.Result, error) {
	id := c.PhysicalID
	if c.Action == cloudformation.Create {
		spec := route53.ZoneSpec{Account: c.Stack.Account, Name: Text(c.Properties, "Name"), Private: c.Properties["VPCs"] != nil}
		if zone, err := w.Route53.CreateZone(spec); err == nil {
			id = zone.ID
		}
	}
	if id == "" {
		return cloudformation.Result{}, nil
	}
	return cloudformation.Result{Ref: id, Attributes: map[string]any{"Id": id}}, nil
}

// recordHook writes a record into a zone that exists here. Any other record is a plain stand-in.
func (w *World) recordHook(c cloudformation.Change) (cloudformation.Result, error) {
	zone := w.zoneOf(c)
	set := route53.RecordSet{Name: Text(c.Properties, "Name"), Type: Text(c.Properties, "Type")}
	if zone == nil || set.Name == "" {
		return cloudformation.Result{}, nil
	}
	if c.Action == cloudformation.Delete {
		_ = zone.Delete(set.Name, set.Type) // it may never have been written
		return cloudformation.Result{}, nil
	}
	if target, ok := c.Properties["AliasTarget"].(map[string]any); ok {
		if target["DNSName"] == "" || target["HostedZoneId"] == "" {
			return cloudformation.Result{}, errors.New("AliasTarget needs a DNSName and a HostedZoneId")
		}
		set.Alias = &route53.Alias{HostedZoneID: Text(target, "HostedZoneId"), DNSName: Text(target, "DNSName")}
	} else {
		set.TTL = 300
		values, _ := c.Properties["ResourceRecords"].([]any)
		for _, value := range values {
			set.Values = append(set.Values, Text(value))
		}
	}
	// A stand-in's invented attributes need not make a valid record, so a refusal stops nothing.
	_ = zone.Put(set)
	return cloudformation.Result{}, nil
}

func (w *World) zoneOf(c cloudformation.Change) *route53.Zone {
	name := strings.TrimSuffix(Text(c.Properties, "HostedZoneName"), ".")
	for _, zone := range w.Route53.Zones(c.Stack.Account) {
		if zone.Name == name || zone.ID == Text(c.Properties, "HostedZoneId") {
			return zone
		}
	}
	return nil
}

func logGroupHook(c cloudformation.Change) (cloudformation.Result, error) {
	return cloudformation.Result{Ref: Text(c.Properties, "LogGroupName")}, nil
}

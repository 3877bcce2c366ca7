package validation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"certwait/internal/awsconn"
	"certwait/internal/dnsname"
	"certwait/internal/job"
)

// Write puts the records that their zones lack there, in one batch a zone. A zone that refuses does not hold up the others.
func (w Worker) Write(ctx context.Context) error {
	var refused error
	for pending := w.Unwritten(); len(pending) > 0; {
		zone := w.placeOf(pending[0])
		inZone := func(r dnsname.Record) bool { return w.placeOf(r).ZoneID == zone.ZoneID }
		err := w.writeZone(ctx, zone, slices.DeleteFunc(slices.Clone(pending), func(r dnsname.Record) bool { return !inZone(r) }))
		if awsconn.Transient(err) {
			return err
		}
		refused = cmp.Or(refused, err)
		pending = slices.DeleteFunc(pending, inZone)
	}
	return refused
}

func (w Worker) writeZone(ctx context.Context, zone Place, records []dnsname.Record) error {
	client, err := w.client(ctx, records[0].Domain())
	if err != nil {
		return err
	}
	// Reading first spares a record that is already right, which may be protected from any change.
	var lacking []dnsname.Record
	for _, record := range records {
		if entry := w.entry(record); entry.InZone == unchecked {
			has, err := client.Has(ctx, zone.ZoneID, record)
			if err != nil {
				return err
			} else if entry.InZone = missing; has {
				entry.InZone = present
			}
		}
		if w.entry(record).InZone == missing {
			lacking = append(lacking, record)
		}
	}
	if len(lacking) > 0 {
		if err := client.Upsert(ctx, zone.ZoneID, lacking); err != nil {
			return err
		}
		w.turn.Log.Info("wrote records", "zoneId", zone.ZoneID, "records", lacking)
	}
	for _, record := range lacking {
		w.entry(record).InZone = present
	}
	w.Checked = w.turn.Now()
	w.Written = cmp.Or(w.Written, w.Checked)
	return nil
}

func (s *State) entry(record dnsname.Record) *Entry {
	return &s.Entries[slices.IndexFunc(s.Entries, func(e Entry) bool { return e.Record == record })]
}

// Keep is Write for a long wait: it also puts back what someone has removed since.
func (w Worker) Keep(ctx context.Context, every time.Duration) error {
	if !w.Checked.IsZero() && w.turn.Now().Sub(w.Checked) >= every {
		w.Recheck()
		w.Checked = w.turn.Now()
	}
	return w.Write(ctx)
}

// Restore writes the records of something that works already and needs them
// only for renewal. So it returns an error only while waiting may help and
// giveUp has not come; otherwise it emits Records Needed for what it could not write.
func (w Worker) Restore(ctx context.Context, arn string, names []string, giveUp time.Time) error {
	if len(w.Entries) == 0 {
		return nil
	}
	err := w.Locate(ctx, names)
	if err == nil {
		err = cmp.Or(w.Write(ctx), w.Unplaced(names, func(p Place) bool { return p.Outside }))
	}
	if err == nil {
		return nil
	}
	fault := awsconn.Explain(err)
	if (awsconn.Transient(err) || w.turn.Patient(fault)) && w.turn.Now().Before(giveUp) && !w.turn.Expired() {
		return err
	}
	w.turn.Notify(job.Notice{
		Topic: job.RecordsNeeded, CertificateARN: arn, Names: names,
		Records: w.records(func(e Entry) bool { return e.InZone != present }),
		Reason:  "Renewal needs these records, and certwait could not make sure of them. " + fault.Error(),
	})
	return nil
}

// Delete removes a record from its zone, if it has one.
func (w Worker) Delete(ctx context.Context, record dnsname.Record) error {
	zone := w.placeOf(record)
	if zone.ZoneID == "" {
		return nil
	}
	client, err := w.client(ctx, record.Domain())
	if err != nil {
		return err
	}
	return client.Delete(ctx, zone.ZoneID, record)
}

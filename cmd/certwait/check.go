package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"certwait/internal/check"
	"certwait/internal/phrase"
)

func newCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check TEMPLATE...",
		Short: "Find faults in a template's certwait resources, offline",
		Long: `Check reports the faults in each template's certwait resources, by the provider's own rules.
A value that only a deployment can know, such as a parameter, is skipped.
A template is YAML or JSON, and - reads standard input.`,
		Example: `  certwait check template.yaml
  certwait check cdk.out/*.template.json
  cdk synth Site | certwait check -`,
		ValidArgsFunction: cobra.FixedCompletions(templateExtensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              runCheck,
	}
}

func runCheck(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name a template to check, or - for standard input")
	}
	var worst exitCode
	for _, path := range paths {
		t, err := readTemplate(cmd, path)
		if err != nil {
			printError(cmd.ErrOrStderr(), err)
			worst = cannotRun
			continue
		}
		report := check.Template(t)
		printReport(cmd.OutOrStdout(), shownName(path), report)
		if len(report.Faults) > 0 {
			worst = max(worst, notFine)
		}
	}
	if worst == 0 {
		return nil
	}
	return worst
}

func printReport(w io.Writer, name string, report check.Report) {
	bold := color.New(color.Bold)
	for _, fault := range report.Faults {
		fmt.Fprintln(w, bold.Sprintf("%s:%d:", name, fault.Line), printable(fault.LogicalID+": "+fault.Text))
	}
	for _, note := range report.Notes {
		fmt.Fprintln(w, bold.Sprintf("%s:%d:", name, note.Line), printable(note.LogicalID+": note: "+note.Text))
	}
	verdict := color.GreenString("no faults")
	if len(report.Faults) > 0 {
		verdict = color.RedString("%s", phrase.Count(len(report.Faults), "fault"))
	}
	if report.Checked == 0 {
		fmt.Fprintf(w, "%s: no certwait resources, so nothing to check\n", name)
	} else {
		fmt.Fprintf(w, "%s: %s in %s\n", name, verdict, phrase.Count(report.Checked, "certwait resource"))
	}
}

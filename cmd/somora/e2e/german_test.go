package e2e

import "testing"

func TestAGermanVaultGetsGermanNotes(t *testing.T) {
	d := newDesk(t, nil)
	d.Configure("wiki: {language: de}")
	d.Write("agents/writer/inbox/Tabelle.xlsx", "PK\x03\x04\x00")
	d.Start()
	d.sees("agents/writer/inbox/failed/Tabelle (why it failed).md", "Zu [[", "Nicht beantwortet: ", "Für einen neuen Versuch")
	text := d.sees(statusNote, "**Arbeit** 0 laufend", "aus [[agents/writer/inbox/failed/Tabelle (why it failed)]]", "## Routinen", "]]: aus", "## Letzte Läufe")
	d.lacks(text, "daily cap", "next: ", "%!")
	d.lacks(d.Run("status"), "Tageslimit")
}

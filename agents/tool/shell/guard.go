package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type rail struct {
	what    string
	pattern *regexp.Regexp
}

const (
	// maxCommand is below what systems take as one argument.
	maxCommand = 100_000

	// start is where a program's name stands: after a separator, wrappers and a path.
	start   = "(?:^|[;&|({!`\\n]|\\b(?:if|then|do|else|while|until)\\s|sh\\s+-\\w*c\\s)\\s*" + wrapper + `(?:\S*/|\\)?`
	wrapper = `(?:(?:\w+=\S*|(?:env|exec|command|nohup|time|timeout|nice|xargs)(?:\s+[-\d]\S*)*)\s+)*`
	stop    = `(?:\.exe)?(?:$|[\s;&|)\x60])`
	words   = `[^;&|\n]*`
	disk    = `/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/)`
	fetch   = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	top     = `(?:/|~/?|\$\{?home\}?/?|/(?:bin|boot|etc|home|lib|usr|var|users|system)/?|[a-z]:[\\/]?)\*?`
)

// rails match commands whose quotes have been removed.
var rails = sync.OnceValue(func() []rail {
	var all []rail
	add := func(what string, patterns ...string) {
		all = append(all, rail{what, regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))})
	}
	add("destroys a disk or the user's files",
		start+`(?:mkfs(?:\.\w+)?|wipefs|fdisk|sfdisk|parted|diskpart|format-volume|clear-disk|diskutil\s+erase\w+|format\s+[a-z]:)`+stop,
		`(?:\bof=|>\s*|\bshred\s`+words+`)`+disk,
		start+`(?:rm|remove-item|rmdir|rd)\s(?:`+words+`\s)?`+top+stop)
	add("raises its privileges", start+`(?:sudo|su|doas|pkexec|runas)`+stop, `-verb\s+runas`)
	add("shuts the machine down",
		start+`(?:shutdown|reboot|halt|poweroff|stop-computer|restart-computer|init\s+[06]|systemctl\s+(?:poweroff|reboot|halt))`+stop)
	add("is a fork bomb", `\(\)\s*\{\s*[:\w]+\s*\|\s*[:\w]+\s*&\s*\}`)
	add("reads a private key",
		`\.ssh[\\/](?:id_[\w-]+(?:$|[^\w.-])|\S*\*)`, `\.gnupg[\\/]`, `\.aws[\\/]credentials`, `/etc/shadow`, `\.somora[\\/](?:server\.key|config\.yaml)`)
	add("runs a download unseen",
		fetch+`[^;\n]*\|\s*(?:\S*/)?(?:(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell)`+stop,
		fetch+`[^;\n]*\|\s*(?:python[\d.]*|perl|ruby|node)\s*-?\s*(?:$|[;&|\n])`,
		`\b(?:(?:ba|z)?sh|source|eval|iex)\s+(?:-c\s+)?[<$]?\(\s*`+fetch)
	return all
})

// refuse returns an error for the commands that no agent should run.
func refuse(command string) error {
	if len(command) > maxCommand {
		return fmt.Errorf("it is longer than %d bytes; put it in a file, and run that", maxCommand)
	}
	bare := strings.NewReplacer(`"`, "", "'", "").Replace(command)
	for _, r := range rails() {
		if r.pattern.MatchString(bare) {
			return fmt.Errorf("refused: this looks like a command that %s; if it is needed, ask the user to run it", r.what)
		}
	}
	return nil
}

var (
	fetches  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + start + fetch + words) })
	loopback = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s["']?(?:\w+://)?(?:localhost|127\.0\.0\.1)(?::[\w${}]+)?(?:$|[\s/?"')\x60])`)
	})
)

// downloads reports whether a command, by its look, prints what strangers wrote.
func downloads(command string) bool {
	return slices.ContainsFunc(fetches().FindAllString(command, -1), func(call string) bool {
		rest := loopback().ReplaceAllString(call, " ")
		return rest == call || strings.Contains(rest, "://")
	})
}

package note

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// guard is an invisible character that keeps a plugin from seeing its prefix
// at the start of code, where a backslash would show.
const guard = "\u200b"

var boxTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%%( ?[a-z0-9]{4,5}-)`) })

// Inert returns a model's text changed so that Obsidian and its plugins load
// nothing remote and run nothing, no comment, fence or formula is left open,
// and no line reads as a request or has a box to tick. Ordinary markdown comes
// back as it was, with line feeds for line endings, and so does Inert's own
// output.
//
// Obsidian has two markdown parsers, and neither is goldmark. So Inert does not
// ask a parser what is code: it trusts only the forms on which all agree, and
// treats the rest as prose.
func Inert(modelText string) string {
	text := strings.Map(func(c rune) rune {
		if c == '\ufeff' || unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, LineFeeds(modelText))
	text = strings.ReplaceAll(text, "<%", "< %") // Templater does not care what is code
	if strings.Contains(text, "%%") {            // nor do the tags of somora's boxes
		text = boxTag().ReplaceAllString(text, "%"+guard+"%$1")
	}
	lines := strings.Split(text, "\n")
	if first := slices.IndexFunc(lines, notBlank); first >= 0 && strings.TrimSpace(lines[first]) == "---" {
		lines[first] = "***" // the same rule, but never the start of properties
	}
	var out []string
	for len(lines) > 0 {
		n := 1
		switch {
		case !notBlank(lines[0]):
			out = append(out, lines[0])
		case isFenceLine(lines[0]):
			out, n = appendFence(out, lines)
		default:
			for n < len(lines) && notBlank(lines[n]) && !isFenceLine(lines[n]) {
				n++
			}
			out = append(out, inertParagraph(lines[:n])...)
		}
		lines = lines[n:]
	}
	return strings.Join(out, "\n")
}

func notBlank(line string) bool { return strings.Trim(line, " \t") != "" }

// splitLead splits a line after its indentation, quote marks and bullets.
func splitLead(line string) (lead, content string) {
	width, _, _ := leadWidth([]byte(line))
	return line[:width], line[width:]
}

// splitFence splits a line that opens or closes a code block.
func splitFence(content string) (fence, info string) {
	if !strings.HasPrefix(content, "```") && !strings.HasPrefix(content, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(content, content[:1])
	if content[0] == '`' && strings.Contains(info, "`") {
		return "", ""
	}
	return content[:len(content)-len(info)], info
}

func isFenceLine(line string) bool {
	_, content := splitLead(line)
	fence, _ := splitFence(content)
	return fence != ""
}

// appendFence appends the code block that starts lines, and returns how many it
// took. The block is written with at most three blanks before every line, which
// makes it a code block whatever list it is or is not part of.
func appendFence(out, lines []string) (_ []string, taken int) {
	lead, content := splitLead(lines[0])
	fence, info := splitFence(content)
	quotes := strings.Count(lead, ">")
	indent := len(lead)
	if quotes > 0 {
		indent = len(strings.TrimPrefix(lead[strings.LastIndexByte(lead, '>')+1:], " "))
	}
	quote := strings.Repeat("> ", min(quotes, maxDepth/8))
	prefix := quote + strings.Repeat(" ", min(indent, 3))
	if strings.Trim(lead, "> \t") != "" {
		out = append(out, strings.TrimRight(lead, " \t"))
	}
	out = append(out, prefix+fence+inertLanguage(info))
	started := false
	for taken = 1; taken < len(lines); taken++ {
		line, ok := unquote(lines[taken], quotes)
		if !ok {
			break
		}
		if bare := strings.TrimSpace(line); strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
			taken++
			break
		}
		if taken == len(lines)-1 && line == "" {
			break // only the text's last line ending
		}
		line = line[min(indent, len(line)-len(strings.TrimLeft(line, " \t"))):]
		if !started {
			line, started = guarded(line), strings.TrimSpace(line) != ""
		}
		if line == "" {
			out = append(out, strings.TrimSuffix(quote, " "))
		} else {
			out = append(out, prefix+line)
		}
	}
	return append(out, prefix+fence), taken
}

func unquote(line string, quotes int) (_ string, ok bool) {
	for range quotes {
		if line, ok = strings.CutPrefix(strings.TrimLeft(line, " \t"), ">"); !ok {
			return "", false
		}
		line = strings.TrimPrefix(line, " ")
	}
	return line, true
}

// guarded keeps Dataview, Meta Bind and Dice Roller from taking code for their
// own. Dataview looks at the start of code blocks too.
func guarded(code string) string {
	bare := strings.TrimLeftFunc(code, unicode.IsSpace)
	for _, prefix := range []string{"=", "$=", "INPUT[", "VIEW[", "BUTTON[", "dice:"} {
		if strings.HasPrefix(bare, prefix) {
			return code[:len(code)-len(bare)] + guard + bare
		}
	}
	return code
}

// languages are only ever highlighted. Any plugin may claim any other name.
const languages = ` ada apache applescript asm astro awk bash bat batch bibtex c c# c++ clojure cmake cmd cobol conf
	console cpp cs csharp css csv cypher dart diff docker dockerfile dotenv elixir elm env erlang fish fortran fsharp
	gitignore glsl go golang gradle graphql groovy haskell hcl html http ini java javascript jq js json json5 jsonc jsonl
	jsx julia kotlin kt latex less lisp log lua make makefile markdown matlab md nginx nim nix objc ocaml output pascal
	patch perl php plain plaintext powershell prolog properties proto protobuf ps1 pwsh py python r rb regex rs rst ruby
	rust sass scala scheme scss sh shell solidity sql svelte swift terraform tex text toml ts tsv tsx txt typescript vb
	vba verilog vhdl vim vue wasm xml yaml yml zig zsh `

func inertLanguage(info string) string {
	words := strings.Fields(info)
	if len(words) == 0 {
		return ""
	}
	name := strings.ToLower(words[0])
	for language := range strings.FieldsSeq(languages) {
		if language == name {
			return words[0]
		}
	}
	return "text"
}

// inertParagraph rewrites lines that no blank line or fence separates.
func inertParagraph(lines []string) []string {
	p := prose{table: slices.ContainsFunc(lines, func(line string) bool {
		return isTableRule([]byte(strings.TrimLeft(line, "> \t")))
	})}
	out := make([]string, len(lines))
	closing := -1 // the line that ends the open formula
	for i, line := range lines {
		lead, content := splitLead(line)
		if lead == "- " && content != "" { // a new item, to every parser
			p = prose{table: p.table}
		}
		if i > closing {
			closing = i + formulaLength(lines[i:])
			p.formula = closing > i
		}
		out[i] = lead + inertHead(lead, p.rewrite(content))
	}
	return out
}

// formulaLength returns the index of the line that closes the $$ with which
// lines start, or 0 if they start with no such formula.
func formulaLength(lines []string) int {
	lead, content := splitLead(lines[0])
	if !strings.HasPrefix(content, "$$") || strings.Count(content, "$") != 2 || strings.Trim(lead, "> ") != "" {
		return 0
	}
	for i, line := range lines {
		if !strings.HasPrefix(line, lead) || strings.Contains(line, "`") {
			return 0
		}
		if i > 0 && strings.Contains(line, "$") {
			end, _ := splitLead(line)
			if end == lead && strings.Count(line, "$") == 2 && strings.HasSuffix(line, "$$") && !strings.Contains(line, `\$`) {
				return i
			}
			return 0
		}
	}
	return 0
}

// inertHead defuses what has a meaning only at the start of a line.
func inertHead(lead, content string) string {
	if name, _ := mention([]byte(content)); name != "" {
		return `\` + content
	}
	if at := pastedLead([]byte(content), true); at > 0 {
		if name, _ := mention([]byte(content[at:])); name != "" {
			content = content[:at] + `\` + content[at:]
		}
	}
	if boxWidth([]byte(content)) > 0 && strings.ReplaceAll(lead, "> ", "") != "" { // the bullet may be a line above
		switch content[1] {
		case ' ':
			return "☐" + content[3:]
		case 'x', 'X':
			return "☑" + content[3:]
		}
		return `\` + content
	}
	if strings.Contains(lead, "\t") || strings.Contains(lead, "    ") { // perhaps a code block
		return guarded(content)
	}
	return content
}

package files

import (
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/vault/extract"
)

// Show returns a file for a person to look at: one that the turn may read, and
// like the tools without the keys that it holds.
func (f *Files) Show(turn *tool.Turn, name string) ([]byte, error) {
	data, _, err := f.Load(turn, name)
	if err != nil {
		return nil, err
	}
	if text, err := extract.Text(data); err == nil && f.opts.Secrets.In(text) {
		data = []byte(text) // in another encoding, a key would not be found
	}
	return []byte(f.opts.Secrets.Hide(string(data))), nil
}

package recall

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/somora/somora/recall/chunk"
	"github.com/somora/somora/recall/lang"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	// sealBytes is how much of a session, at its start and before the offset, is
	// compared to tell an append from a replacement.
	sealBytes = 4096
	// maxMessageBytes is how much of one message is indexed.
	maxMessageBytes = 256 << 10
)

// A tail says how far a session has been read.
type tail struct {
	Offset int64  `json:"offset"`
	Lines  int    `json:"lines"`
	Seal   uint32 `json:"seal"`
	Asked  uint32 `json:"asked"` // the hash of the user's last message
}

// readSession reads the messages that a session has gained. A sync service may
// have put another file in its place, and then all of it is read.
func (r *reader) readSession(d *draft, known *record) error {
	file, err := r.Vault.Open(d.Path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	var t tail
	if known != nil && known.Tail != nil {
		if sum, err := seal(file, known.Tail.Offset); err == nil && sum == known.Tail.Seal {
			t, d.appends, d.Lang = *known.Tail, true, known.Lang
		}
	}
	if _, err := file.Seek(t.Offset, io.SeekStart); err != nil {
		return err
	}
	for rows := bufio.NewReader(file); ; {
		line, err := rows.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		var row vault.SessionRow
		valid := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &row) == nil
		if err != nil && !valid {
			break // the end, or a row that is still being written
		}
		if valid {
			t.addMessage(d, row)
		}
		if t.Offset += int64(len(line)); err == nil {
			t.Lines++
		}
	}
	d.Tail = &t
	t.Seal, err = seal(file, t.Offset)
	return err
}

func (t *tail) addMessage(d *draft, row vault.SessionRow) {
	if row.Kind == vault.RowUser {
		t.Asked = questionHash(row.Text)
	} else if row.Kind != vault.RowAssistant {
		return
	}
	p := passage{flags: isMessage, time: row.TS / 1000, asked: t.Asked}
	if row.Private {
		p.flags |= isPrivate
	}
	if !row.NoRecall {
		for _, c := range chunk.Text(note.Prefix(row.Text, maxMessageBytes), t.Lines+1) {
			d.add(c, p, 0)
		}
	}
}

// seal sums the start of a file and the bytes before offset.
func seal(file *os.File, offset int64) (uint32, error) {
	buf := make([]byte, min(offset, sealBytes))
	var sum uint32
	for _, at := range []int64{0, offset - int64(len(buf))} {
		if _, err := file.ReadAt(buf, at); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, buf)
	}
	return sum, nil
}

// questionHash is the same for texts with the same words, and never zero.
func questionHash(text string) uint32 {
	sum := crc32.NewIEEE()
	for _, w := range lang.Words(nil, note.Prefix(text, maxQueryBytes)) {
		sum.Write([]byte(w.Text + " "))
	}
	return sum.Sum32() | 1
}

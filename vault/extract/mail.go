package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // mails come in every encoding
	"github.com/emersion/go-message/mail"

	"github.com/somora/somora/vault/note"
)

// decoration is the size below which a picture inside a mail's text is taken for a logo.
const decoration = 16 << 10

var errMailEncrypted = errors.New("the mail is encrypted: open it in your mail program, and save it decrypted or as PDF")

// A letter is one mail on its way to pieces.
type letter struct {
	*reader
	name        string
	parts       int
	attachments []File
}

// mail adds the headers and text of a mail, and then its attachments.
func (r *reader) mail(file File, depth int) error {
	data := file.Data
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		text, _ := Text(data)
		data = []byte(text)
	}
	if data = bytes.TrimLeft(data, "\ufeff \t\r\n"); bytes.HasPrefix(data, []byte("From ")) { // as a mailbox file has it
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	entity, err := message.Read(bytes.NewReader(data))
	if entity == nil {
		return damagedMail(err)
	}
	var head strings.Builder
	for _, key := range []string{"From", "To", "Cc", "Date", "Subject"} {
		if value, _ := entity.Header.Text(key); value != "" { // in an unknown charset it is left as written
			fmt.Fprintf(&head, "%s: %s\n", key, strings.ToValidUTF8(value, "\ufffd"))
		}
	}
	if head.Len() == 0 {
		return damagedMail(errors.New("it has no sender, date or subject"))
	}
	l := letter{reader: r, name: file.Name}
	text, remark, err := l.part(entity, depth+1)
	if err != nil {
		return err
	}
	if err := r.add(Piece{Name: file.Name, Text: head.String() + "\n" + strings.TrimSpace(text), Remark: remark}); err != nil {
		return err
	}
	for _, attachment := range l.attachments {
		if err := r.try(attachment, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func damagedMail(err error) error {
	return fmt.Errorf("the mail is damaged or cut off (%.200s): save it again as .eml", err.Error())
}

// part returns the text of one part, and collects the attachments in it.
func (l *letter) part(e *message.Entity, depth int) (text, remark string, err error) {
	if l.parts++; depth > maxNesting || l.parts > 2*MaxPieces {
		return "", "", fmt.Errorf("%w, with parts over %d deep or %d in number: save the parts that matter as files", ErrLimit, maxNesting, 2*MaxPieces)
	}
	kind, params, _ := e.Header.ContentType() // a bad one comes back as written
	kind, _, _ = strings.Cut(strings.ToLower(kind), ";")
	switch {
	case kind == "multipart/encrypted", strings.HasSuffix(kind, "pkcs7-mime"):
		return "", "", errMailEncrypted
	case strings.HasSuffix(kind, "-signature"):
		return "", "", nil
	case strings.HasPrefix(kind, "multipart/"):
		return l.multipart(e.MultipartReader(), kind == "multipart/alternative", depth)
	}
	data, err := io.ReadAll(e.Body)
	if err != nil {
		return "", "", damagedMail(err)
	}
	if err := l.unpack(len(data)); err != nil {
		return "", "", err
	}
	name, _ := (&mail.AttachmentHeader{Header: e.Header}).Filename()
	disposition, _, _ := e.Header.ContentDisposition()
	inline := disposition != "attachment"
	switch {
	case kind == "text/plain" && name == "":
		return plain(data)
	case kind == "text/html" && name == "":
		if params["charset"] != "" {
			kind += "; charset=utf-8" // it has been decoded, whatever the page says of itself
		}
		text, err = markup(l.ctx, data, kind, "")
		return text, "", err
	case inline && (kind == "text/css" || strings.HasPrefix(kind, "image/") && len(data) < decoration):
		return "", "", nil
	}
	name = cmp.Or(note.OneLine(strings.ReplaceAll(name, "/", " ")), "attachment")
	if kind == "message/rfc822" && !strings.EqualFold(path.Ext(name), ".eml") {
		name += ".eml"
	}
	l.attachments = append(l.attachments, File{l.name + "/" + name, data})
	return "", "", nil
}

// multipart joins the texts of the parts. Of alternatives it takes the longest,
// since the plain one often only says to look at the other.
func (l *letter) multipart(parts message.MultipartReader, alternatives bool, depth int) (text, remark string, err error) {
	var texts []string
	for {
		e, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the mail is cut off
			return strings.Join(texts, "\n\n"), remark, nil
		} else if e == nil {
			return "", "", damagedMail(err)
		}
		more, doubt, err := l.part(e, depth+1)
		switch more, remark = strings.TrimSpace(more), cmp.Or(remark, doubt); {
		case err != nil:
			return "", "", err
		case more == "":
		case !alternatives || len(texts) == 0:
			texts = append(texts, more)
		case len(more) > len(texts[0]):
			texts[0] = more
		}
	}
}

package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/somora/somora/vault/note"
)

// The limits of [Files], for all the files together.
const (
	MaxText      = 4 << 20
	MaxPieces    = 500
	maxUnpacked  = 200 << 20
	maxMarkup    = 32 << 20 // one page of HTML
	maxTotalTime = 10 * time.Minute
	maxNesting   = 20 // of the parts of a mail
)

var (
	errEmpty = errors.New("there is no text in it: check that the right file was saved")
	// ErrLimit marks the errors that stop the reading of all files.
	ErrLimit = errors.New("it is too large")
	errText  = fmt.Errorf("%w, with over %d MiB of text: split it into smaller files", ErrLimit, MaxText>>20)
)

// A File is a name with its bytes.
type File struct {
	Name string
	Data []byte
}

// A Piece is a file, or an attachment of one, as a model can take it. At most
// one of Text, Image and Audio is set.
type Piece struct {
	Name  string // of an attachment: the mail's, a slash and its own
	Text  string
	Image []byte // of the type MIME
	MIME  string
	Audio []byte // of the type that the ending of Name says
	// Remark tells the user what could not be read, or not for certain.
	Remark string
}

func (p Piece) readable() bool { return p.Text != "" || p.Image != nil || p.Audio != nil }

// Files reads documents, mails, pictures and recordings. What cannot be read
// among others gives a piece with only a remark. It is an error if that is all
// there is, or if a limit is passed.
func Files(ctx context.Context, files ...File) ([]Piece, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTotalTime, fmt.Errorf("%w, as reading took over %v: split it", ErrLimit, maxTotalTime))
	defer cancel()
	r := reader{ctx: ctx}
	for _, file := range files {
		if len(files) == 1 {
			err := r.read(file, 0)
			return r.pieces, err
		}
		if err := r.try(file, 0); err != nil {
			return nil, err
		}
	}
	if len(r.pieces) == 0 {
		return nil, errEmpty
	}
	if first := r.pieces[0]; !slices.ContainsFunc(r.pieces, Piece.readable) {
		return nil, fmt.Errorf("none of its files can be read. %s: %s", first.Name, first.Remark)
	}
	return r.pieces, nil
}

// Join returns the text of the pieces, under their names if there are several.
func Join(pieces []Piece) string {
	if len(pieces) == 1 {
		return pieces[0].Text
	}
	var texts []string
	for _, p := range pieces {
		if p.Image == nil && p.Audio == nil {
			texts = append(texts, p.Titled())
		}
	}
	return strings.Join(texts, "\n\n")
}

// Titled returns the text of a piece under its name.
func (p Piece) Titled() string {
	text := strings.TrimSpace(p.Text)
	if text == "" {
		text = "(It could not be read.)"
	}
	return "[File: " + p.Name + "]\n\n" + text
}

type reader struct {
	ctx            context.Context
	pieces         []Piece
	text, unpacked int
}

// try reads one file among several.
func (r *reader) try(file File, depth int) error {
	err := r.read(file, depth)
	if err == nil || errors.Is(err, ErrLimit) || r.ctx.Err() != nil {
		return err
	}
	return r.add(Piece{Name: file.Name, Remark: "not read, because " + err.Error()})
}

func (r *reader) add(p Piece) error {
	r.pieces, r.text = append(r.pieces, p), r.text+len(p.Text)
	switch {
	case r.text > MaxText:
		return errText
	case len(r.pieces) > MaxPieces:
		return fmt.Errorf("%w, with over %d files and attachments: split it", ErrLimit, MaxPieces)
	}
	return context.Cause(r.ctx)
}

// unpack counts bytes that come out of a mail.
func (r *reader) unpack(size int) error {
	if r.unpacked += size; r.unpacked > maxUnpacked {
		return fmt.Errorf("%w, as it unpacks to over %d MiB: save the parts that matter as files of their own", ErrLimit, maxUnpacked>>20)
	}
	return context.Cause(r.ctx)
}

// read goes by a file's first bytes where they tell, and else by its name.
func (r *reader) read(file File, depth int) (err error) {
	p, data := Piece{Name: file.Name}, file.Data
	ext, mime := strings.ToLower(path.Ext(file.Name)), http.DetectContentType(data)
	switch {
	case len(data) == 0:
		return errors.New("the file is empty: save or copy it again")
	case mime == "application/pdf" || ext == ".pdf":
		p.Text, p.Remark, err = pagedPDF(r.ctx, data)
	case bytes.HasPrefix(data, []byte(compoundFile)) && bytes.Contains(data, []byte(encryptedPackage)):
		return errors.New("the document is encrypted: save a copy without a password")
	case remedy(ext) != "":
		return fmt.Errorf("%s files are not supported: %s", ext, remedy(ext))
	case mime == "application/zip" || ext == ".docx":
		p.Text, p.Remark, err = word(r.ctx, data)
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime) && ext != ".txt" && ext != ".md":
		p.Image, p.MIME, err = Picture(r.ctx, data, mime)
	case slices.Contains([]string{".mp3", ".mpga", ".m4a", ".mp4", ".wav", ".ogg", ".oga", ".opus", ".flac", ".webm"}, ext):
		p.Audio = data
	case ext == ".eml" || ext == ".mht" || ext == ".mhtml":
		return r.mail(file, depth)
	case ext == ".html" || ext == ".htm" || ext == ".xhtml":
		p.Text, err = markup(r.ctx, data, "", "")
	default:
		p.Text, p.Remark, err = plain(data)
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(p.Text) == "" && p.Image == nil && p.Audio == nil {
		return errEmpty
	}
	return r.add(p)
}

// remedy says what to do with a common kind of file that is not read.
func remedy(ext string) string {
	switch ext {
	case ".doc", ".odt", ".rtf", ".pages", ".epub":
		return "save it as .docx or PDF"
	case ".xls", ".xlsx", ".xlsm", ".ods", ".numbers":
		return "save the sheet as CSV"
	case ".ppt", ".pptx", ".odp":
		return "save the slides as PDF"
	case ".msg":
		return "save the mail as .eml or PDF"
	case ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp":
		return "save the picture as JPEG or PNG"
	case ".aac", ".amr", ".3gp", ".aiff", ".wma", ".mov", ".mkv", ".avi":
		return "save the sound as MP3 or M4A"
	case ".zip", ".7z", ".rar", ".gz", ".tgz", ".tar":
		return "unpack it, and drop the folder"
	}
	return ""
}

func plain(data []byte) (text, remark string, err error) {
	// Spreadsheets on Windows still save CSV in the system's code page.
	if encoding, name, marked := charset.DetermineEncoding(data, ""); !marked && !utf8.Valid(data) {
		remark = fmt.Sprintf("it is not valid UTF-8, and was read as %s; if letters are wrong, save it as UTF-8", name)
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", "", err
		}
	}
	if text, err = Text(data); errors.Is(err, ErrBinary) {
		err = errors.New("this kind of file is not supported: save it as UTF-8 text, PDF, .docx, HTML, PNG or JPEG")
	}
	return note.LineFeeds(text), remark, err
}

// pagedPDF marks the pages, and names those that have no text.
func pagedPDF(ctx context.Context, data []byte) (text, remark string, err error) {
	pages, err := PDF(ctx, data)
	var blank []string
	for i, page := range pages {
		if page == "" {
			blank = append(blank, strconv.Itoa(i+1))
		}
	}
	if len(blank) > 0 {
		remark = fmt.Sprintf("%d of its %d pages have no text (first: %s); if they are scans, run OCR on it",
			len(blank), len(pages), strings.Join(blank[:min(len(blank), 10)], ", "))
	}
	return Paged(pages), remark, err
}

// Paged joins the pages of a PDF, each under its number.
func Paged(pages []string) string {
	marked := make([]string, len(pages))
	for i, page := range pages {
		marked[i] = fmt.Sprintf("[Page %d]\n%s", i+1, page)
	}
	return strings.Join(marked, "\n\n")
}

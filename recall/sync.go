package recall

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/somora/somora/recall/keyword"
	"github.com/somora/somora/vault"
)

const (
	// batchPassages is how many passages make one segment of a large update.
	batchPassages = 4000
	// slowBytes is the size past which a file is indexed in the background, so
	// that saves and requests do not wait for it.
	slowBytes = 1 << 20
)

// Sync brings the index in line with a listing. Notes are searchable when it
// returns; PDFs and very large files follow, and count as pending until then.
func (x *Index) Sync(ctx context.Context, listing *vault.Listing) error {
	_, err := mending(x, func() (any, error) {
		x.writing.Lock()
		defer x.writing.Unlock()
		return nil, x.sync(ctx, listing)
	})
	return err
}

func (x *Index) sync(ctx context.Context, listing *vault.Listing) error {
	if x.keywords == nil {
		return errClosed
	}
	quick, slow, gone := x.compare(listing)
	x.update(func() {
		maps.DeleteFunc(x.slow, func(path string, _ vault.File) bool { return listing.Gone(path) })
		for _, f := range quick {
			delete(x.slow, f.Path)
		}
		for _, f := range slow {
			x.slow[f.Path] = f
		}
		x.unread = len(quick)
	})
	err := x.index(ctx, quick, gone)
	x.update(func() {
		x.unread = 0
		x.scanned = x.scanned || err == nil && listing.Full()
		x.chooseModel()
	})
	return err
}

// compare sorts out the files to read now, those to read later and those to drop.
func (x *Index) compare(listing *vault.Listing) (quick, slow []vault.File, gone []*file) {
	for _, listed := range listing.Files {
		known := x.byPath[listed.Path]
		source, place := x.sourceOf(listed.Path)
		size := listed.Size
		if known != nil && known.Tail != nil && size >= known.Tail.Offset {
			size -= known.Tail.Offset
		}
		switch {
		case source == "":
			if known != nil {
				gone = append(gone, known)
			}
		case known != nil && known.Stamp == listed.Stamp && !listed.Touched && known.Source == source &&
			known.Agent == place.Agent && known.Template == place.Template:
		case size > slowBytes || extension(listed.Path) == ".pdf":
			slow = append(slow, listed)
		default:
			quick = append(quick, listed)
		}
	}
	var folders []string // that hold indexed files
	for _, scope := range slices.Compact(slices.Sorted(slices.Values(listing.Scopes))) {
		if known := x.byPath[scope]; known != nil && listing.Gone(scope) {
			gone = append(gone, known)
		}
		if x.folders[scope] > 0 {
			folders = append(folders, scope)
		}
	}
	if len(folders) == 0 {
		return quick, slow, gone
	}
	const few = 16 // so many prefixes are quicker to test than Gone
	scopes := vault.NewPathSet(listing.Scopes)
	for _, known := range x.files.items {
		if known != nil && (len(folders) > few || slices.ContainsFunc(folders, func(folder string) bool { return vault.Within(known.Path, folder) })) &&
			listing.Gone(known.Path) && !scopes[known.Path] {
			gone = append(gone, known)
		}
	}
	return quick, slow, gone
}

// sourceOf says where a file belongs, or nothing if it is not to be indexed.
func (x *Index) sourceOf(file string) (source string, place vault.Place) {
	ext := extension(file)
	if ext != ".md" && ext != ".canvas" && ext != ".pdf" && ext != ".jsonl" {
		return "", place
	}
	place = x.Vault.Classify(file)
	switch {
	case place.Conflict || place.Excluded || (ext == ".jsonl") != (place.Zone == vault.Session):
	case place.Zone == vault.UserNote:
		return SourceVault, vault.Place{Template: place.Template}
	case place.Zone == vault.Wiki:
		if name := x.inWiki(file); !vault.ListsWiki(name) && !vault.InReportArchive(name) {
			return SourceWiki, vault.Place{}
		}
	case place.Zone == vault.Memory:
		return SourceMemory, place
	case place.Zone == vault.Session && !strings.HasSuffix(file, ".meta.jsonl"):
		return SourceSession, place
	}
	return "", place
}

// inWiki returns the path of a wiki page inside the wiki.
func (x *Index) inWiki(file string) string { return beneath(file, x.Vault.WikiDir()) }

// beneath cuts as many folders from the start of file as dir has, however they are spelled.
func beneath(file, dir string) string {
	parts := strings.SplitN(file, "/", strings.Count(dir, "/")+2)
	return parts[len(parts)-1]
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

// index reads files on every core and commits them in batches. Removals go with
// the last batch, so that a moved note never drops out of search.
func (x *Index) index(ctx context.Context, files []vault.File, gone []*file) error {
	ctx, cancel := context.WithCancel(ctx)
	jobs, results := make(chan job, len(files)), make(chan *draft, batchPassages/4)
	for _, f := range files {
		jobs <- x.job(f)
	}
	close(jobs)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		readers.Go(func() {
			r := x.newReader()
			for j := range jobs {
				select {
				case results <- r.read(ctx, j):
				case <-ctx.Done():
					return
				}
			}
		})
	}
	var batch []*draft
	passages := 0
	for range files {
		if passages >= batchPassages {
			if err := x.commit(batch, nil); err != nil {
				return err
			}
			batch, passages = nil, 0
		}
		select {
		case d := <-results:
			batch, passages = append(batch, d), passages+len(d.passages)+1
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return x.commit(batch, gone)
}

// commit makes drafts searchable in place of what their files held, and drops
// the files that are gone. The caller holds x.writing.
func (x *Index) commit(drafts []*draft, gone []*file) error {
	if len(drafts)+len(gone) == 0 {
		return nil
	}
	if x.keywords == nil {
		return errClosed
	}
	var (
		remove                []string
		docs                  []*keyword.Doc
		newFiles, newPassages int
	)
	for _, f := range gone {
		remove = append(remove, fileKey(f.Path), passageKey(f.Path))
	}
	for _, d := range drafts {
		place := 0
		if known := x.byPath[d.Path]; known == nil {
			d.number = x.files.next(newFiles)
			newFiles++
		} else if d.number, remove = known.number, append(remove, fileKey(d.Path)); d.appends {
			place = len(known.passages)
		} else {
			remove = append(remove, passageKey(d.Path))
		}
		stored, err := json.Marshal(d.record)
		if err != nil {
			return err
		}
		d.doc.Store(^d.number, stored)
		docs = append(docs, d.doc)
		for i := range d.passages {
			p := &d.passages[i]
			p.number, p.file, p.place = x.passages.next(newPassages), d.number, int32(place+i)
			newPassages++
			p.doc.Store(p.number, encodePassage(&p.passage, p.content))
			docs = append(docs, p.doc)
		}
	}
	if err := x.keywords.Apply(remove, docs); err != nil {
		return err
	}
	return x.publish(func() { x.enterAll(drafts, gone) })
}

// enterAll records a commit in the tables. It takes the numbers that commit
// chose before it releases any.
func (x *Index) enterAll(drafts []*draft, gone []*file) {
	replaced := map[*file][]int32{}
	for _, d := range drafts {
		f := x.putFile(d.number, d.record)
		if !d.appends {
			replaced[f], f.passages = f.passages, nil
		}
		for i := range d.passages {
			x.passages.put(d.passages[i].number, d.passages[i].passage)
			x.enter(d.passages[i].number)
		}
	}
	for f, numbers := range replaced {
		x.dropPassages(f, numbers)
	}
	for _, f := range gone {
		x.dropFile(f)
	}
	x.unread = max(0, x.unread-len(drafts))
}

// publish lets searches see the keyword index as it is now, together with a
// change to the tables. The caller holds x.writing.
func (x *Index) publish(change func()) error {
	if x.keywords == nil {
		return errClosed
	}
	view, err := x.keywords.View(nil)
	if err != nil {
		return err
	}
	x.update(func() {
		change()
		view, x.view = x.view, view
	})
	return view.Close()
}

// readSlowFiles indexes the files that Sync left to the background.
func (x *Index) readSlowFiles() {
	for x.ctx.Err() == nil {
		var next job
		err := x.await(x.ctx, func() bool {
			for _, f := range x.slow {
				next = x.job(f)
				return x.unread == 0
			}
			return false
		})
		if err != nil {
			return
		}
		d := x.newReader().read(x.ctx, next)
		x.writing.Lock()
		// Meanwhile the file may have changed or gone, or the index been rebuilt.
		if x.ctx.Err() == nil && x.slow[next.Path] == next.File && (x.byPath[next.Path] == nil) == (next.known == nil) {
			if source, _ := x.sourceOf(next.Path); source != "" {
				err = x.commit([]*draft{d}, nil)
			}
			x.update(func() {
				delete(x.slow, next.Path)
				x.chooseModel()
			})
		}
		x.writing.Unlock()
		if errors.Is(err, keyword.ErrDamaged) {
			err = x.mend()
		}
		if err != nil {
			x.Log.Warn("cannot index a file", "path", next.Path, "cause", err)
		}
	}
}

func fileKey(path string) string    { return "f" + path }
func passageKey(path string) string { return "p" + path }

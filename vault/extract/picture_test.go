package extract_test

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/somora/somora/vault/extract"
)

func TestPhotosArriveUpright(t *testing.T) {
	// Where the corner that is stored first belongs, for each orientation.
	corners := []image.Point{1: {0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 1}, {0, 1}}
	for _, width := range []int{64, 9000} {
		photo := image.NewGray(image.Rect(0, 0, width, 32))
		draw.Draw(photo, image.Rect(0, 0, width/2, 16), image.White, image.Point{}, draw.Src)
		var plain bytes.Buffer
		if err := jpeg.Encode(&plain, photo, nil); err != nil {
			t.Fatal(err)
		}
		for turn := 1; turn <= 8; turn++ {
			exif := fmt.Appendf(nil, "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00%c\x00\x00\x00\x00\x00\x00", turn)
			pieces, err := extract.Files(t.Context(), extract.File{Name: "a.jpg", Data: slices.Concat(plain.Bytes()[:2], exif, plain.Bytes()[2:])})
			if err != nil {
				t.Fatal(err)
			}
			sent, err := jpeg.Decode(bytes.NewReader(pieces[0].Image))
			if err != nil {
				t.Fatal(err)
			}
			size := sent.Bounds().Size()
			if size.Y > size.X != (turn > 4) {
				t.Errorf("width %d, orientation %d: the size is %v", width, turn, size)
			}
			for _, c := range corners[1:5] {
				if red, _, _, _ := sent.At(size.X*(1+2*c.X)/4, size.Y*(1+2*c.Y)/4).RGBA(); red > 0x8000 != (c == corners[turn]) {
					t.Errorf("width %d, orientation %d: corner %v is wrong", width, turn, c)
				}
			}
		}
	}
}

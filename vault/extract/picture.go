package extract

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // for image.Decode
)

const (
	// Providers take about 5 MB of base64, and 8,000 pixels a side.
	maxSentBytes, maxSentSide = 3_500_000, 8000
	scaledPixels              = 4_000_000
	maxPixels                 = 110_000_000
)

// Picture returns an image as it is if providers take it, and else a smaller one.
// A photo is also turned upright, since a provider need not read its EXIF.
func Picture(ctx context.Context, data []byte, mime string) (_ []byte, newMIME string, _ error) {
	r, err := job{Format: "picture", Type: mime}.apart(ctx, data)
	return r.Image, r.MIME, err
}

func readPicture(data []byte, mime string) ([]byte, string, error) {
	damaged := func(err error) error {
		return fmt.Errorf("the picture is damaged (%w): save it again as JPEG or PNG", err)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	turn := orientation(data, mime)
	switch {
	case err != nil:
		return nil, "", damaged(err)
	case turn == 1 && len(data) <= maxSentBytes && max(size.Width, size.Height) <= maxSentSide:
		return data, mime, nil
	case int64(size.Width)*int64(size.Height) > maxPixels:
		return nil, "", fmt.Errorf("the picture has over %d megapixels: save a smaller one", maxPixels/1_000_000)
	}
	whole, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, "", damaged(err)
	}
	w, h := size.Width, size.Height
	for w*h > scaledPixels || max(w, h) > maxSentSide {
		w, h = max(1, w*9/10), max(1, h*9/10)
	}
	x, y, right, bottom := float64(w)/float64(size.Width), float64(h)/float64(size.Height), float64(w), float64(h)
	place := [...]f64.Aff3{
		1: {x, 0, 0, 0, y, 0}, 2: {-x, 0, right, 0, y, 0}, 3: {-x, 0, right, 0, -y, bottom}, 4: {x, 0, 0, 0, -y, bottom},
		5: {0, y, 0, x, 0, 0}, 6: {0, -y, bottom, x, 0, 0}, 7: {0, -y, bottom, -x, 0, right}, 8: {0, y, 0, -x, 0, right},
	}[turn]
	if turn > 4 { // it lies on its side
		w, h = h, w
	}
	small := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Transform(small, place, whole, whole.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	err = jpeg.Encode(&out, small, &jpeg.Options{Quality: 85})
	return out.Bytes(), "image/jpeg", err
}

// orientation returns a photo's EXIF tag of that name: 1 for upright, up to 8.
func orientation(data []byte, mime string) int {
	turn := 1
	if mime != "image/jpeg" {
		return turn
	}
	_ = imagemeta.Decode(imagemeta.Options{ // a photo with damaged EXIF is shown as it is
		R: bytes.NewReader(data), ImageFormat: imagemeta.JPEG, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, ok := tag.Value.(uint16); ok && value >= 1 && value <= 8 {
				turn = int(value)
			}
			return imagemeta.ErrStopWalking // the next is the thumbnail's
		},
	})
	return turn
}

package extract

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	_ "image/png" // for image.Decode

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode
)

const (
	// Providers take about 5 MB of base64, and 8,000 pixels a side.
	maxSentBytes, maxSentSide = 3_500_000, 8000
	scaledPixels              = 4_000_000
	maxPixels                 = 110_000_000
)

// picture returns an image as it is if providers take it, and else a smaller one.
func picture(data []byte, mime string) ([]byte, string, error) {
	damaged := func(err error) error {
		return fmt.Errorf("the picture is damaged (%w): save it again as JPEG or PNG", err)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, "", damaged(err)
	case len(data) <= maxSentBytes && max(size.Width, size.Height) <= maxSentSide:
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
	small := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Scale(small, small.Rect, whole, whole.Bounds(), draw.Over, nil)
	var out bytes.Buffer
	err = jpeg.Encode(&out, small, &jpeg.Options{Quality: 85})
	return out.Bytes(), "image/jpeg", err
}
